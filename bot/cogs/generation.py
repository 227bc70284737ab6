"""`!mimic`."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.arguments import ChannelOption
from bot.commands.autocomplete import Choices, filter_choices
from bot.commands.context import CommandContext
from bot.commands.context_menus import member_menu
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.parsers.mimic import parse_mimic_arguments
from bot.commands.parsers.voice import SOURCE_DESCRIPTION
from bot.services.posting.generation import GenerationService
from bot.services.posting.replies import ReplyService
from bot.services.posting.voices import VoiceService
from bot.services.shared.settings import SettingsService
from models.generation.request import MAX_CHAOS, MAX_SENTENCES

_MIMIC = CommandMetadata(
    PermissionLevel.MEMBER,
    {
        "": "a sentence in this channel's voice; as a reply to a message, an answer to it",
        "pizza tonight": "on a topic",
        "@member": "in a member's voice; name several to blend them",
        "me": "in your own voice",
        "#channel": "in another channel's voice",
        "from:server": "from every channel that may be used here; `from:NAME` uses a style",
        "chaos:8": "from 0, most coherent, to 10, word salad",
        "words:5-12 sentences:3 start:well": "a length, a paragraph, a first word",
        "words:1-3": "a short phrase, or one that several members have posted",
    },
    emits_learned_text=True,
)


class GenerationCog(commands.Cog):
    def __init__(
        self, generation: GenerationService, replies: ReplyService, voices: VoiceService, settings: SettingsService
    ) -> None:
        self._generation = generation
        self._replies = replies
        self._voices = voices
        self._settings = settings

    @member_menu("Mimic")
    @hybrid_command("mimic", _MIMIC)
    @app_commands.rename(source="from")
    @app_commands.describe(
        topic="Words to put in the sentence",
        member="Whose voice to imitate",
        channel="Another channel's voice",
        source=SOURCE_DESCRIPTION,
        chaos="0 is most coherent, 10 is word salad",
        words="A length, such as 8 or 5-12",
        sentences="How many sentences, up to 8",
        start="The first word",
    )
    async def generate_sentence(
        self,
        ctx: CommandContext,
        *,
        topic: str = "",
        member: discord.User | None = None,
        channel: ChannelOption = None,
        source: str = "",
        chaos: app_commands.Range[int, 0, MAX_CHAOS] | None = None,
        words: str = "",
        sentences: app_commands.Range[int, 1, MAX_SENTENCES] | None = None,
        start: str = "",
    ) -> None:
        """Say something new in this channel's voice."""
        request = parse_mimic_arguments(
            topic,
            author_id=ctx.author.id,
            default_chaos=self._settings.get_channel_settings(ctx.guild_channel).chaos,
            member=member,
            channel=channel,
            source=source,
            chaos=chaos,
            words=words,
            sentences=sentences,
            start=start,
        )
        selector, generation = request.selector, request.generation
        if reference := ctx.message.reference:
            await self._replies.post_requested_reply(ctx.guild_channel, reference, selector, generation, ctx.author.id)
        else:
            await self._generation.post_message(
                ctx.guild_channel, selector, generation, ctx.send_reply, requester_id=ctx.author.id
            )

    @generate_sentence.autocomplete("source")
    async def complete_source(self, interaction: discord.Interaction, query: str) -> Choices:
        return filter_choices(self._voices.list_visible_source_names(interaction.channel), query)
