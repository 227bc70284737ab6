"""Use cases that the Discord commands and the terminal commands share."""
