"""The parameters of an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from models.markov.ngram_counts import MAX_SEGMENT_MESSAGES
from models.markov.preprocessing import MessagePreprocessor
from models.readers.options import ReadOptions
lazy from models.readers.inputs import InputSource


@dataclass(frozen=True)
class ImportJob:
    """What to import, and where. Without `channel_id` and `style`, each message goes to the channel that it names."""

    paths: Sequence[InputSource]
    channel_id: int | None = None
    style: str | None = None
    guild_id: int = 0
    read_options: ReadOptions = field(default_factory=ReadOptions)
    preprocessor: MessagePreprocessor = field(default_factory=MessagePreprocessor)
    # The maximum number of messages in one transaction.
    batch_size: int = MAX_SEGMENT_MESSAGES
    # Thread id -> parent channel id. The name of a CSV or TXT export does not show that its id is a thread's.
    thread_parent_ids: Mapping[int, int] = frozendict()

    # The remaining fields restrict an upload.
    # The only channels and threads whose exports may be learned. None permits all.
    permitted_channel_ids: frozenset[int] | None = None
    # If True, chat that names no channel raises UnknownOriginError before anything is learned.
    requires_origin: bool = False
    max_messages: int | None = None

    @property
    def is_upload(self) -> bool:
        return self.permitted_channel_ids is not None
