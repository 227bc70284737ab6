"""Open gzip, Zstandard and zip files. The unpacked size is checked before any content is read."""

import gzip
import io
import zipfile
from collections.abc import Callable
from compression import zstd
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import IO, cast

from models.errors import UserError
from models.readers.decoding import BLOCK_SIZE, READ_ERRORS
from models.readers.directories import is_importable_path
from models.readers.format_spec import InputFile
from models.readers.limits import MAX_PIPED_ARCHIVE_BYTES, check_unpacked_size

_SIGNATURE_LENGTH = 4
_GZIP_SIGNATURE = b"\x1f\x8b"
_ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ERRORS = (*READ_ERRORS, NotImplementedError, ValueError)
_ZIP_ENCRYPTED_FLAG = 1
_OFFICE_ENTRY_NAMES = frozenset({"[Content_Types].xml", "mimetype"})


def is_archive(stream: io.BufferedIOBase) -> bool:
    """Return whether `stream` starts with the signature of a supported archive, without consuming it."""
    signature = cast(io.BufferedReader, stream).peek(_SIGNATURE_LENGTH)
    return signature.startswith((_GZIP_SIGNATURE, _ZSTD_SIGNATURE, *_ZIP_SIGNATURES))


def make_seekable(stream: io.BufferedIOBase) -> IO[bytes]:
    """Return `stream`, or for a pipe a copy in memory. A temporary file would leave plain text on the disk."""
    if stream.seekable():
        return cast(IO[bytes], stream)
    copy = io.BytesIO()
    while block := stream.read(BLOCK_SIZE):
        if copy.write(block) and copy.tell() > MAX_PIPED_ARCHIVE_BYTES:
            raise UserError(f"An archive from a pipe is limited to {MAX_PIPED_ARCHIVE_BYTES >> 30} GB. Give its path.")
    copy.seek(0)
    return copy


def open_compressed_file(file: IO[bytes]) -> io.BufferedIOBase | None:
    """Return the decompressed stream of a gzip or Zstandard file, or None for a zip archive."""
    signature = file.read(_SIGNATURE_LENGTH)
    if signature.startswith(_ZIP_SIGNATURES):
        return None
    open_stream: Callable[[], io.BufferedIOBase] = partial(zstd.ZstdFile, file)
    if signature.startswith(_GZIP_SIGNATURE):
        open_stream = partial(gzip.GzipFile, fileobj=file, mode="rb")
    # The declared size can be false, so decompress once to measure. The second pass reports any damage.
    file.seek(0)
    unpacked_bytes = 0
    with suppress(*READ_ERRORS), open_stream() as stream:
        while block := stream.read(BLOCK_SIZE):
            unpacked_bytes += len(block)
            check_unpacked_size(unpacked_bytes, file.tell())
    file.seek(0)
    return open_stream()


def list_zip_entries(archive_name: str, file: IO[bytes]) -> list[InputFile]:
    """Return the importable files of a zip archive."""
    archive_bytes = file.seek(0, io.SEEK_END)
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_ERRORS:
        raise UserError("The zip file is cut off or damaged. Copy or download it again.") from None
    if _OFFICE_ENTRY_NAMES.intersection(archive.namelist()):
        raise UserError("It is an office document or an e-book. Save it as plain text or CSV.")
    entry_names = {entry: entry.filename.replace("\\", "/").lstrip("/") for entry in archive.infolist()}
    paths = {entry: PurePosixPath(name) for entry, name in entry_names.items() if name and not name.endswith("/")}
    entries = [entry for entry, path in paths.items() if path.name and is_importable_path(path)]
    # zipfile never returns more than the declared size of an entry.
    packed_bytes = min(archive_bytes, sum(entry.compress_size for entry in entries))
    check_unpacked_size(sum(entry.file_size for entry in entries), packed_bytes)
    return [InputFile(archive_name / paths[entry], partial(_open_zip_entry, archive, entry)) for entry in entries]


def _open_zip_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> io.BufferedIOBase:
    if entry.flag_bits & _ZIP_ENCRYPTED_FLAG:
        raise UserError("It has a password. Unpack it and import the files.")
    # zipfile decompresses the other methods without a bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UserError("It is compressed by a method other than Deflate. Unpack it and import the files.")
    try:
        return cast(io.BufferedIOBase, archive.open(entry))
    except _ZIP_ERRORS:
        raise UserError("It is damaged in the zip file. Copy or download that again.") from None
