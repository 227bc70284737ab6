"""`!next`."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.arguments import ChannelOption, parse_arguments
from bot.commands.autocomplete import Choices, filter_choices
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.parsers.voice import SOURCE_DESCRIPTION, parse_voice_selector
from bot.services.posting.successors import SuccessorService
from bot.services.posting.voices import VoiceService

_NEXT = CommandMetadata(
    PermissionLevel.MEMBER,
    {
        "pizza": "what follows that word",
        "I think from:server": "up to four words, in any voice",
        "": "how messages begin",
    },
    emits_learned_text=True,
)


class SuccessorCog(commands.Cog):
    def __init__(self, successors: SuccessorService, voices: VoiceService) -> None:
        self._successors = successors
        self._voices = voices

    @hybrid_command("next", _NEXT)
    @app_commands.rename(source="from")
    @app_commands.describe(
        word="One to four words",
        member="In a member's voice",
        channel="In another channel's voice",
        source=SOURCE_DESCRIPTION,
    )
    async def show_successors(
        self,
        ctx: CommandContext,
        *,
        word: str = "",
        member: discord.User | None = None,
        channel: ChannelOption = None,
        source: str = "",
    ) -> None:
        """Show what follows a word, and how often."""
        arguments = parse_arguments(word, ["from"], member=member, channel=channel)
        await self._successors.post_report(
            ctx.guild_channel,
            parse_voice_selector(arguments, source),
            arguments.words,
            ctx.send_reply,
            ctx.author.id,
            include_diagram=ctx.bot_permissions.attach_files,
        )

    @show_successors.autocomplete("source")
    async def complete_source(self, interaction: discord.Interaction, query: str) -> Choices:
        return filter_choices(self._voices.list_visible_source_names(interaction.channel), query)
