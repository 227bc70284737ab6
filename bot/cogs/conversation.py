"""`!convo`."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.autocomplete import Choices, filter_choices
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.parsers.convo import MAX_TURNS, MIN_TURNS, parse_convo_arguments
from bot.commands.parsers.voice import SOURCE_DESCRIPTION
from bot.services.posting.conversation import ConversationService
from bot.services.posting.voices import VoiceService
from bot.services.shared.settings import SettingsService
from models.generation.request import MAX_CHAOS

_CONVO = CommandMetadata(
    PermissionLevel.MEMBER,
    {
        "@member @member": "a dialogue in their voices, each line a reply to the last",
        "me @member pizza turns:6": f"with yourself, on a topic, in {MIN_TURNS} to {MAX_TURNS} lines",
    },
    emits_learned_text=True,
)


class ConversationCog(commands.Cog):
    def __init__(self, conversations: ConversationService, voices: VoiceService, settings: SettingsService) -> None:
        self._conversations = conversations
        self._voices = voices
        self._settings = settings

    @hybrid_command("convo", _CONVO)
    @app_commands.rename(source="from")
    @app_commands.describe(
        topic="What the first line is about",
        first="Who speaks first",
        second="Who answers",
        turns="How many lines",
        chaos="0 is most coherent, 10 is word salad",
        source=SOURCE_DESCRIPTION,
    )
    async def generate_conversation(
        self,
        ctx: CommandContext,
        *,
        topic: str = "",
        first: discord.User | None = None,
        second: discord.User | None = None,
        turns: app_commands.Range[int, MIN_TURNS, MAX_TURNS] | None = None,
        chaos: app_commands.Range[int, 0, MAX_CHAOS] | None = None,
        source: str = "",
    ) -> None:
        """Imitate a conversation between members."""
        request = parse_convo_arguments(
            topic,
            author_id=ctx.author.id,
            default_chaos=self._settings.get_channel_settings(ctx.guild_channel).chaos,
            member_ids=[member.id for member in (first, second) if member],
            source=source,
            turns=turns,
            chaos=chaos,
        )
        await self._conversations.post_conversation(
            ctx.guild_channel, request.selector, request.opening, request.turn_count, ctx.send_reply, ctx.author.id
        )

    @generate_conversation.autocomplete("source")
    async def complete_source(self, interaction: discord.Interaction, query: str) -> Choices:
        return filter_choices(self._voices.list_visible_source_names(interaction.channel), query)
