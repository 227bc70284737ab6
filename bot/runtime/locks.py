"""File locks that allow one bot process for each shard of a database. The system releases them when a process ends."""

import errno
import glob
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

lazy from filelock import FileLock, Timeout

from models.errors import TransientStorageError, UserError

# The delay between the transactions of a long terminal command, in which a running bot can take the write lock.
CONCURRENT_WRITE_DELAY_SECONDS = 0.03
# Longer than another process holds a lock only to test it.
_LOCK_TIMEOUT_SECONDS = 0.5
_EXCLUSIVE_LOCK_NAME = "exclusive"


@contextmanager
def acquire_instance_locks(database_path: Path, shard_ids: Sequence[int] | None) -> Iterator[None]:
    """Hold the lock of each shard in `shard_ids`, or of shard 0 for a bot that runs all shards."""
    message = f"Another Mimic is running on {database_path}. Stop it first, or give this one its own database."
    with ExitStack() as stack:
        with _acquire_exclusive_lock(database_path):
            for shard_id in shard_ids or [0]:
                stack.enter_context(_acquire_lock(database_path, str(shard_id), UserError(message)))
                # Delete the stale status file of a crashed process.
                with suppress(OSError):
                    get_status_path(database_path, shard_id).unlink()
        yield


@contextmanager
def prevent_bot_start(database_path: Path) -> Iterator[None]:
    """Raise `UserError` if a bot runs on the database, and keep any from starting until the block ends."""
    with _acquire_exclusive_lock(database_path):
        if is_bot_running(database_path):
            raise UserError(f"A bot is running on {database_path}. Stop it first. Nothing was changed.")
        yield


def get_status_path(database_path: Path, shard_id: int) -> Path:
    """Return the path of the status file of the process whose lowest shard id is `shard_id`."""
    return Path(f"{database_path.resolve()}.{shard_id}.status")


def is_bot_running(database_path: Path) -> bool:
    return bool(get_running_shard_ids(database_path))


def get_running_shard_ids(database_path: Path) -> list[int]:
    """Return the shard ids whose lock some process holds."""
    database_path = database_path.resolve()
    shard_ids = []
    for lock_path in database_path.parent.glob(f"{glob.escape(database_path.name)}.*.lock"):
        lock_name = lock_path.stem.removeprefix(f"{database_path.name}.")
        if lock_name.isdecimal():
            try:
                # The timeout outlasts a concurrent test of the same lock.
                with FileLock(lock_path, timeout=0.02, poll_interval=0.005, mode=0o600):
                    pass
            except Timeout, PermissionError:
                shard_ids.append(int(lock_name))
    return sorted(shard_ids)


@contextmanager
def _acquire_exclusive_lock(database_path: Path) -> Iterator[None]:
    message = f"`mimic restore`, `encrypt` or `decrypt` is working on {database_path}. Wait until it ends."
    with _acquire_lock(database_path, _EXCLUSIVE_LOCK_NAME, TransientStorageError(message)):
        yield


@contextmanager
def _acquire_lock(database_path: Path, lock_name: str, timeout_error: UserError) -> Iterator[None]:
    lock = FileLock(f"{database_path.resolve()}.{lock_name}.lock", timeout=_LOCK_TIMEOUT_SECONDS, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        raise timeout_error from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise TransientStorageError(
                f"Cannot create a lock file beside {database_path}: the disk is full."
            ) from None
        raise UserError(
            f"Cannot create a lock file beside {database_path}: {error.strerror}. Let this user write to the directory."
        ) from None
    try:
        yield
    finally:
        lock.release()
