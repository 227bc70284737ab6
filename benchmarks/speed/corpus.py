"""The benchmark's corpus, and the files and databases that are made from it."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from benchmarks.speed.processes import ProcessResult, build_mimic_command, run_process
from models.errors import UserError
from models.message import Message, timestamp_to_snowflake
from models.readers.document import RejectedFile
from models.readers.inputs import read_documents

CHANNEL_ID = 500_000_000_000_000_000
MIN_MESSAGE_COUNT = 1_000
_MAX_CHANNEL_COUNT = 2_000
_MIN_MESSAGES_PER_CHANNEL = 100
_FIRST_AUTHOR_ID = 400_000_000_000_000_000
_SYNTHETIC_AUTHOR_COUNT = 20
_FIRST_TIMESTAMP = 1_600_000_000
_TOPIC_SAMPLE_SIZE = 50_000
_MIN_TOPIC_MESSAGE_WORDS = 5
_IMPORT_RUN_COUNT = 3


class Shape(NamedTuple):
    """The first `message_count` messages, assigned round-robin to `channel_count` channels from `CHANNEL_ID` up."""

    message_count: int
    channel_count: int = 1


@dataclass(frozen=True)
class Corpus:
    """Every message has an id, an author and a timestamp, as on Discord."""

    messages: list[Message]
    directory: Path
    _import_results: dict[Shape, list[ProcessResult]] = field(default_factory=dict)

    @classmethod
    def read_files(cls, files: Sequence[str], directory: Path, limit: int | None) -> Self:
        messages: list[Message] = []
        author_ids: dict[int, int] = {}
        for index, message in enumerate(islice(_read_messages(files), limit)):
            timestamp = _FIRST_TIMESTAMP + index
            author_key = message.author_id or index % _SYNTHETIC_AUTHOR_COUNT
            author_id = author_ids.setdefault(author_key, _FIRST_AUTHOR_ID + len(author_ids))
            messages.append(Message(message.text, timestamp_to_snowflake(timestamp), author_id, timestamp=timestamp))
        if len(messages) < MIN_MESSAGE_COUNT:
            raise UserError(f"The corpus has {len(messages):,} messages; the minimum is {MIN_MESSAGE_COUNT:,}.")
        return cls(messages, directory)

    @property
    def message_count(self) -> int:
        return len(self.messages)

    @property
    def single_channel_shape(self) -> Shape:
        return Shape(self.message_count)

    @property
    def many_channel_shape(self) -> Shape:
        return Shape(self.message_count, min(_MAX_CHANNEL_COUNT, self.message_count // _MIN_MESSAGES_PER_CHANNEL))

    def get_channel_messages(self, shape: Shape, channel_index: int = 0) -> list[Message]:
        return self.messages[channel_index : shape.message_count : shape.channel_count]

    def write_jsonl(self, message_count: int, channel_count: int = 1) -> Path:
        """Return a JSON Lines file of that shape. Its records name their channel only if there are several."""
        path = self.directory / f"{message_count}-{channel_count}.jsonl"
        if not path.exists():
            with path.open("wb") as file:
                for index, message in enumerate(self.messages[:message_count]):
                    record: dict[str, object] = {
                        "id": str(message.message_id),
                        "author": str(message.author_id),
                        "time": datetime.fromtimestamp(message.timestamp or 0, UTC),
                        "text": message.text,
                    }
                    if channel_count > 1:
                        record["channel"] = CHANNEL_ID + index % channel_count
                    file.write(msgspec.json.encode(record) + b"\n")
        return path

    def measure_import(self, shape: Shape, run_count: int = _IMPORT_RUN_COUNT) -> ProcessResult:
        """Return the median of at least `run_count` imports into a new database. Earlier runs are reused."""
        results = self._import_results.setdefault(shape, [])
        database_path = self._get_database_path(shape)
        options = ("--channel", CHANNEL_ID) if shape.channel_count == 1 else ()
        while len(results) < run_count:
            for path in self.directory.glob(f"{database_path.name}*"):
                path.unlink()
            command = build_mimic_command(database_path, "import", self.write_jsonl(*shape), *options)
            results.append(run_process(command, measure_memory=True))
        return sorted(results)[len(results) // 2]

    def copy_database(self, shape: Shape) -> Path:
        """Return a fresh copy of the imported database. It replaces the previous copy of that shape."""
        self.measure_import(shape, run_count=1)
        source_path = self._get_database_path(shape)
        copy_directory = self.directory / source_path.stem
        shutil.rmtree(copy_directory, ignore_errors=True)
        copy_directory.mkdir()
        return source_path.copy_into(copy_directory)

    def _get_database_path(self, shape: Shape) -> Path:
        return self.directory / f"{shape.message_count}-{shape.channel_count}.db"


def rank_author_ids(messages: Sequence[Message]) -> list[int]:
    """Return the author ids by descending message count."""
    return [author_id for author_id, _ in Counter(message.author_id or 0 for message in messages).most_common()]


def select_topics(messages: Sequence[Message]) -> dict[str, str]:
    """Return a `rare` word of `messages`, and their most frequent word (`common`), `phrase` and `opening` word."""
    sentences = [
        words
        for message in messages[:_TOPIC_SAMPLE_SIZE]
        if len(words := message.text.split()) >= _MIN_TOPIC_MESSAGE_WORDS
    ]
    word_counts = Counter(word for words in sentences for word in words if word.isalpha())
    phrase_counts = Counter(" ".join(words[1:3]) for words in sentences if "".join(words[1:3]).isalpha())
    opening_counts = Counter(words[0] for words in sentences if words[0].isalpha())
    return {
        "rare": word_counts.most_common()[-1][0],
        "common": word_counts.most_common(1)[0][0],
        "phrase": phrase_counts.most_common(1)[0][0],
        "opening": opening_counts.most_common(1)[0][0],
    }


def _read_messages(files: Sequence[str]) -> Iterator[Message]:
    for document in read_documents(files):
        if isinstance(document, RejectedFile):
            raise UserError(f"{document.name}: {document.reason}")
        yield from document.messages
