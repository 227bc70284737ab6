"""The bot's state other than learned text, with one module per table."""
