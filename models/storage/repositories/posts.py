"""The bot's recent posts: who asked for each, and its source messages. No text is stored."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from models.message import MAX_ID
from models.storage.connection import ReadConnection, encode_id_list
lazy from models.storage.database import Transaction


class Post(NamedTuple):
    """Each of `spans` is a start offset and an end offset in the post's content, and one of `source_keys`."""

    post_id: int
    requester_id: int | None
    source_keys: Sequence[int]
    spans: Sequence[tuple[int, int, int]]


def get_post(
    reader: ReadConnection, channel_id: int, post_id: int | None = None, *, require_sources: bool = False
) -> Post | None:
    """Return the post `post_id`, or else the channel's latest. `require_sources` skips posts without source keys."""
    rows = reader.fetch_all(
        """SELECT id, requester_id, source_keys, spans FROM posts
           WHERE channel_id = ? AND id BETWEEN ? AND ? AND (NOT ? OR source_keys != '[]') ORDER BY id DESC LIMIT 1""",
        (channel_id, post_id or 0, post_id or MAX_ID, require_sources),
    )
    if not rows:
        return None
    [(found_id, requester_id, source_keys, spans)] = rows
    return Post(found_id, requester_id or None, json.loads(source_keys), list(map(tuple, json.loads(spans))))


async def record_post(tx: Transaction, guild_id: int, channel_id: int, post: Post) -> None:
    """Store `post`. Its requester is left out if they opted out of all storage."""
    await tx.execute_sql(
        """INSERT OR REPLACE INTO posts (id, guild_id, channel_id, requester_id, source_keys, spans)
           VALUES (?1, ?2, ?3, iif(?4 IN (SELECT member_id FROM opt_outs WHERE scope = 'all'), 0, ?4), ?5, ?6)""",
        (
            post.post_id,
            guild_id,
            channel_id,
            post.requester_id or 0,
            encode_id_list(post.source_keys),
            json.dumps(post.spans),
        ),
    )


async def set_spans(tx: Transaction, post_id: int, spans: Sequence[tuple[int, int, int]]) -> None:
    await tx.execute_sql("UPDATE posts SET spans = ? WHERE id = ?", (json.dumps(spans), post_id))


async def delete_post(tx: Transaction, post_id: int) -> None:
    await tx.execute_sql("DELETE FROM posts WHERE id = ?", (post_id,))


async def delete_posts_before(tx: Transaction, snowflake: int) -> None:
    await tx.execute_sql("DELETE FROM posts WHERE id < ?", (snowflake,))
