"""Convert exceptions to messages for the invoking user."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.runtime.error_logging import NETWORK_ERRORS, log_exception
from models.errors import StorageError, UserError

_WRAPPER_ERRORS = (commands.HybridCommandError, commands.CommandInvokeError, app_commands.CommandInvokeError)


class SilentError(UserError):
    """A refusal that is not posted in the channel. A slash command requires a response, and gets it ephemerally."""


def unwrap_error(error: BaseException) -> BaseException:
    """Return the exception that discord.py wrapped in `error`, or `error` itself."""
    while isinstance(error, _WRAPPER_ERRORS):
        error = error.original
    return error


def format_error_message(error: BaseException) -> str:
    """Return the message for the invoking user, and log `error` if it concerns the operator."""
    error = unwrap_error(error)
    if isinstance(error, app_commands.TransformerError):
        return "I can't use one of those options. Pick a channel or member of this server."
    if isinstance(error, UserError | commands.CheckFailure) and not isinstance(error, StorageError):
        return str(error)
    log_exception(error)
    if isinstance(error, StorageError):
        return "My database is busy or its disk is full, so that did not finish. Try again, or tell my operator."
    if isinstance(error, discord.Forbidden):
        return "Discord did not let me do that. Check that I have Send Messages and Read Message History there."
    if isinstance(error, (*NETWORK_ERRORS, discord.HTTPException)):
        return "A request to Discord failed. Try again in a moment."
    if isinstance(error, OSError) and error.strerror:
        return f"That failed on my machine: {error.strerror}. Tell my operator."
    return "That failed with an internal error. My operator's log has the details."
