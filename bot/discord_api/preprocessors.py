"""Create message preprocessors that know the bot's identity."""

import discord

from models.markov.preprocessing import MessagePreprocessor


def create_preprocessor(guild: discord.Guild, prefix: str) -> MessagePreprocessor:
    """Return a preprocessor that skips commands, and messages that address the bot by its id or names in `guild`."""
    return MessagePreprocessor(prefix, guild.me.id, get_bot_names(guild))


def get_bot_names(guild: discord.Guild) -> tuple[str, ...]:
    return tuple(dict.fromkeys((guild.me.name, guild.me.display_name)))
