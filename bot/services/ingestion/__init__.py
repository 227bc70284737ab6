"""From Discord to the database: live events, history, training, uploads and opt-outs."""
