"""Right-click commands. Each invokes a hybrid command, with that command's checks, hooks and error handling."""

from collections.abc import Callable
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

type _Command = commands.Command[Any, ..., Any]

_EXTRAS_KEY = "context_menu"


def message_menu[C: _Command](name: str) -> Callable[[C], C]:
    """Offer the decorated command on messages. It runs as if it had been typed as a reply to the message."""
    return _declare_menu(name, discord.AppCommandType.message)


def member_menu[C: _Command](name: str) -> Callable[[C], C]:
    """Offer the decorated command on members. It receives the member as its parameter `member`."""
    return _declare_menu(name, discord.AppCommandType.user)


def _declare_menu[C: _Command](name: str, menu_type: discord.AppCommandType) -> Callable[[C], C]:
    def decorate_command(command: C) -> C:
        command.extras[_EXTRAS_KEY] = name, menu_type
        return command

    return decorate_command


def create_context_menu(
    command: _Command, slash_command: app_commands.Command[Any, ..., Any]
) -> app_commands.ContextMenu | None:
    """Return the menu that `command` declares, if any. Discord offers it to the same users as `slash_command`."""
    if _EXTRAS_KEY not in command.extras:
        return None

    async def invoke_on_message(interaction: discord.Interaction[commands.Bot], message: discord.Message) -> None:
        ctx = await interaction.client.get_context(interaction)
        ctx.message.reference = discord.MessageReference.from_message(message)
        ctx.message.reference.resolved = message
        await _invoke_command(ctx, command)

    async def invoke_on_member(interaction: discord.Interaction[commands.Bot], member: discord.User) -> None:
        await _invoke_command(await interaction.client.get_context(interaction), command, member=member)

    name, menu_type = command.extras[_EXTRAS_KEY]
    callback: Any = invoke_on_message if menu_type is discord.AppCommandType.message else invoke_on_member
    menu = app_commands.ContextMenu(name=name, callback=callback, allowed_contexts=slash_command.allowed_contexts)
    menu.default_permissions = slash_command.default_permissions
    return menu


async def _invoke_command(ctx: commands.Context[commands.Bot], command: _Command, **options: Any) -> None:
    ctx.command, ctx.kwargs = command, options
    try:
        if await command.can_run(ctx):
            await command.call_before_hooks(ctx)
            await command(ctx, **options)
            await command.call_after_hooks(ctx)
            ctx.bot.dispatch("command_completion", ctx)
    except commands.CommandError as error:
        await command.dispatch_error(ctx, error)
    except Exception as error:
        await command.dispatch_error(ctx, commands.CommandInvokeError(error))
