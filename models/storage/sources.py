"""Sources: the channels and styles that messages are stored under."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from models.markov.voice import TextKind
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list


@dataclass(frozen=True)
class IngestionTarget:
    """The channel or style to store messages under. A style with `guild_id` 0 is available in every guild.

    The origin fields name the guild and channel that imported messages were exported from, or are 0 if unknown.
    """

    channel_id: int | None = None
    style: str | None = None
    guild_id: int = 0
    kind: TextKind = "chat"
    origin_guild_id: int = 0
    origin_channel_id: int = 0


class StyleOrigin(NamedTuple):
    """A guild and channel that some of a style's messages come from. Either id is 0 if unknown."""

    guild_id: int
    channel_id: int


@dataclass(frozen=True)
class Source:
    """A stored channel or style. `message_count` does not include the `quarantined_count` messages."""

    source_id: int
    guild_id: int
    channel_id: int | None
    style: str | None
    kind: TextKind
    message_count: int = 0
    quarantined_count: int = 0
    origins: frozenset[StyleOrigin] = frozenset()


_COLUMNS = "sources.id, guild_id, channel_id, style, kind"


def _select_sources(reader: Connection, condition: str, order: str, *parameters: object) -> list[Source]:
    """Return the sources that satisfy `condition` and have at least one message, quarantined or not."""
    rows = reader.fetch_all(
        f"""SELECT {_COLUMNS}, sum(message_count * (NOT is_quarantined)), sum(message_count * is_quarantined)
            FROM sources CROSS JOIN segments ON source_id = sources.id
            WHERE {condition} GROUP BY +sources.id ORDER BY {order}""",
        parameters,
    )
    sources = [Source(*row) for row in rows]
    return [replace(source, origins=_get_origins(reader, source)) if source.style else source for source in sources]


def _get_origins(reader: Connection, source: Source) -> frozenset[StyleOrigin]:
    rows = reader.fetch_all(
        "SELECT DISTINCT guild_id, channel_id FROM style_origins WHERE source_id = ?", (source.source_id,)
    )
    return frozenset(resolve_origin(reader, guild_id, channel_id) for guild_id, channel_id in rows)


def get_style_file_origins(reader: Connection) -> dict[int, StyleOrigin]:
    """Return the origins of the styles' files by file id. A file without one has that of a later import of its name."""
    rows = reader.fetch_all(
        """SELECT id, guild_id, channel_id FROM style_origins CROSS JOIN files
           ON files.source_id = style_origins.source_id AND name = file_name AND origin_channel_id IN (0, channel_id)"""
    )
    return {file_id: resolve_origin(reader, guild_id, channel_id) for file_id, guild_id, channel_id in rows}


def resolve_origin(reader: Connection, guild_id: int, channel_id: int) -> StyleOrigin:
    """Return the origin with the guild of `channel_id` if the bot has seen that channel, or else with `guild_id`."""
    return StyleOrigin(get_channel_guild_id(reader, channel_id) or guild_id, channel_id)


def get_channel_guild_id(reader: Connection, channel_id: int) -> int:
    """Return the guild of a channel, or 0 if the bot has not seen the channel."""
    return int(reader.fetch_scalar("SELECT guild_id FROM channels WHERE id = ?", (channel_id,)) or 0)


def get_channel_source_id(reader: Connection, channel_id: int) -> int:
    """Return the id of a channel's source, or 0 if it has none."""
    return int(reader.fetch_scalar("SELECT id FROM sources WHERE channel_id = ?", (channel_id,)) or 0)


def get_all_sources(reader: Connection) -> list[Source]:
    return _select_sources(reader, "1", "channel_id, style")


def get_channel_sources(reader: Connection, channel_ids: Iterable[int]) -> list[Source]:
    """Return the sources of those `channel_ids` that have messages."""
    return _select_sources(reader, f"channel_id IN {JSON_ID_LIST_SQL}", "channel_id", encode_id_list(channel_ids))


def find_styles_by_name(reader: Connection, name: str) -> list[Source]:
    """Return the styles called `name`: the global one first, then those of guilds."""
    return _select_sources(reader, "style = ?", "guild_id", name)


def get_available_styles(reader: Connection, guild_id: int) -> dict[str, Source]:
    """Return a guild's styles and the global ones by name. The guild's own take precedence.

    A style with an origin in another guild is left out. The caller must check the visibility of origin channels.
    """
    styles = _select_sources(reader, "style IS NOT NULL AND guild_id IN (0, ?)", "guild_id, style", guild_id)
    return {
        str(source.style): source
        for source in styles
        if all(origin.guild_id in (0, guild_id) for origin in source.origins)
    }


def ensure_source(connection: Connection, target: IngestionTarget) -> Source:
    """Return the source of `target` without its counts, creating it if necessary."""
    condition = "channel_id = :channel_id" if target.channel_id else "guild_id = :guild_id AND style = :style"
    rows = connection.fetch_all(
        f"SELECT {_COLUMNS} FROM sources WHERE {condition}", vars(target)
    ) or connection.fetch_all(
        f"""INSERT INTO sources (guild_id, channel_id, style, kind) VALUES (
                coalesce(nullif(:guild_id, 0), (SELECT guild_id FROM channels WHERE id = :channel_id), 0),
                :channel_id, :style, :kind
            ) RETURNING {_COLUMNS}""",
        vars(target),
    )
    return Source(*rows[0])
