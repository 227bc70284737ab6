"""Show a long list in pages, with buttons to move between them."""

from collections.abc import Sequence
from typing import Self

import discord

from bot.commands.context import CommandContext
from bot.commands.metadata import get_metadata
from bot.commands.views import CommandView
from bot.discord_api.formatting import MAX_MESSAGE_LENGTH, truncate_message

_MAX_LINES_PER_PAGE = 20
_MAX_PAGE_NUMBER_LENGTH = 30
_VIEW_TIMEOUT_SECONDS = 600


def split_into_pages(heading: str, lines: Sequence[str]) -> list[str]:
    """Return messages that each start with `heading`, and together hold all of `lines` in order."""
    max_body_length = MAX_MESSAGE_LENGTH - len(heading) - _MAX_PAGE_NUMBER_LENGTH
    bodies: list[list[str]] = [[]]
    body_length = 0
    for line in lines:
        if bodies[-1] and (len(bodies[-1]) == _MAX_LINES_PER_PAGE or body_length + len(line) + 1 > max_body_length):
            bodies.append([])
            body_length = 0
        bodies[-1].append(line)
        body_length += len(line) + 1
    pages = ["\n".join([heading, *body] if heading else body) for body in bodies]
    if len(pages) > 1:
        pages = [f"{page}\n-# Page {number} of {len(pages)}" for number, page in enumerate(pages, 1)]
    return list(map(truncate_message, pages))


async def send_pages(ctx: CommandContext, heading: str, lines: Sequence[str]) -> discord.Message:
    """Reply with the first page of `lines`, and with buttons if there are more."""
    pages = split_into_pages(heading, lines)
    if len(pages) == 1:
        return await ctx.send_reply(pages[0])
    return await _PaginationView(ctx, pages).send_view(pages[0])


class _PaginationView(CommandView):
    def __init__(self, ctx: CommandContext, pages: Sequence[str]) -> None:
        super().__init__(ctx, _VIEW_TIMEOUT_SECONDS, get_metadata(ctx.command).level)
        self._pages = pages
        self._page_index = 0

    @discord.ui.button(label="Previous")
    async def show_previous_page(self, interaction: discord.Interaction, _button: discord.ui.Button[Self]) -> None:
        await self._show_page(interaction, self._page_index - 1)

    @discord.ui.button(label="Next")
    async def show_next_page(self, interaction: discord.Interaction, _button: discord.ui.Button[Self]) -> None:
        await self._show_page(interaction, self._page_index + 1)

    async def _show_page(self, interaction: discord.Interaction, page_index: int) -> None:
        self._page_index = page_index % len(self._pages)
        await interaction.response.edit_message(content=self._pages[self._page_index])
