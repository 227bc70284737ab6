"""Functions that the JSON, CSV and text formats of DiscordChatExporter share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from models.errors import UserError
from models.readers.document import BOT_MESSAGE, SYSTEM_MESSAGE, WITHOUT_TEXT, Document, FileMessage
from models.readers.fields import InvalidRecordError, parse_id
from models.text.tokens import HOLE_TOKEN

_PLACEHOLDER = re.compile(r"#deleted-channel\b|@deleted-role\b|@Unknown\b|@Deleted User\b(?:#0000)?")
_VOICE_CHANNEL_SUFFIX = " [voice]"
_PLACEHOLDER_ADVICE = "placeholders such as @Unknown were dropped; export with --markdown false to keep the mentions"
_SYSTEM_TEXT = re.compile(
    r"Joined the server\.|Pinned a message\.|Started a thread\.|Changed the channel (name([.:].*)?|icon\.)"
    r"|Started a call that lasted .*|(Added|Removed) (a recipient|.* (to|from) the group)\.|Left the group\."
)
_DISCRIMINATOR = re.compile(r"#(?!0000)[0-9]{4}$")
# By this date, Discord had removed the discriminators of all users. Bots keep theirs.
_DISCRIMINATOR_REMOVAL_TIMESTAMP = datetime(2024, 4, 1, tzinfo=UTC).timestamp()


def parse_channel_id(file_name: str) -> int | None:
    """Return the channel or thread id in the exporter's default file name, `Server - Category - name [id]`."""
    # Discord removes the brackets from the name of an attachment.
    numbers = re.findall(r"\[(\d{5,})\]", file_name) or re.findall(r"_(\d{17,19})(?!\d)", file_name)
    with suppress(InvalidRecordError):
        return parse_id(numbers[-1], "channel") if numbers else None
    return None


def set_origin_from_file_name(file_name: str, document: Document) -> None:
    """Set the channel of `document`, unless it is an export of direct messages."""
    document.is_private |= file_name.startswith(("Direct Messages - ", "Direct_Messages_-_"))
    document.channel_id = None if document.is_private else parse_channel_id(file_name)


def clean_exported_messages(messages: Iterator[FileMessage], document: Document) -> Iterator[FileMessage]:
    """Yield the messages that have text, without the exporter's placeholders. Raise UserError if none has text."""
    has_text = False
    for message in messages:
        text = message.text
        if not text or text.isspace():
            document.skipped_counts[WITHOUT_TEXT] += 1
            continue
        has_text = True
        if ("@" in text or "#" in text) and (_VOICE_CHANNEL_SUFFIX in text or _PLACEHOLDER.search(text)):
            message.freeze_identity()
            message.text = _PLACEHOLDER.sub(f" {HOLE_TOKEN} ", text.replace(_VOICE_CHANNEL_SUFFIX, "")).strip(" ")
            document.add_problem(_PLACEHOLDER_ADVICE)
        yield message
    if not has_text and document.skipped_counts[WITHOUT_TEXT]:
        raise UserError(
            "Every message in it is empty. If it was exported with a bot's token, turn on that bot's Message Content "
            "intent in the Developer Portal, and export it again."
        )


def skip_non_user_messages(messages: Iterable[FileMessage], document: Document) -> Iterator[FileMessage]:
    """Skip system messages and bots in the CSV and text formats, which have no fields for them.

    An author with a discriminator is a bot once the file has shown an author without one, and a date after users lost
    theirs.
    """
    has_discriminator_by_author: dict[int | None, bool] = {}
    has_plain_name = has_recent_date = False
    for message in messages:
        if (has_discriminator := has_discriminator_by_author.get(message.author_id)) is None:
            name = document.get_author_name(message.author_id) or ""
            has_discriminator = has_discriminator_by_author[message.author_id] = bool(_DISCRIMINATOR.search(name))
            has_plain_name |= bool(name) and "#" not in name
        has_recent_date = has_recent_date or (message.timestamp or 0) > _DISCRIMINATOR_REMOVAL_TIMESTAMP
        if _SYSTEM_TEXT.fullmatch(message.text.strip()):
            document.skipped_counts[SYSTEM_MESSAGE] += 1
        elif has_discriminator and has_plain_name and has_recent_date:
            document.skipped_counts[BOT_MESSAGE] += 1
        else:
            yield message
