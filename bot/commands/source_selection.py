"""List the source messages of a post, and erase those that a user selects. `!why` and `!undo` share this."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import batched, islice
from typing import Self

import discord

from bot.access.levels import PermissionLevel
from bot.commands.context import CommandContext
from bot.commands.views import CommandView
from bot.discord_api.formatting import escape_markdown, format_plain_text
from bot.services.posting.provenance import PostSource
from bot.services.shared.deletion import DeletionService
from models.errors import UserError
from models.operations.delete import DeletionRequest
from models.text.plurals import format_count

_VIEW_TIMEOUT_SECONDS = 600
_MAX_QUOTE_LENGTH = 300
# Discord allows 100 characters in a label, 25 options in a menu, and five rows, of which the button takes one.
_MAX_LABEL_LENGTH = 90
_MAX_OPTIONS_PER_MENU = 25
_MAX_MENU_COUNT = 4


def format_source_lines(sources: Sequence[PostSource]) -> list[str]:
    """Return a numbered line for each source, with its words and its link as far as they may be shown."""
    lines = []
    for number, source in enumerate(sources, 1):
        if source.words:
            quote = escape_markdown(_shorten_words(source.words, _MAX_QUOTE_LENGTH))
            lines.append(f"{number}. “{quote}” {source.link or '(from a file or a style)'}")
        else:
            lines.append(f"{number}. {source.link or '(erased, or not to be shown)'}")
    return lines


def _shorten_words(text: str, max_length: int) -> str:
    """Cut at a space only: a part of a word could be a blocked word."""
    return text if len(text) <= max_length else f"{text[:max_length].rpartition(' ')[0]} …".lstrip()


class ForgetSourcesView(CommandView):
    """Select menus of the erasable `sources`, and a button that erases the selected ones."""

    def __init__(
        self, ctx: CommandContext, deletion: DeletionService, sources: Sequence[PostSource], level: PermissionLevel
    ) -> None:
        super().__init__(ctx, _VIEW_TIMEOUT_SECONDS, level)
        self._deletion = deletion
        # Each user has a selection of their own in each menu.
        self._selected_keys: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
        options = [
            discord.SelectOption(label=f"{number}. {self._format_label(source)}", value=str(source.key))
            for number, source in enumerate(sources, 1)
            if source.is_erasable
        ]
        for menu_options in islice(batched(options, _MAX_OPTIONS_PER_MENU, strict=False), _MAX_MENU_COUNT):
            self.add_item(_SourceMenu(menu_options, self._selected_keys))

    def _format_label(self, source: PostSource) -> str:
        words = format_plain_text(self.ctx.guild_channel.guild, source.words)
        return _shorten_words(words, _MAX_LABEL_LENGTH) or "source message"

    @discord.ui.button(label="Erase selected", style=discord.ButtonStyle.danger, row=_MAX_MENU_COUNT)
    async def erase_selected(self, interaction: discord.Interaction, _button: discord.ui.Button[Self]) -> None:
        keys = [key for menu_keys in self._selected_keys[interaction.user.id].values() for key in menu_keys]
        if not keys:
            raise UserError("No message is selected. Select the messages to forget in the menu first.")
        await self.run_action(interaction, partial(self._delete_messages, keys))

    async def _delete_messages(self, keys: list[int]) -> str:
        deleted_count = await self._deletion.delete_messages(DeletionRequest.for_message_keys(self.ctx.guild_id, keys))
        self.ctx.audit.add_counts(messages=deleted_count)
        return f"Erased {format_count(deleted_count, 'message')} for good."


class _SourceMenu(discord.ui.Select[ForgetSourcesView]):
    def __init__(self, options: Sequence[discord.SelectOption], selected_keys: dict[int, dict[str, list[int]]]) -> None:
        super().__init__(placeholder="Messages to forget", min_values=0, max_values=len(options), options=list(options))
        self._selected_keys = selected_keys

    async def callback(self, interaction: discord.Interaction) -> None:
        self._selected_keys[interaction.user.id][self.custom_id] = list(map(int, self.values))
        await interaction.response.defer()
