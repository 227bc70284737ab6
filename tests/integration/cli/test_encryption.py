"""`mimic encrypt` and `mimic decrypt`, and every command with a missing or a wrong key."""

import re
import tomllib
from pathlib import Path

import pytest

from bot.demo.fake_discord.driver import TOKEN
from tests.support.installations import (
    CHANNEL_ID,
    DATABASE_PATH,
    KEY_PATH,
    MESSAGE_COUNT,
    add_backup,
    count_messages,
    create_installation,
    find_plaintext_files,
    read_files,
)
from tests.support.terminal import invoke_cli


def test_round_trip_converts_backups_and_replaced_files():
    create_installation(encrypted=False)
    backup_path = add_backup()
    invoke_cli("restore", backup_path, "--yes")
    plaintext_paths = find_plaintext_files()
    expected_export = invoke_cli("export", "--channel", CHANNEL_ID).stdout
    assert len(plaintext_paths) == 3

    assert "Keep a copy" in invoke_cli("encrypt").stderr
    key_path = Path(tomllib.loads(Path("config.toml").read_text())["storage"]["key_file"])
    assert key_path.stat().st_mode & 0o777 == 0o600
    assert not [path for path, content in read_files().items() if content.startswith(b"SQLite")]
    assert invoke_cli("export", "--channel", CHANNEL_ID).stdout == expected_export
    assert find_plaintext_files() == []
    expected_files = read_files()
    assert "already encrypted" in invoke_cli("encrypt").stdout
    assert read_files() == expected_files

    invoke_cli("decrypt")
    assert "key_file" not in Path("config.toml").read_text()
    assert key_path.exists()
    assert sorted(find_plaintext_files()) == sorted(plaintext_paths)
    assert count_messages() == MESSAGE_COUNT


def test_encrypt_creates_the_key_file_named_in_the_environment(monkeypatch):
    create_installation(encrypted=False)
    monkeypatch.setenv("MIMIC_KEY_FILE", "secrets/key")
    invoke_cli("encrypt")
    assert re.fullmatch("[0-9a-f]{64}\n", Path("secrets/key").read_text())
    assert find_plaintext_files() == []


def test_encrypting_a_second_database_leaves_the_config():
    create_installation(encrypted=False)
    invoke_cli("backup", "other.db")
    expected_config = Path("config.toml").read_text()
    assert "--key-file" in invoke_cli("--database", "other.db", "encrypt", status=1).stderr
    invoke_cli("--database", "other.db", "encrypt", "--key-file", "other.key")
    assert Path("config.toml").read_text() == expected_config
    assert find_plaintext_files() == [DATABASE_PATH]


def test_backup_that_cannot_be_encrypted_is_named():
    create_installation(encrypted=False)
    backup_path = add_backup()
    DATABASE_PATH.write_bytes(DATABASE_PATH.read_bytes()[:-8192])
    invoke_cli("restore", backup_path, "--yes")
    [replaced_path] = Path("backups").glob("*-replaced.db")
    assert f"{replaced_path} is damaged" in invoke_cli("encrypt", status=1).stderr
    assert find_plaintext_files() == [replaced_path]


@pytest.mark.parametrize("fault", ["deleted", "empty", "wrong", "malformed", "not configured"])
def test_missing_or_wrong_key_is_named_and_changes_nothing(fault):
    create_installation(encrypted=True)
    invoke_cli("init", stdin=TOKEN)
    backup_path = add_backup()
    if fault == "deleted":
        KEY_PATH.unlink()
    elif fault == "not configured":
        Path("config.toml").write_text(re.sub("key_file.*", "", Path("config.toml").read_text()))
    else:
        KEY_PATH.write_text({"empty": "", "wrong": "a5" * 32, "malformed": "5a" * 31}[fault])
    expected_files = read_files()
    for arguments in (
        ["init"],
        ["say", "--channel", CHANNEL_ID],
        ["import", "fish.txt", "--style", "fish"],
        ["forget", "--channel", CHANNEL_ID, "--yes"],
        ["verify", "--repair"],
        ["backup"],
        ["restore", backup_path, "--yes"],
        ["encrypt"],
        ["decrypt"],
    ):
        message = invoke_cli(*arguments, stdin=TOKEN, status=1).stderr
        assert re.search(r"Error: .*\bkey\b", message), arguments
        assert not re.search("train again|move the file|Created the key", message), arguments
    assert read_files() == expected_files


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_key_file_saved_by_an_editor_still_opens_the_database(encoding):
    create_installation(encrypted=True)
    KEY_PATH.write_text(f" {'5A' * 32}\r\n", encoding)
    assert count_messages() == MESSAGE_COUNT
