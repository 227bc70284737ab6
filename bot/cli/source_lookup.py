"""Lookup of the channels and styles that `--channel` and `--style` name."""

from collections.abc import Sequence

from models.errors import UserError
from models.storage import sources
from models.storage.connection import ReadConnection
from models.storage.sources import Source
lazy from bot.config.suggestions import format_suggestion


def find_channel_sources(reader: ReadConnection, channel_ids: Sequence[int]) -> list[Source]:
    channel_sources = sources.get_channel_sources(reader, channel_ids)
    for channel_id in set(channel_ids).difference(source.channel_id for source in channel_sources):
        raise UserError(
            f"Nothing is learned from channel {channel_id} in {reader.name}. "
            "`mimic stats` lists what is; `!train` or `mimic import` learns more."
        )
    return channel_sources


def find_style_source(reader: ReadConnection, name: str, guild_id: int | None) -> Source:
    """Return the global style called `name`, or else the style of the only guild that has one."""
    name = name.casefold()
    matches = [source for source in sources.find_styles_by_name(reader, name) if guild_id in (None, source.guild_id)]
    if not matches:
        other_names = sorted({source.style for source in sources.get_all_sources(reader) if source.style} - {name})
        hint = format_suggestion(name, other_names) if other_names else "`mimic import FILE --style NAME` creates one."
        raise UserError(f"There is no such style in {reader.name}. {hint}")
    if matches[0].guild_id and len(matches) > 1:
        raise UserError("Several servers have a style of that name. Add --server ID; `mimic stats` lists them.")
    return matches[0]
