"""The part of an import that needs no database: read files, and pack their messages into batches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import starmap
from typing import NamedTuple, cast, get_args

import numpy as np

from models.errors import UserError
from models.markov.batch import Batch
from models.markov.grouped_batches import GroupedBatchBuilder
from models.markov.preprocessing import get_identity_tokens
from models.markov.voice import TextKind
from models.message import is_private_author_id, make_synthetic_id
from models.operations.importing import validation
from models.operations.importing.deduplication import SyntheticIdDeduplicator
from models.operations.importing.job import ImportJob
from models.operations.importing.report import ImportReport
from models.readers.document import BOT_MESSAGE, Document, FileMessage, RejectedFile
from models.readers.inputs import get_total_size, read_documents
from models.readers.registry import get_format
from models.storage.sources import IngestionTarget
from models.text.tokens import unpack_tokens

_TEXT_KINDS = get_args(TextKind)
_NOT_PERMITTED = "from a channel that may not be used here"
_NO_CHANNEL = "no channel named"
# Writing a batch has a fixed cost, equal to that of about this many messages.
_BATCH_OVERHEAD_MESSAGES = 50
# Messages are preprocessed in chunks of about this many characters, which fit in the CPU's cache.
_CHUNK_LENGTH = 100_000
_MESSAGE_OVERHEAD_LENGTH = 40


class PreparedBatches(NamedTuple):
    """The content of one transaction. It belongs to the file whose `ImportReport` is yielded next."""

    file_name: str
    is_discord_export: bool
    batches: list[tuple[IngestionTarget, Batch]]
    # Private author ids that are now mapped to members. Stored messages under these ids must be replaced.
    mapped_author_ids: tuple[int, ...]
    consumed_bytes: int


def prepare_batches(job: ImportJob) -> Iterator[PreparedBatches | ImportReport]:
    """Yield the batches of each file, then its report."""
    job = replace(job, read_options=replace(job.read_options, bot_id=job.preprocessor.bot_id))
    unmatched_options = validation.get_selection_options(job.read_options)
    # A pipe can be read only once, so its options are checked at the end.
    if unmatched_options and get_total_size(job.paths) is not None:
        validation.check_selection(job)
    if job.requires_origin:
        validation.check_origins(job)
    consumed_bytes = 0

    def set_consumed_bytes(byte_count: int) -> None:
        nonlocal consumed_bytes
        consumed_bytes = byte_count

    def get_consumed_bytes() -> int:
        return consumed_bytes

    for document in read_documents(job.paths, job.read_options, on_progress=set_consumed_bytes):
        if isinstance(document, RejectedFile):
            yield ImportReport(document.name, error=document.reason)
        else:
            yield from _DocumentBatcher(job, document, get_consumed_bytes).prepare_batches()
            unmatched_options -= document.matched_options
    if unmatched_options and get_total_size(job.paths) is None:
        yield ImportReport("options", error=validation.format_unmatched_options(unmatched_options, job.read_options))


class _DocumentBatcher:
    def __init__(self, job: ImportJob, document: Document, get_consumed_bytes: Callable[[], int]) -> None:
        self._job = job
        self._document = document
        self._get_consumed_bytes = get_consumed_bytes
        self._kind, self._identity_kind = _get_text_kinds(job, document)
        self._report = ImportReport(document.name, document.format_name)
        self._targets: list[IngestionTarget] = []
        self._target_indices: dict[IngestionTarget, int] = {}
        self._target_indices_by_channel: dict[int | None, int | str] = {}
        self._author_counts = Counter[int]()
        self._deduplicators = defaultdict[int | None, SyntheticIdDeduplicator](SyntheticIdDeduplicator)

    def prepare_batches(self) -> Iterator[PreparedBatches | ImportReport]:
        batches: list[tuple[IngestionTarget, Batch]] = []
        cost = 0
        for target, batch in self._build_batches():
            if batches and cost + len(batch) > self._job.batch_size:
                yield self._wrap_batches(batches)
                batches, cost = [], 0
            batches.append((target, batch))
            cost += len(batch) + _BATCH_OVERHEAD_MESSAGES
            # A large batch does not wait for the next, which may not be read yet.
            if len(batch) > self._job.batch_size // 2:
                yield self._wrap_batches(batches)
                batches, cost = [], 0
        if batches:
            yield self._wrap_batches(batches)
        yield self._complete_report()

    def _wrap_batches(self, batches: list[tuple[IngestionTarget, Batch]]) -> PreparedBatches:
        document = self._document
        is_export = get_format(document.format_name).is_discord_export
        mapped_author_ids = tuple(document.mapped_author_ids)
        return PreparedBatches(document.name, is_export, batches, mapped_author_ids, self._get_consumed_bytes())

    def _build_batches(self) -> Iterator[tuple[IngestionTarget, Batch]]:
        """Yield batches up to the end of the document or its first error, which goes to the report."""
        # The group key is an index into `self._targets`, which is faster to hash than a target.
        builder = GroupedBatchBuilder[int](self._job.batch_size)
        try:
            self._check_origin()
            for chunk in _split_chunks(self._document.messages):
                yield from starmap(self._finish_batch, builder.add_messages(*self._preprocess_chunk(chunk)))
        except UserError as error:
            self._report.error = str(error)
        yield from starmap(self._finish_batch, builder.build_batches())

    def _preprocess_chunk(self, chunk: list[FileMessage]) -> tuple[list[int], list[FileMessage], list[str]]:
        """Return the messages to learn, with their target indices and their packed tokens. Count the others."""
        job, bot_id, skipped_counts = self._job, self._job.preprocessor.bot_id, self._report.counts.skipped_counts
        indices_by_channel, thread_ids = self._target_indices_by_channel, job.thread_parent_ids
        results, skip_reasons = job.preprocessor.preprocess_texts_packed([item.text for item in chunk], self._kind)
        target_indices, messages, packed_tokens = [], [], []
        for index, message in enumerate(chunk):
            if (target_index := indices_by_channel.get(message.channel_id)) is None:
                target_index = indices_by_channel[message.channel_id] = self._register_target(message.channel_id)
            if isinstance(target_index, str):
                skipped_counts[target_index] += 1
            elif message.author_id == bot_id:
                skipped_counts[BOT_MESSAGE] += 1
            elif index in skip_reasons:
                skipped_counts[skip_reasons[index].value] += 1
            else:
                if not message.message_id:
                    message.message_id = self._make_message_id(message, unpack_tokens(results[index]))
                if message.channel_id in thread_ids:
                    message.thread_id = message.channel_id
                target_indices.append(target_index)
                messages.append(message)
                packed_tokens.append(results[index])
        return target_indices, messages, packed_tokens

    def _register_target(self, channel_id: int | None) -> int | str:
        """Return the index of the target of `channel_id`, or the reason for skipping its messages."""
        if isinstance(target := self._get_target(channel_id), str):
            return target
        if target not in self._target_indices:
            self._target_indices[target] = len(self._targets)
            self._targets.append(target)
        return self._target_indices[target]

    def _check_origin(self) -> None:
        job, document = self._job, self._document
        if job.permitted_channel_ids is None:
            return
        if document.channel_id:
            is_permitted = document.channel_id in job.permitted_channel_ids
        else:
            is_permitted = not document.is_private and document.guild_id in (None, job.guild_id)
        if not is_permitted:
            raise UserError("It is an export of a channel that may not be used here. Upload it in that channel.")

    def _get_target(self, channel_id: int | None) -> IngestionTarget | str:
        """Return where the messages of `channel_id` are stored, or the reason for skipping them."""
        job, document = self._job, self._document
        if channel_id and job.permitted_channel_ids is not None and channel_id not in job.permitted_channel_ids:
            return _NOT_PERMITTED
        channel_id = job.thread_parent_ids.get(channel_id or 0, channel_id)
        if job.style:
            return IngestionTarget(
                None,
                job.style,
                job.guild_id,
                self._kind,
                origin_guild_id=job.guild_id if job.is_upload and channel_id else document.guild_id or 0,
                origin_channel_id=channel_id or document.private_channel_id or 0,
            )
        if not (target_id := job.channel_id or channel_id):
            return _NO_CHANNEL
        return IngestionTarget(target_id, None, job.guild_id, self._kind, origin_channel_id=channel_id or 0)

    def _make_message_id(self, message: FileMessage, tokens: list[str]) -> int:
        """Return the synthetic id that release 0.1.0 computed for `message`, however it is read and cleaned now."""
        author_id, timestamp, text = message.identity or (message.author_id, message.timestamp, message.text)
        is_same_input = self._identity_kind == self._kind and text == message.text
        identity_tokens = get_identity_tokens(text, self._identity_kind, tokens if is_same_input else None)
        return make_synthetic_id(author_id, timestamp, " ".join(identity_tokens))

    def _finish_batch(self, target_index: int, batch: Batch) -> tuple[IngestionTarget, Batch]:
        target = self._targets[target_index]
        self._deduplicators[target.channel_id].make_ids_unique(batch.metadata["message_id"])
        self._report.targets.add(target)
        author_ids, counts = np.unique(batch.metadata["author_id"], return_counts=True)
        self._author_counts.update(dict(zip(author_ids.tolist(), counts.tolist(), strict=True)))
        return target, batch

    def _complete_report(self) -> ImportReport:
        document, report = self._document, self._report
        if not report.targets and report.counts.skipped_counts[_NO_CHANNEL]:
            return ImportReport(document.name, error="It names no channel. Add --channel ID or --style NAME.")
        if not report.targets and report.error:
            return ImportReport(document.name, error=report.error)
        report.counts.skipped_counts += document.skipped_counts
        report.problems, report.encoding = document.problems, document.encoding
        report.is_truncated = document.is_truncated
        if not report.targets and not report.has_records:
            report.error = f"It holds nothing to learn. {' '.join(document.problems[:1])}".strip()
        for author_id, count in self._author_counts.items():
            if author_id:
                report.author_counts[author_id, document.get_author_name(author_id) or ""] = count
        if self._kind == "chat" and report.targets:
            report.opt_out_notice = self._get_opt_out_notice()
        return report

    def _get_opt_out_notice(self) -> str:
        if not any(self._author_counts):
            return "The messages name no authors, so opt-outs cannot be honoured for them."
        if not any(map(is_private_author_id, self._author_counts)):
            return ""
        notice = "Opt-outs apply only to authors with a Discord id."
        return notice if self._job.is_upload else f'{notice} Tie a name to a member with --map "NAME=ID".'


def _split_chunks(messages: Iterator[FileMessage]) -> Iterator[list[FileMessage]]:
    """Yield lists of about `_CHUNK_LENGTH` characters. The messages that precede a read error are yielded too."""
    chunk: list[FileMessage] = []
    length = 0
    try:
        for message in messages:
            chunk.append(message)
            if (length := length + len(message.text) + _MESSAGE_OVERHEAD_LENGTH) > _CHUNK_LENGTH:
                yield chunk
                chunk, length = [], 0
    except UserError:
        yield chunk
        raise
    yield chunk


def _get_text_kinds(job: ImportJob, document: Document) -> tuple[TextKind, TextKind]:
    """Return the kind as which the text is learned, and the kind from which its synthetic ids are computed."""
    if not job.style:
        return "chat", "chat"
    if document.declared_kind in _TEXT_KINDS:
        return cast(TextKind, document.declared_kind), cast(TextKind, document.declared_kind)
    kind = cast(TextKind, get_format(document.format_name).kind)
    # Release 0.1.0 stored chat in a style as lines.
    return kind, "lines" if kind == "chat" else kind
