"""Checks that read the files once before an import, so that a failure leaves the database unchanged."""

from collections.abc import Collection, Iterable

from models.errors import UserError
from models.operations.importing.job import ImportJob
from models.readers.document import Document, RejectedFile
from models.readers.inputs import read_documents
from models.readers.names import format_names
from models.readers.options import ReadOptions
from models.readers.registry import get_format


class UnknownOriginError(UserError):
    """An upload holds chat that names no channel, so its original audience is unknown."""


def check_origins(job: ImportJob) -> None:
    """Raise UnknownOriginError if a chat message of `job` names no channel."""
    for document in read_documents(job.paths, job.read_options):
        if isinstance(document, RejectedFile) or document.channel_id or document.is_private:
            continue
        spec = get_format(document.format_name)
        # An explicit plain text format also reads logs and exports.
        is_forced = spec.is_fallback and job.read_options.format_name is not None
        try:
            is_chat = is_forced or (document.declared_kind or spec.kind) == "chat"
            has_unknown_origin = is_chat and any(not message.channel_id for message in document.messages)
        except UserError:
            continue  # The import reports it.
        if has_unknown_origin:
            raise UnknownOriginError("The file holds chat that names no channel of this server.")


def check_selection(job: ImportJob) -> None:
    """Raise UserError if a chat or author option of `job` matches nothing. Reading stops once all have matched."""
    unmatched_options = get_selection_options(job.read_options)
    author_names: list[str] = []
    first_error = ""
    for document in read_documents(job.paths, job.read_options) if unmatched_options else ():
        try:
            if isinstance(document, RejectedFile):
                raise UserError(document.reason)
            _read_until_matched(document, unmatched_options)
            author_names += (names[0] for names in document.author_names.values() if names)
            if not (unmatched_options := unmatched_options - document.matched_options):
                return
        except UserError as error:
            first_error = first_error or f"{document.name}: {error}"
            if isinstance(document, Document):
                unmatched_options -= document.matched_options
    if unmatched_options:
        raise UserError(first_error or format_unmatched_options(unmatched_options, job.read_options, author_names))


def get_selection_options(options: ReadOptions) -> set[tuple[str, str]]:
    """Return the options that must match something, in the form of `Document.matched_options`."""
    values = {"chat": options.chat_names, "author": options.author_names, "map": options.author_map}
    return {(option_name, value) for option_name in values for value in values[option_name]}


def format_unmatched_options(
    unmatched_options: Iterable[tuple[str, str]], options: ReadOptions, author_names: Collection[str] = ()
) -> str:
    """Return the error message for the first of `unmatched_options`."""
    option_name, value = min(unmatched_options, key=lambda option: (option[0] != "chat", option))
    if option_name == "chat":
        advice = f"Leave out {options.format_option('chat', 'NAME')} to list the chats of an export that has several."
        return f"The files have no chat named {format_names([value])}. {advice}"
    qualifier = " without a Discord id" if option_name == "map" else ""
    known_authors = f" The authors are: {format_names(author_names)}." if author_names else ""
    return f"The files have no author{qualifier} named {format_names([value])}.{known_authors}"


def _read_until_matched(document: Document, expected_options: set[tuple[str, str]]) -> None:
    for _ in document.messages:
        if expected_options <= document.matched_options:
            return
