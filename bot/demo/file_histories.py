"""Conversion of the user's files to channel histories for the demo."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import inf

from bot.demo.history import Author, ChannelHistory, PastMessage
from bot.demo.output import DemoOutput
from bot.demo.sample_chat import UNTRAINED_CHANNEL_NAME
from models.errors import UserError
from models.message import FIRST_SNOWFLAKE, Message, snowflake_to_timestamp
from models.operations.importing.validation import format_unmatched_options, get_selection_options
from models.readers.document import Document
from models.readers.inputs import read_documents
from models.readers.options import ReadOptions

# The fake Discord holds every message in memory.
MAX_MESSAGE_COUNT = 1_000_000
_ANONYMOUS_AUTHOR = Author("someone")


def read_file_histories(paths: Sequence[str], options: ReadOptions, output: DemoOutput) -> list[ChannelHistory]:
    """Return one history for each exported Discord channel and one for all other messages, largest first."""
    messages_by_channel_id: dict[int | None, list[Message]] = defaultdict(list)
    channel_names: dict[int | None, str] = {}
    authors: dict[int | None, Author] = {None: _ANONYMOUS_AUTHOR}
    seen_ids: set[int] = set()
    unmatched_options = get_selection_options(options)
    author_names: list[str] = []
    problems, message_count = [], 0
    for document in read_documents(paths, options):
        if not isinstance(document, Document):
            problems.append(f"{document.name}: {document.reason}")
            continue
        for message in _read_new_messages(document, seen_ids):
            if (message_count := message_count + 1) > MAX_MESSAGE_COUNT:
                raise UserError(
                    f"The demo holds at most {MAX_MESSAGE_COUNT:,} messages. `mimic say FILE` has no limit."
                )
            if message.channel_id not in channel_names:
                channel_names[message.channel_id] = _make_channel_name(document, channel_names.values())
            if message.author_id is not None and message.author_id not in authors:
                authors[message.author_id] = Author(document.get_author_name(message.author_id), message.author_id)
            messages_by_channel_id[message.channel_id].append(message)
        problems += [f"{document.name}: {problem}" for problem in document.problems]
        unmatched_options -= document.matched_options
        author_names += (names[0] for names in document.author_names.values() if names)
    if unmatched_options and (message_count or not problems):
        raise UserError(format_unmatched_options(unmatched_options, options, author_names))
    if not message_count:
        raise UserError("\n".join(problems) or "The files contain no messages.")
    for problem in problems:
        output.print_stderr(problem)
    histories = [
        ChannelHistory(channel_names[channel_id], _convert_messages(messages, authors))
        for channel_id, messages in messages_by_channel_id.items()
    ]
    return sorted(histories, key=lambda history: -len(history.messages))


def _read_new_messages(document: Document, seen_ids: set[int]) -> Iterator[Message]:
    """Yield the messages whose id is not in `seen_ids`, then add their ids. A read error ends the document."""
    new_ids = set()
    try:
        for message in document.messages:
            message_id = message.message_id
            # Synthetic ids are negative, and identical messages in one file share theirs.
            if message_id in seen_ids or (message_id in new_ids and message_id and message_id > 0):
                continue
            if message_id is not None:
                new_ids.add(message_id)
            yield message
    except UserError as error:
        document.add_problem(str(error))
    seen_ids |= new_ids


def _get_timestamp(message: Message) -> int | None:
    if message.message_id is not None and message.message_id >= FIRST_SNOWFLAKE:
        return snowflake_to_timestamp(message.message_id)
    return message.timestamp


def _convert_messages(messages: list[Message], authors: dict[int | None, Author]) -> list[PastMessage]:
    """Sort `messages` by time, retaining file order for equal or missing times, and resolve reply references."""
    indices_by_id: dict[int, int] = {}
    converted = []
    for index, message in enumerate(sorted(messages, key=lambda message: _get_timestamp(message) or inf)):
        reply_to_index = indices_by_id.get(message.reply_to_id) if message.reply_to_id else None
        converted.append(PastMessage(authors[message.author_id], message.text, _get_timestamp(message), reply_to_index))
        if message.message_id is not None:
            indices_by_id[message.message_id] = index
    return converted


def _make_channel_name(document: Document, existing_names: Collection[str]) -> str:
    # The file name of a Discord export has the form "Server - Category - channel [id].json".
    match = re.search(r"([^-]+) \[[0-9]+\]", document.name) if document.channel_id else None
    name = ("-".join(re.findall(r"\w+", match[1].lower())) if match else "") or "general"
    return f"{name}-{len(existing_names) + 1}" if name in (*existing_names, UNTRAINED_CHANNEL_NAME) else name
