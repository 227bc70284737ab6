"""File operations that leave either the old file or the new one after a crash."""

import glob
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from models.errors import StorageError


@contextmanager
def stage_file(destination: Path) -> Iterator[Path]:
    """Yield an empty private file beside `destination`. If the block succeeds, it atomically becomes `destination`."""
    destination = destination.resolve()
    staged_path = destination.with_name(f".{destination.name}.{os.urandom(8).hex()}.partial")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        delete_staged_files(destination)
        staged_path.touch(0o600, exist_ok=False)
        yield staged_path
        with staged_path.open("rb+") as file:
            os.fsync(file.fileno())
        if sys.platform != "win32":
            # Under sudo, keep the file accessible to the service's user.
            with suppress(OSError):
                os.chown(staged_path, destination.stat().st_uid, destination.stat().st_gid)
        staged_path.replace(destination)
        sync_directory(destination.parent)
    except OSError as error:
        raise StorageError(f"Cannot write {destination}: {error.strerror}.") from None
    finally:
        delete_matching_files(destination.parent, f"{glob.escape(staged_path.name)}*")


def delete_staged_files(destination: Path) -> None:
    """Delete what an interrupted `stage_file` left for `destination`, including SQLite's side files."""
    destination = destination.resolve()
    delete_matching_files(destination.parent, f".{glob.escape(destination.name)}.{'?' * 16}.partial*")


def delete_matching_files(directory: Path, pattern: str) -> None:
    for path in directory.glob(pattern):
        with suppress(OSError):
            path.unlink()


def delete_side_files(database_path: Path) -> None:
    """Delete SQLite's WAL, shared memory and journal, which would corrupt another database of the same name."""
    for suffix in ("-wal", "-shm", "-journal"):
        Path(f"{database_path.resolve()}{suffix}").unlink(missing_ok=True)


def has_content(path: Path) -> bool:
    """Return whether `path` exists and is not an empty file, which is what an interrupted creation leaves."""
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk. Windows cannot open a directory."""
    if sys.platform != "win32":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
