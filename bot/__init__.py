"""The Discord bot, the terminal commands and the demo."""
