"""`mimic backup`, and the rotation of the backup directory."""

from pathlib import Path

import pytest

from bot.config.paths import AppPaths
from models.errors import StorageError
from tests.support.installations import (
    DATABASE_PATH,
    MESSAGE_COUNT,
    add_backup,
    count_messages,
    create_installation,
    read_files,
    zero_fill_page,
)
from tests.support.terminal import invoke_cli

DAY = 86_400
NOW = 1_800_000_000


@pytest.mark.parametrize("encrypted", [False, True])
def test_damaged_database_is_not_copied_and_rotates_nothing(encrypted):
    create_installation(encrypted=encrypted)
    for _ in range(3):
        add_backup()
    expected_files = read_files("backups")
    zero_fill_page(DATABASE_PATH, DATABASE_PATH.stat().st_size // 4096 - 3)
    for arguments in (["copy.db"], []):
        assert "damaged" in invoke_cli("backup", *arguments, status=1).stderr
    assert not list(Path().glob("*copy.db*"))
    assert read_files("backups") == expected_files


def test_backup_leaves_unrelated_files():
    create_installation(encrypted=False)
    Path("backups").mkdir()
    unrelated_paths = [Path("b.db.partial"), Path("backups/mimic-old.db"), Path("backups/other-20200101T000000Z.db")]
    for path in unrelated_paths:
        path.write_text("unrelated")
    invoke_cli("backup", "b.db")
    for _ in range(4):
        add_backup()
    assert [path.read_text() for path in unrelated_paths] == ["unrelated"] * 3
    assert count_messages("--database", "b.db") == MESSAGE_COUNT


def test_rotation_keeps_the_newest_and_removes_older_replaced_files():
    create_installation(encrypted=False)
    directory = AppPaths().backup_directory
    future_path = directory.add_backup(None, NOW + 400 * DAY, keep_count=3)
    replaced_path = directory.make_replaced_path(NOW + 1)
    replaced_path.write_text("damaged")
    paths = [directory.add_backup(None, NOW + day * DAY, keep_count=3) for day in range(3)]
    assert (replaced_path.exists(), future_path.exists()) == (True, False)
    paths.append(directory.add_backup(None, NOW + 3 * DAY, keep_count=3))
    assert directory.list_all_paths() == paths[1:]


def test_backup_dated_in_the_future_is_not_the_last_backup():
    create_installation(encrypted=False)
    directory = AppPaths().backup_directory
    directory.add_backup(None, NOW + 30 * DAY, keep_count=3)
    assert directory.get_last_backup(NOW) is None


def test_unusable_backup_directory_is_named():
    create_installation(encrypted=False)
    Path("backups").write_text("a file")
    with pytest.raises(StorageError, match="Cannot create the backup directory"):
        AppPaths().backup_directory.add_backup(None, NOW, keep_count=3)


def test_backup_without_file_needs_a_directory(database_path):
    assert "[backup]" in invoke_cli("backup", status=2).stderr
