"""`!block` and `!unblock`."""

from collections.abc import Sequence

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.arguments import UsageError
from bot.commands.autocomplete import Choices, filter_choices
from bot.commands.context import CommandContext, DirectMessageRefusedError
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.phrase_files import read_phrase_file
from bot.commands.private_lists import send_private_list
from bot.services.posting.blocklists import BlocklistService
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.text.phrase_parsing import InvalidPhraseError, PhraseProblem, expand_stored_phrase, parse_phrases
from models.text.plurals import format_count

_BLOCK = CommandMetadata(
    PermissionLevel.GUILD_MODERATOR,
    {
        "bad words, idiot*": "never say these here; `*` matches the rest of a word; an attached file works too",
        "list": "list the phrases, privately",
    },
    is_private=True,
)
_UNBLOCK = CommandMetadata(
    PermissionLevel.GUILD_MODERATOR, {"bad words, idiot*": "allow these phrases again"}, is_private=True
)
_FILE_DESCRIPTION = "A text file with one phrase a line"
_FILE_NAME = "blocked.txt"
_MAX_CHOICE_LENGTH = 100


class BlocklistCog(commands.Cog):
    def __init__(self, blocklists: BlocklistService, settings: SettingsService) -> None:
        self._blocklists = blocklists
        self._settings = settings

    @hybrid_command("block", _BLOCK)
    @app_commands.describe(
        phrase="What never to say, separated by commas. Leave it out to list the blocked phrases",
        file=_FILE_DESCRIPTION,
    )
    async def block_phrases(
        self, ctx: CommandContext, *, phrase: str = "", file: discord.Attachment | None = None
    ) -> None:
        """Keep phrases out of all that I say on this server."""
        if phrase.strip().lower() in ("", "list") and not (file or ctx.message.attachments):
            await self._send_phrase_list(ctx)
            return
        try:
            phrases = parse_phrases(await _read_input(ctx, phrase, file))
        except InvalidPhraseError as error:
            is_mention = error.problem is PhraseProblem.MENTION
            advice = f" {ctx.format_command('ignore @member')} ignores a member." if is_mention else ""
            raise UserError(f"{error}{advice} I blocked nothing.") from None
        new_count = await self._blocklists.add_phrases(ctx.guild_id, phrases)
        ctx.audit.add_counts(phrases=new_count)
        summary = f"Blocked {format_count(len(phrases), 'phrase')} on this server."
        if known_count := len(phrases) - new_count:
            summary += f" The list already had {known_count:,} of them."
        await _send_result(ctx, summary, phrases)

    @hybrid_command("unblock", _UNBLOCK)
    @app_commands.describe(phrase="The blocked phrases, separated by commas", file=_FILE_DESCRIPTION)
    async def unblock_phrases(
        self, ctx: CommandContext, *, phrase: str = "", file: discord.Attachment | None = None
    ) -> None:
        """Allow blocked phrases again."""
        # This parser also accepts the patterns and mentions that release 0.1.0 stored.
        phrases = list(dict.fromkeys(expand_stored_phrase(await _read_input(ctx, phrase, file))))
        if not phrases:
            raise UsageError
        blocked_phrases = set(self._blocklists.get_phrases(ctx.guild_id))
        for position, candidate in enumerate(phrases, 1):
            if candidate not in blocked_phrases:
                subject = f"Phrase {position}" if len(phrases) > 1 else "That phrase"
                raise UserError(
                    f"{subject} is not blocked, so I changed nothing. {ctx.format_command('block list')} lists those "
                    "that are."
                )
        await self._blocklists.remove_phrases(ctx.guild_id, phrases)
        ctx.audit.add_counts(phrases=len(phrases))
        summary = f"Unblocked {format_count(len(phrases), 'phrase')}."
        block_slurs = self._settings.get_channel_settings(ctx.guild_channel).slur_filter
        blocklist = self._blocklists.get_blocklist(ctx.guild_id, block_slurs=block_slurs)
        if covered_count := sum(not blocklist.is_allowed(removed) for removed in phrases):
            summary += f" Another phrase or `slur_filter` still blocks {covered_count:,} of them."
        await _send_result(ctx, summary, phrases)

    @unblock_phrases.autocomplete("phrase")
    async def complete_phrase(self, interaction: discord.Interaction, query: str) -> Choices:
        # Autocomplete runs no checks, and the list is private.
        permissions = interaction.user.guild_permissions if isinstance(interaction.user, discord.Member) else None
        if not (permissions and (permissions.manage_messages or permissions.manage_guild)):
            return []
        phrases = self._blocklists.get_phrases(interaction.guild_id or 0)
        return filter_choices((phrase for phrase in phrases if len(phrase) <= _MAX_CHOICE_LENGTH), query)

    async def _send_phrase_list(self, ctx: CommandContext) -> None:
        ctx.audit.skip_entry()
        phrases = self._blocklists.get_phrases(ctx.guild_id)
        heading = f"{format_count(len(phrases), 'phrase')} blocked."
        if not phrases:
            heading += f" Try {ctx.format_command('block PHRASE')}."
        await send_private_list(ctx, heading, phrases, _FILE_NAME, is_literal=True)
        if not ctx.interaction:
            await ctx.send_reply("I sent you a DM.")


async def _read_input(ctx: CommandContext, text: str, file: discord.Attachment | None) -> str:
    attachments = [file] if file else ctx.message.attachments
    return "\n".join([text, *[await read_phrase_file(attachment) for attachment in attachments]])


async def _send_result(ctx: CommandContext, summary: str, phrases: Sequence[str]) -> None:
    """List `phrases` privately. The channel of a prefix command gets only `summary`."""
    try:
        await send_private_list(ctx, summary, phrases, _FILE_NAME, is_literal=True)
        note = "I sent you the list by DM."
    except DirectMessageRefusedError:
        note = "I can't send you a DM, so use `/block` to see the list."
    if not ctx.interaction:
        await ctx.send_reply(f"{summary} {note}")
