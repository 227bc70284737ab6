"""The files that belong to one database in a backup directory, and their rotation."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

lazy from filelock import FileLock

from models.errors import StorageError
from models.storage.files import delete_matching_files, delete_side_files
lazy from models.storage.backup import create_backup

_TIME_FORMAT = "%Y%m%dT%H%M%SZ"
_CLOCK_TOLERANCE_SECONDS = 60
_REPLACED_SUFFIX = "-replaced"


class BackupFile(NamedTuple):
    timestamp: float
    path: Path


@dataclass(frozen=True)
class BackupDirectory:
    """For `mimic.db`: backups `mimic-TIME.db`, files `mimic-TIME-replaced.db` that a restore replaced, and the erasure
    record `mimic-erasures.db`. No other file in the directory is touched.
    """

    path: Path
    database_path: Path

    @property
    def erasure_record_path(self) -> Path:
        return self.path / f"{self.database_path.stem}-erasures.db"

    def list_backups(self) -> list[BackupFile]:
        """Return the backups, oldest first."""
        return self._list_files("")

    def list_replaced_files(self) -> list[BackupFile]:
        return self._list_files(_REPLACED_SUFFIX)

    def list_all_paths(self) -> list[Path]:
        paths = [file.path for file in self.list_backups() + self.list_replaced_files()]
        return [*paths, self.erasure_record_path] if self.erasure_record_path.exists() else paths

    def get_last_backup(self, now: float) -> BackupFile | None:
        """Return the newest backup. One dated after `now` was named by a wrong clock, and does not count."""
        return max((backup for backup in self.list_backups() if backup.timestamp <= now), default=None)

    def make_replaced_path(self, now: float) -> Path:
        return self._make_path(now, _REPLACED_SUFFIX)

    def add_backup(self, key: bytes | None, now: float, *, keep_count: int) -> Path:
        """Create a backup and, only if that succeeds, delete all but the newest `keep_count`."""
        with self._lock_directory():
            return self._create_and_rotate(key, now, keep_count)

    def add_due_backup(self, key: bytes | None, now: float, *, keep_count: int, interval_seconds: int) -> Path | None:
        """Like `add_backup`, unless this or another process made a backup in the last `interval_seconds`."""
        with self._lock_directory():
            last_backup = self.get_last_backup(now + _CLOCK_TOLERANCE_SECONDS)
            if last_backup and now - last_backup.timestamp < interval_seconds:
                return None
            return self._create_and_rotate(key, now, keep_count)

    def create_directory(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"Cannot create the backup directory {self.path}: {error.strerror}.") from None

    def delete_staged_files(self) -> None:
        """Delete the partial files of interrupted operations, which no rotation would remove."""
        stem = glob.escape(self.database_path.stem)
        for name_pattern in ("????????T??????Z*", "erasures.db"):
            delete_matching_files(self.path, f".{stem}-{name_pattern}.*.partial*")

    @contextmanager
    def _lock_directory(self) -> Iterator[None]:
        self.create_directory()
        try:
            with FileLock(self.path / f".{self.database_path.stem}.lock", mode=0o600):
                yield
        except OSError as error:
            raise StorageError(f"Cannot write to the backup directory {self.path}: {error.strerror}.") from None

    def _create_and_rotate(self, key: bytes | None, now: float, keep_count: int) -> Path:
        self.delete_staged_files()
        backup_path = self._make_path(now, "")
        create_backup(self.database_path, backup_path, key)
        self._rotate_files(backup_path, now, keep_count)
        return backup_path

    def _rotate_files(self, new_backup_path: Path, now: float, keep_count: int) -> None:
        def get_rank(file: BackupFile) -> tuple[bool, bool, float]:
            # A file that a wrong clock dated in the future counts as the oldest, or it would never be rotated out.
            return file.path == new_backup_path, file.timestamp <= now + _CLOCK_TOLERANCE_SECONDS, file.timestamp

        backups = sorted(self.list_backups(), key=get_rank)
        if len(backups) >= keep_count:
            min_rank = get_rank(backups[-keep_count])
            for file in backups + self.list_replaced_files():
                if get_rank(file) < min_rank:
                    file.path.unlink(missing_ok=True)
                    delete_side_files(file.path)

    def _make_path(self, now: float, suffix: str) -> Path:
        """Return an unused path, named after `now` or a following second."""
        times = (datetime.fromtimestamp(now + offset, UTC).strftime(_TIME_FORMAT) for offset in count())
        paths = (self.path / f"{self.database_path.stem}-{time}{suffix}.db" for time in times)
        return next(path for path in paths if not path.exists())

    def _list_files(self, suffix: str) -> list[BackupFile]:
        pattern = re.compile(rf"{re.escape(self.database_path.stem)}-([0-9]{{8}}T[0-9]{{6}}Z){suffix}\.db")
        files = []
        for path in self.path.glob("*.db"):
            if match := pattern.fullmatch(path.name):
                with suppress(ValueError):
                    files.append(BackupFile(datetime.fromisoformat(match[1]).timestamp(), path))
        return sorted(files)
