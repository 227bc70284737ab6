"""The terminal commands. The module of a command is imported only when that command is used."""
