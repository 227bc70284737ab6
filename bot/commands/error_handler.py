"""Report the errors of commands to the invoking user."""

from contextlib import suppress
from itertools import islice

import discord
from discord import app_commands
from discord.ext import commands

from bot.commands.arguments import UsageError
from bot.commands.context import CommandContext
from bot.commands.metadata import get_metadata
from bot.discord_api.errors import SilentError, format_error_message, unwrap_error
from models.errors import StorageError, UserError

_EXAMPLE_COUNT = 2


async def report_command_error(ctx: CommandContext, error: BaseException) -> None:
    error = unwrap_error(error)
    await _send_error_message(ctx, error)
    if not _is_refusal(error) and ctx.is_audited:
        await ctx.write_audit_entry(ctx.author, has_failed=True)


def _is_refusal(error: BaseException) -> bool:
    """Return whether `error` means that the command has changed nothing."""
    is_failure = isinstance(error, StorageError | discord.HTTPException)
    return not is_failure and isinstance(error, UserError | commands.CommandError | app_commands.AppCommandError)


async def _send_error_message(ctx: CommandContext, error: BaseException) -> None:
    if isinstance(error, SilentError) and not ctx.interaction:
        return
    text = _format_usage_message(ctx) if isinstance(error, UsageError) else format_error_message(error)
    with suppress(discord.HTTPException):
        await ctx.send_ephemeral(text)


def _format_usage_message(ctx: CommandContext) -> str:
    name = ctx.command.name if ctx.command else ""
    examples = islice(get_metadata(ctx.command).examples, _EXAMPLE_COUNT)
    alternatives = " or ".join(ctx.format_command(f"{name} {arguments}".strip()) for arguments in examples)
    return f"I did not understand that. Try {alternatives}; {ctx.format_command(f'help {name}')} has more."
