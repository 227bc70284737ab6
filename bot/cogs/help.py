"""`!help`."""

from collections.abc import Mapping
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.autocomplete import Choices, filter_choices
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, get_metadata, hybrid_command
from bot.config.suggestions import format_suggestion
from models.errors import UserError

type _Command = commands.Command[Any, ..., Any]

_HEADINGS = frozendict(
    {
        PermissionLevel.USER: "Anyone",
        PermissionLevel.MEMBER: "Anyone",
        PermissionLevel.MODERATOR: "Moderators",
        PermissionLevel.GUILD_MODERATOR: "Moderators",
        PermissionLevel.ADMIN: "Admins",
    }
)
_HELP = CommandMetadata(
    PermissionLevel.USER, {"": "the commands that you may use", "mimic": "examples of one"}, is_help=True
)


class HelpCog(commands.Cog):
    """Lists the commands of `commands_by_name` in the order in which their cogs were added."""

    def __init__(self, commands_by_name: Mapping[str, _Command]) -> None:
        self._commands = commands_by_name

    @hybrid_command("help", _HELP)
    @app_commands.rename(name="command")
    @app_commands.describe(name="A command to show examples of")
    async def show_help(self, ctx: CommandContext, *, name: str = "") -> None:
        """List the commands, or show examples of one."""
        name = name.removeprefix(ctx.environment.formatter.prefix).removeprefix("/").lower()
        if name and name not in self._commands:
            raise UserError(f"I have no such command. {format_suggestion(name, self._commands)}")
        await ctx.send_ephemeral(_format_examples(ctx, self._commands[name]) if name else self._format_overview(ctx))

    @show_help.autocomplete("name")
    async def complete_name(self, _interaction: discord.Interaction, query: str) -> Choices:
        return filter_choices(self._commands, query)

    def _format_overview(self, ctx: CommandContext) -> str:
        sections: dict[str, list[str]] = {heading: [] for heading in _HEADINGS.values()}
        for command in self._commands.values():
            if (level := get_metadata(command).level) <= ctx.permission_level:
                sections[_HEADINGS[level]].append(f"{ctx.format_command(command.name)} {command.short_doc}")
        lines = [line for heading, entries in sections.items() if entries for line in (f"**{heading}**", *entries)]
        footer = f"-# Each works as a slash command too. {ctx.format_command('help COMMAND')} shows examples."
        return "\n".join([*lines, footer])


def _format_examples(ctx: CommandContext, command: _Command) -> str:
    metadata = get_metadata(command)
    examples = [
        f"{ctx.format_command(f'{command.name} {arguments}'.strip())} {effect}"
        for arguments, effect in metadata.examples.items()
    ]
    return "\n".join([f"**{command.short_doc}** For {_HEADINGS[metadata.level].lower()}.", *examples])
