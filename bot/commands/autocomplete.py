"""Autocomplete for slash options."""

from collections.abc import Callable, Coroutine, Iterable
from itertools import islice
from typing import Any

import discord
from discord import app_commands

type Choices = list[app_commands.Choice[str]]

_MAX_CHOICES = 25


def filter_choices(values: Iterable[str], query: str) -> Choices:
    """Return the first of `values` that contain `query`, ignoring case."""
    matches = (value for value in values if query.strip().lower() in value.lower())
    return [app_commands.Choice(name=value, value=value) for value in islice(matches, _MAX_CHOICES)]


def complete_from(*values: str) -> Callable[[discord.Interaction[Any], str], Coroutine[Any, Any, Choices]]:
    """Return a callback for `app_commands.autocomplete` that suggests the constant `values`."""

    async def complete_option(_interaction: discord.Interaction[Any], query: str) -> Choices:
        return filter_choices(values, query)

    return complete_option
