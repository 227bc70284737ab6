"""State and use cases. `bot.composition` passes each service its dependencies through its constructor."""
