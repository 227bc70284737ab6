"""`mimic restore`, after erasures at the terminal. tests/integration/operations has those made in Discord."""

import shutil
from pathlib import Path

import pytest

from bot.runtime.locks import acquire_instance_locks
from models.storage.connection import connect
from tests.support.installations import (
    AUTHOR_IDS,
    CHANNEL_ID,
    DATABASE_PATH,
    MESSAGE_COUNT,
    add_backup,
    count_messages,
    create_installation,
    find_plaintext_files,
    import_messages,
    read_files,
    zero_fill_page,
)
from tests.support.terminal import invoke_cli

DAMAGE_FUNCTIONS = {
    "intact": lambda: None,
    "deleted": lambda: shutil.rmtree("data"),
    "emptied": lambda: DATABASE_PATH.write_bytes(b""),
    "overwritten": lambda: DATABASE_PATH.write_bytes(b"garbage " * 9000),
    "truncated": lambda: DATABASE_PATH.write_bytes(DATABASE_PATH.read_bytes()[:20_000]),
    "zeroed page": lambda: zero_fill_page(DATABASE_PATH, DATABASE_PATH.stat().st_size // 4096 - 3),
    "first page": lambda: DATABASE_PATH.write_bytes((data := DATABASE_PATH.read_bytes())[:99] + bytes(99) + data[198:]),
}


def forget_first_author():
    invoke_cli("forget", "--user", AUTHOR_IDS[0], "--yes")


@pytest.mark.parametrize("encrypted", [False, True])
@pytest.mark.parametrize("damage", DAMAGE_FUNCTIONS)
def test_erased_member_stays_out_whatever_the_state_of_the_database(damage, encrypted):
    create_installation(encrypted=encrypted)
    backup_path = add_backup()
    forget_first_author()
    DAMAGE_FUNCTIONS[damage]()
    replaced_content = DATABASE_PATH.read_bytes() if DATABASE_PATH.exists() else b""
    result = invoke_cli("restore", backup_path, "--yes")
    assert "Left out 100 messages" in result.stdout
    assert "Warning" not in result.stderr
    assert "learned 0" in import_messages()
    assert count_messages() == 200
    replaced_contents = [path.read_bytes() for path in Path("backups").glob("*-replaced.db")]
    assert replaced_contents == ([replaced_content] if replaced_content else [])
    assert bool(find_plaintext_files()) != encrypted


def test_replaced_file_is_the_record_without_a_backup_directory(database_path):
    invoke_cli("backup", "copy.db")
    invoke_cli("forget", "--user", 2, "--yes")
    assert "Left out 233 messages" in invoke_cli("restore", "copy.db", "--yes").stdout
    database_path.unlink()
    assert "no readable record" in invoke_cli("restore", "copy.db", "--yes").stderr


def test_record_beside_the_backup_is_used_on_a_new_machine():
    create_installation(encrypted=False)
    backup_path = add_backup()
    forget_first_author()
    shutil.rmtree("data")
    Path("backups").rename("offsite")
    invoke_cli("restore", Path("offsite", backup_path.name), "--yes")
    assert count_messages() == 200


def test_forgotten_channel_stays_out_unless_the_backup_is_from_after_its_relearning():
    create_installation(encrypted=False)
    older_path = add_backup()
    invoke_cli("forget", "--channel", CHANNEL_ID, "--yes")
    import_messages()
    newer_path = add_backup()
    invoke_cli("restore", older_path, "--yes")
    assert count_messages() == 0
    invoke_cli("restore", newer_path, "--yes")
    assert count_messages() == MESSAGE_COUNT


def test_new_empty_database_does_not_reset_the_record():
    create_installation(encrypted=False)
    backup_path = add_backup()
    forget_first_author()
    shutil.rmtree("data")
    invoke_cli("import", "fish.txt", "--style", "fish")
    add_backup()
    invoke_cli("restore", backup_path, "--yes")
    assert count_messages() == 200


def test_damaged_record_is_rebuilt():
    create_installation(encrypted=False)
    backup_path = add_backup()
    forget_first_author()
    zero_fill_page("backups/mimic-erasures.db", 1)
    add_backup()
    DATABASE_PATH.unlink()
    invoke_cli("restore", backup_path, "--yes")
    assert count_messages() == 200


def test_plain_backup_is_restored_encrypted():
    create_installation(encrypted=False)
    invoke_cli("backup", "manual.db")
    invoke_cli("encrypt", "--key-file", "keys/mimic.key")
    invoke_cli("restore", "manual.db", "--yes")
    assert count_messages() == MESSAGE_COUNT
    assert find_plaintext_files() == [Path("manual.db")]


def test_unusable_backup_or_missing_confirmation_changes_nothing():
    create_installation(encrypted=False)
    backup_path = add_backup()
    zero_fill_page(shutil.copy(backup_path, "damaged.db"), 30)
    Path("empty.db").touch()
    expected_files = read_files()
    for path, expected_message in (
        ("damaged.db", "damaged"),
        ("empty.db", "is empty"),
        ("missing.db", "no backup file"),
        ("fish.txt", "not a Mimic database"),
        ("backups/mimic-erasures.db", "not a Mimic database"),
        (DATABASE_PATH, "the database itself"),
    ):
        assert expected_message in invoke_cli("restore", path, "--yes", status=1).stderr
    assert "Add --yes" in invoke_cli("restore", backup_path, status=1).stderr
    assert read_files() == expected_files


@pytest.mark.parametrize("command", ["restore", "encrypt", "decrypt"])
def test_replacing_the_file_is_refused_while_it_is_in_use(command):
    create_installation(encrypted=command == "decrypt")
    invoke_cli("backup", "manual.db")
    arguments = ["manual.db", "--yes"] if command == "restore" else ["--key-file", "keys/mimic.key"]
    expected_content = DATABASE_PATH.read_bytes()
    with acquire_instance_locks(DATABASE_PATH, [3]):
        assert "A bot is running" in invoke_cli(command, *arguments, status=1).stderr
    with connect(DATABASE_PATH, key=b"\x5a" * 32 if command == "decrypt" else None):
        assert "locked by another program" in invoke_cli(command, *arguments, status=1).stderr
    assert DATABASE_PATH.read_bytes() == expected_content
