"""Discord adapters. A command parses its arguments, calls a service and formats the reply.

Each command is a hybrid command, which serves both `!name` and `/name`. The first line of its docstring is its
description in Discord and in `!help`, and its parameter names are the public names of the slash options.
"""
