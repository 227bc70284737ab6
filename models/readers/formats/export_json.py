"""The JSON export of DiscordChatExporter."""

import re
from collections.abc import Iterator
from contextlib import suppress

from models.errors import UserError
from models.readers.date_resolver import DateResolver
from models.readers.discord_exports import clean_exported_messages
from models.readers.document import BOT_MESSAGE, SYSTEM_MESSAGE, Document, FileMessage
from models.readers.fields import (
    InvalidRecordError,
    get_objects,
    parse_boolean,
    parse_id,
    parse_object,
    parse_text,
    require_id,
)
from models.readers.format_spec import FormatSpec
from models.readers.json_stream import JsonStream
from models.readers.peekable_text import PeekableText

# Old versions of the exporter write Discord's numeric types, and new versions do so for types that they do not know.
_USER_MESSAGE_TYPES = frozenset({"default", "reply", "0", "19"})
_PUBLIC_THREAD_TYPES = frozenset({"guildpublicthread", "guildnewsthread", "10", "11"})
_PRIVATE_THREAD_TYPES = frozenset({"guildprivatethread", "12"})
_DIRECT_MESSAGE_TYPES = frozenset({"directtextchat", "directgrouptextchat", "1", "3"})
_REPLY_TO_BOT = "addressed to the bot"


def _detect_export(text: PeekableText) -> bool:
    members = text.json_members
    return "messages" in members and ("guild" in members or "channel" in members)


def _read_export(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    try:
        thread_id = _set_origin(text.json_members, document)
    except InvalidRecordError as error:
        raise UserError(f"In its header, {error}.") from None
    parser = _MessageParser(document, thread_id)
    messages = parser.read_messages(JsonStream(text.iter_blocks()))
    return clean_exported_messages(parser.dates.resolve_order(messages), document)


def _set_origin(header: dict[str, object], document: Document) -> int | None:
    """Set the guild and the channel of `document`. Return the thread id if it is an export of a public thread."""
    # The guild id of a direct message is 0.
    with suppress(InvalidRecordError):
        document.guild_id = parse_id(parse_object(header.get("guild")).get("id"), "server's id")
    channel = parse_object(header.get("channel") or {}, "channel")
    channel_type = str(channel.get("type")).strip().lower()
    channel_id = parse_id(channel.get("id"), "channel's id")
    if channel_type in _PUBLIC_THREAD_TYPES:
        document.channel_id = parse_id(channel.get("categoryid"), "parent channel's id")
        return channel_id
    if channel_type in _PRIVATE_THREAD_TYPES:
        document.is_private, document.private_channel_id = True, channel_id
    elif channel_type in _DIRECT_MESSAGE_TYPES:
        document.is_private, document.guild_id = True, None
    else:
        document.channel_id = channel_id
    return None


class _MessageParser:
    def __init__(self, document: Document, thread_id: int | None) -> None:
        self.dates = DateResolver(document, "message")
        self._document = document
        self._thread_id = thread_id
        self._own_message_ids: set[int | None] = set()

    def read_messages(self, stream: JsonStream) -> Iterator[FileMessage]:
        for record_number, record in enumerate(stream.iter_member_elements("messages"), 1):
            try:
                result = self._parse_message(parse_object(record), record_number)
            except InvalidRecordError as error:
                self._document.reject_record(f"message {record_number:,}", error)
                continue
            if isinstance(result, str):
                self._document.skipped_counts[result] += 1
            else:
                yield result

    def _parse_message(self, fields: dict[str, object], record_number: int) -> FileMessage | str:
        """Return the message, or the reason for skipping it."""
        document = self._document
        author = parse_object(fields.get("author"), "the author")
        if str(fields.get("type") or "default").strip().lower() not in _USER_MESSAGE_TYPES:
            return SYSTEM_MESSAGE
        message_id, author_id = require_id(fields.get("id"), "id"), require_id(author.get("id"), "author's id")
        if author_id == document.options.bot_id:
            self._own_message_ids.add(message_id)
        if parse_boolean(author.get("isbot")):
            return BOT_MESSAGE
        reply_to_id = _parse_reference(reference) if (reference := fields.get("reference")) else None
        if reply_to_id in self._own_message_ids:
            return _REPLY_TO_BOT
        if author_id not in document.author_names:
            document.author_names[author_id] = tuple(
                str(author[key]) for key in ("nickname", "name") if author.get(key)
            )
        text = _restore_markup(parse_text(fields.get("content"), "content"), fields)
        message = FileMessage(text, message_id, author_id, document.channel_id, self._thread_id, None, reply_to_id)
        self.dates.assign_value(message, fields.get("timestamp"), record_number)
        return message


def _parse_reference(reference: object) -> int | None:
    with suppress(InvalidRecordError):
        return parse_id(parse_object(reference).get("messageid"), "reference")
    return None


def _restore_markup(text: str, fields: dict[str, object]) -> str:
    """Convert `@Name` and `:name:` back to the markup that Discord sends for a live message."""
    mentions, emojis = fields.get("mentions"), fields.get("inlineemojis")
    if not (mentions and "@" in text) and not (emojis and ":" in text):
        return text
    markup = dict(_iter_mention_markup(mentions)) | dict(_iter_emoji_markup(emojis))
    names = sorted((name for name in markup if name in text), key=len, reverse=True)
    if not names:
        return text
    alternatives = [re.escape(name) + (r"(?![A-Za-z0-9_])" if name[0] == "@" else "") for name in names]
    # Markup that was exported unchanged matches first, and is kept.
    pattern = "|".join([r"<a?:\w+:\d+>", r"<@[!&]?\d+>", *alternatives])
    return re.sub(pattern, lambda match: markup.get(match[0], match[0]), text)


def _iter_mention_markup(mentions: object) -> Iterator[tuple[str, str]]:
    members = list(_iter_objects_with_ids(mentions))
    # The exporter writes nicknames, so a nickname overrides another member's equal user name.
    for key in ("name", "nickname"):
        for member_id, member in members:
            if name := member.get(key):
                yield f"@{name}", f"<@{member_id}>"
                yield f"@{name}#{member.get('discriminator')}", f"<@{member_id}>"


def _iter_emoji_markup(emojis: object) -> Iterator[tuple[str, str]]:
    for emoji_id, emoji in _iter_objects_with_ids(emojis):
        if re.fullmatch(r"\w+", name := str(emoji.get("name"))):
            yield f":{name}:", f"<{'a' if parse_boolean(emoji.get('isanimated')) else ''}:{name}:{emoji_id}>"


def _iter_objects_with_ids(value: object) -> Iterator[tuple[int, dict[str, object]]]:
    """Yield the objects of an array that have an id. Unicode emoji have none."""
    for fields in get_objects(value):
        with suppress(InvalidRecordError):
            yield require_id(fields.get("id"), "id"), fields


SPEC = FormatSpec(name="export-json", detect=_detect_export, read=_read_export, allows_long_lines=True)
