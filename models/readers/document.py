"""The result of opening a file: a stream of messages with its statistics, or the reason for rejecting the file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from models.message import Message
from models.readers.names import make_private_author_id
from models.readers.options import ReadOptions

MAX_PROBLEM_CAUSES = 5
MAX_PROBLEM_LOCATIONS = 5

# Keys of `Document.skipped_counts`, as the import report shows them.
UNREADABLE_RECORD = "unreadable record"
SYSTEM_MESSAGE = "system message"
BOT_MESSAGE = "from a bot"
FORWARDED_MESSAGE = "forwarded"
WITHOUT_TEXT = "without text"


class TruncatedInputError(Exception):
    """The remainder of a file is missing or damaged. The message gives the location."""


class Identity(NamedTuple):
    """The values from which a message's synthetic id is computed."""

    author_id: int | None
    timestamp: int | None
    text: str


class FileMessage(Message, gc=False):
    """A message read from a file. `message_id` is a Discord id, a synthetic (negative) id or None."""

    identity: Identity | None = None

    def freeze_identity(self) -> Identity:
        """Record the current author, timestamp and text as the input of the synthetic id, unless already recorded.

        Stored ids and tombstones hash these values as release 0.1.0 read them. Call this before every change to them
        that 0.1.0 did not make; otherwise a repeated import duplicates stored messages and restores erased ones.
        """
        if self.identity is None:
            self.identity = Identity(self.author_id, self.timestamp, self.text)
        return self.identity


@dataclass
class _Problem:
    locations: list[str] = field(default_factory=list)
    location_count: int = 0


@dataclass
class Document:
    """One file, or one export that consists of several files.

    The format, kind and origin are set when the document is opened. The other fields are filled while `messages` is
    consumed.
    """

    name: str
    options: ReadOptions
    format_name: str = ""
    messages: Iterator[FileMessage] = field(default_factory=lambda: iter(()))
    # The text kind that the file itself determines, which overrides that of its format.
    declared_kind: str = ""

    # The origin on Discord. A private thread or a direct message has `private_channel_id` and no `channel_id`.
    guild_id: int | None = None
    channel_id: int | None = None
    private_channel_id: int | None = None
    is_private: bool = False

    encoding: str = "ASCII"
    # For a UTF-8 file with invalid bytes: the encoding that the detector reported.
    misdetected_encoding: str | None = None
    is_truncated: bool = False
    skipped_counts: Counter[str] = field(default_factory=Counter)
    # Author id -> display name, then other names.
    author_names: dict[int, tuple[str, ...]] = field(default_factory=dict)
    # Private author id -> Discord user id, for the entries of `options.author_map` that matched.
    mapped_author_ids: dict[int, int] = field(default_factory=dict)
    # The values of the chat and author options that matched, as (option name, value).
    matched_options: set[tuple[str, str]] = field(default_factory=set)
    _problems: dict[str, _Problem] = field(default_factory=dict)
    _private_author_ids: dict[str, int] = field(default_factory=dict)

    @property
    def problems(self) -> list[str]:
        """One line per cause, with its first locations."""
        lines = []
        for cause, problem in self._problems.items():
            omitted_count = problem.location_count - len(problem.locations)
            locations = ", ".join(problem.locations) + (f" and {omitted_count:,} more" if omitted_count else "")
            lines.append(f"{locations}: {cause}" if locations else cause)
        return lines

    def add_problem(self, cause: str, location: str = "") -> None:
        """Record an occurrence of `cause`. Causes beyond the first `MAX_PROBLEM_CAUSES` are dropped."""
        if cause in self._problems or len(self._problems) < MAX_PROBLEM_CAUSES:
            problem = self._problems.setdefault(cause, _Problem())
            problem.location_count += bool(location)
            if location and len(problem.locations) < MAX_PROBLEM_LOCATIONS:
                problem.locations.append(location)

    def reject_record(self, location: str, cause: object) -> None:
        """Count a record that cannot be parsed."""
        self.skipped_counts[UNREADABLE_RECORD] += 1
        self.add_problem(str(cause), location)

    def mark_truncated(self, cause: str) -> None:
        """Record that the input ends early. This cause is reported even above `MAX_PROBLEM_CAUSES`."""
        self.is_truncated = True
        self._problems.setdefault(cause, _Problem())

    def register_author(self, author_key: str, *names: str) -> int:
        """Return the private id of an author without a Discord id.

        `author_key` is the account id in the source application, or else the author's name. `names` are the display
        name and other names, if they differ from `author_key`.
        """
        if (author_id := self._private_author_ids.get(author_key)) is None:
            author_id = self._private_author_ids[author_key] = make_private_author_id(author_key)
            self.author_names.setdefault(author_id, (*filter(None, names), author_key.strip()))
        return author_id

    def get_author_name(self, author_id: int | None) -> str | None:
        """Return the display name of the author of a message that has been read, if the file gives one."""
        names = self.author_names.get(author_id or 0)
        return names[0] if names else None


@dataclass(frozen=True)
class RejectedFile:
    """A file or archive from which nothing is read. `reason` gives the cause and the fix, without the name."""

    name: str
    reason: str
