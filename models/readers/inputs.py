"""Open the inputs that a user names: files, directories, archives, standard input and files in memory."""

import io
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

from models.errors import UserError
from models.readers import archives
from models.readers.decoding import READ_ERRORS, check_encoding
from models.readers.detection import open_document, open_export
from models.readers.directories import list_importable_files
from models.readers.document import Document, RejectedFile
from models.readers.format_spec import InputFile
from models.readers.options import ReadOptions
from models.readers.registry import FORMATS, get_format
from models.readers.unsupported import reject_unsupported_export

STDIN_PATH = "-"


class InMemoryFile(NamedTuple):
    """An input that must not be written to disk, such as an upload."""

    name: str
    data: bytes


type InputSource = str | InMemoryFile
type ReadResult = Document | RejectedFile


def read_documents(
    sources: Sequence[InputSource],
    options: ReadOptions | None = None,
    *,
    on_progress: Callable[[int], None] = lambda consumed_bytes: None,
) -> Iterator[ReadResult]:
    """Yield a result for each file. Requesting the next result closes the previous document."""
    options = options or ReadOptions()
    if options.format_name is not None:
        get_format(options.format_name)
    if options.encoding is not None:
        check_encoding(options.encoding)
    reader = _InputReader(options, on_progress)
    for source in sources:
        yield from reader.read_source(source)


def get_total_size(sources: Sequence[InputSource]) -> int | None:
    """Return the final value that `on_progress` receives, or None if a source is a pipe."""
    total_bytes = 0
    for source in sources:
        if isinstance(source, InMemoryFile):
            total_bytes += len(source.data)
            continue
        with suppress(OSError):
            path = Path(source)
            if source == STDIN_PATH or (path.exists() and not path.is_file() and not path.is_dir()):
                return None
            files = list_importable_files(path) if source and path.is_dir() else [path]
            total_bytes += sum(file.stat().st_size for file in files if file.is_file())
    return total_bytes


def _decode_file_name(name: str) -> str:
    """Replace the lone surrogates that stand for bytes outside the file system's encoding."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def _get_source_name(source: InputSource) -> str:
    if isinstance(source, InMemoryFile):
        return source.name
    return "standard input" if source == STDIN_PATH else _decode_file_name(Path(source).name or source)


def _open_source(source: InputSource) -> AbstractContextManager[io.BufferedIOBase]:
    if isinstance(source, InMemoryFile):
        return io.BufferedReader(io.BytesIO(source.data))
    if source == STDIN_PATH:
        stdin = cast(io.BufferedIOBase, sys.stdin.buffer)
        return nullcontext(stdin if hasattr(stdin, "peek") else io.BufferedReader(stdin))
    return Path(source).open("rb")


def _make_rejection(name: str, error: Exception) -> RejectedFile:
    if isinstance(error, UserError):
        return RejectedFile(name, str(error))
    if isinstance(error, FileNotFoundError):
        return RejectedFile(name, "There is no such file. Check the path.")
    cause = getattr(error, "strerror", None) or error
    return RejectedFile(name, f"It cannot be read ({cause}). Check the file and its permissions.")


class _ObservedStream(io.BufferedIOBase):
    """Calls `on_read` with the size of each `read1`."""

    def __init__(self, stream: io.BufferedIOBase, on_read: Callable[[int], None]) -> None:
        self._stream = stream
        self._on_read = on_read

    def read1(self, size: int = -1, /) -> bytes:
        chunk = self._stream.read1(size)
        self._on_read(len(chunk))
        return chunk


class _InputReader:
    """One pass over the inputs, which tracks the bytes consumed."""

    def __init__(self, options: ReadOptions, on_progress: Callable[[int], None]) -> None:
        self._options = options
        self._on_progress = on_progress
        self._consumed_bytes = 0

    def read_source(self, source: InputSource) -> Iterator[ReadResult]:
        name, start_offset = _get_source_name(source), self._consumed_bytes
        try:
            if isinstance(source, str) and source not in ("", STDIN_PATH) and Path(source).is_dir():
                yield from self._read_directory(Path(source))
            else:
                with _open_source(source) as stream:
                    yield from self._read_stream(name, stream)
        except (UserError, OSError) as error:
            yield _make_rejection(name, error)
        self._advance_to(start_offset + (get_total_size([source]) or 0))

    def _read_stream(self, name: str, stream: io.BufferedIOBase) -> Iterator[ReadResult]:
        if not archives.is_archive(stream):
            yield open_document(name, _ObservedStream(stream, self._advance_by), self._options)
            return
        archive, start_offset = archives.make_seekable(stream), self._consumed_bytes

        def report_position(_: int) -> None:
            self._advance_to(start_offset + archive.tell())

        if decompressed_stream := archives.open_compressed_file(archive):
            with decompressed_stream:
                yield self._open_archive_entry(name, decompressed_stream, report_position)
            return
        files = archives.list_zip_entries(name, archive)
        for file in (yield from self._read_exports(files, report_position, archive_name=name)):
            try:
                with file.open_stream() as entry_stream:
                    yield self._open_archive_entry(file.path.name, entry_stream, report_position)
            except (UserError, *READ_ERRORS) as error:
                yield _make_rejection(file.path.name, error)

    def _open_archive_entry(self, name: str, stream: io.BufferedIOBase, on_read: Callable[[int], None]) -> ReadResult:
        try:
            if archives.is_archive(stream):
                raise UserError("It is an archive inside an archive. Unpack the outer one and import the files.")
            return open_document(name, _ObservedStream(stream, on_read), self._options)
        except (UserError, *READ_ERRORS) as error:
            return _make_rejection(name, error)

    def _read_directory(self, directory: Path) -> Iterator[ReadResult]:
        root = PurePosixPath(directory.resolve().name)
        paths = {
            InputFile(
                PurePosixPath(_decode_file_name(f"{root / path.relative_to(directory).as_posix()}")),
                partial(_open_source, str(path)),
            ): path
            for path in list_importable_files(directory)
        }
        for file in (yield from self._read_exports(list(paths), self._advance_by)):
            yield from self.read_source(str(paths[file].absolute()))

    def _read_exports(
        self, files: list[InputFile], on_read: Callable[[int], None], archive_name: str = ""
    ) -> Generator[ReadResult, None, list[InputFile]]:
        """Yield a result for each multi-file export among `files`, and return the other files."""
        reject_unsupported_export(files)
        for spec in FORMATS:
            if not spec.find_export or (self._options.format_name or spec.name).lower() != spec.name:
                continue
            while export := spec.find_export(files):
                export_files = set(export.files)
                files = [file for file in files if file not in export_files]
                document = Document(archive_name or export.name, self._options, spec.name)
                try:
                    selected_files = export.select_files(document)
                except UserError as error:
                    yield _make_rejection(document.name, error)
                    continue
                observed_files = [
                    InputFile(file.path, partial(_open_observed, file, on_read)) for file in selected_files
                ]
                yield open_export(spec, observed_files, document)
        return files

    def _advance_by(self, byte_count: int) -> None:
        self._advance_to(self._consumed_bytes + byte_count)

    def _advance_to(self, consumed_bytes: int) -> None:
        if consumed_bytes > self._consumed_bytes:
            self._consumed_bytes = consumed_bytes
            self._on_progress(consumed_bytes)


@contextmanager
def _open_observed(file: InputFile, on_read: Callable[[int], None]) -> Iterator[io.BufferedIOBase]:
    with file.open_stream() as stream:
        yield _ObservedStream(stream, on_read)
