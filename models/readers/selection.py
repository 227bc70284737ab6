"""Apply the chat and author options to a document."""

from collections.abc import Collection, Iterable, Iterator

from models.errors import UserError
from models.message import is_private_author_id
from models.readers.document import Document, FileMessage
from models.readers.names import format_names, normalize_name

OTHER_AUTHOR = "by another author"


def is_chat_selected(document: Document, *chat_names: str) -> bool:
    """Return whether the chat option selects the chat that has one of `chat_names`."""
    return bool(_match_option(document, "chat", document.options.chat_names, chat_names))


def make_chat_selection_error(document: Document, chat_names: Collection[str]) -> UserError:
    """Return the error for an export in which the chat option selects nothing."""
    options = document.options
    advice = f"Select with {options.format_option('chat', 'NAME')} from: {format_names(chat_names)}."
    if options.chat_names:
        return UserError(f"It has no chat named {format_names(options.chat_names)}. {advice}")
    return UserError(f"It is an export of a whole account or workspace, which can include private chats. {advice}")


def require_selected_chat(document: Document, chat_names: Collection[str]) -> None:
    """Raise the selection error unless the chat option matched at least one chat of `document`."""
    if not any(option_name == "chat" for option_name, _ in document.matched_options):
        raise make_chat_selection_error(document, chat_names)


def apply_author_options(messages: Iterator[FileMessage], document: Document) -> Iterator[FileMessage]:
    """Yield the messages of the selected authors, with mapped authors replaced by their Discord ids."""
    selection_by_author: dict[int | None, bool] = {}
    for message in messages:
        if (is_selected := selection_by_author.get(message.author_id)) is None:
            is_selected = selection_by_author[message.author_id] = _resolve_author(message.author_id, document)
        if not is_selected:
            document.skipped_counts[OTHER_AUTHOR] += 1
            continue
        if member_id := document.mapped_author_ids.get(message.author_id or 0):
            message.freeze_identity()
            message.author_id = member_id
        yield message


def _resolve_author(author_id: int | None, document: Document) -> bool:
    """Record the mapping of `author_id`, if it has one, and return whether the author is selected."""
    options = document.options
    if author_id is None:
        return not options.author_names
    names = (*document.author_names.get(author_id, ()), str(author_id))
    # Mapping one Discord id to another would bypass that member's opt-out.
    if is_private_author_id(author_id) and (matches := _match_option(document, "map", options.author_map, names)):
        member_id = document.mapped_author_ids[author_id] = options.author_map[matches[0]]
        document.author_names.setdefault(member_id, names[:1])
        names += (str(member_id),)
    return not options.author_names or bool(_match_option(document, "author", options.author_names, names))


def _match_option(document: Document, option_name: str, values: Iterable[str], names: Iterable[str]) -> list[str]:
    normalized_names = set(map(normalize_name, names))
    matches = [value for value in values if normalize_name(value) in normalized_names]
    document.matched_options.update((option_name, value) for value in matches)
    return matches
