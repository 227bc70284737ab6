"""The input message type shared by live events, history and imports, and conversions of message ids."""

import hashlib

import msgspec

DISCORD_EPOCH = 1_420_070_400
MAX_ID = 2**63 - 1
# Ids from this value up are Discord snowflakes, which encode a timestamp. Imported files may use smaller ids.
FIRST_SNOWFLAKE = 2**40
MIN_SYNTHETIC_ID = -(2**62)
# Authors that a file gives only by name get ids from this value up to `FIRST_SNOWFLAKE`.
FIRST_PRIVATE_AUTHOR_ID = 2**39
# Discord replaces the author of every message by a deleted account with this user.
DELETED_USER_ID = 456226577798135808


class Message(msgspec.Struct, gc=False):
    """One unprocessed text. Ids range from 1 to `MAX_ID`, or are synthetic; `timestamp` is in Unix seconds.

    `is_edited` is true if Discord reports an edit time. It is not stored.
    """

    text: str
    message_id: int | None = None
    author_id: int | None = None
    channel_id: int | None = None
    thread_id: int | None = None
    timestamp: int | None = None
    reply_to_id: int | None = None
    is_edited: bool = False


def is_valid_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= len(str(MAX_ID)) and 0 < int(text) <= MAX_ID


def is_private_author_id(author_id: int) -> bool:
    """Return whether `author_id` was derived from a name in a file, and so is not a Discord user."""
    return FIRST_PRIVATE_AUTHOR_ID <= author_id < FIRST_SNOWFLAKE


def snowflake_to_timestamp(snowflake: int) -> int:
    """Return the creation time of `snowflake` in Unix seconds."""
    return (snowflake >> 22) // 1000 + DISCORD_EPOCH


def timestamp_to_snowflake(timestamp: float) -> int:
    """Return the lowest snowflake created at `timestamp`, clamped to the valid range."""
    return min(max(0, int((timestamp - DISCORD_EPOCH) * 1000)) << 22, MAX_ID - 1)


def make_synthetic_id(*identity: object) -> int:
    """Hash `identity` to a negative id, which cannot collide with a Discord id. Stored ids depend on this hash."""
    digest = hashlib.blake2b(repr(identity).encode(), digest_size=8).digest()
    return -1 - (int.from_bytes(digest) >> 2)
