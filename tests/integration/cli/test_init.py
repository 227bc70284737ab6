"""`mimic init`."""

import shutil
import tomllib
from pathlib import Path

import pytest

from bot.config.paths import AppPaths
from bot.demo.fake_discord.driver import TOKEN
from models.storage.connection import is_encrypted
from tests.support.installations import KEY_PATH, add_backup, create_installation, read_files
from tests.support.terminal import invoke_cli


@pytest.fixture(autouse=True)
def use_default_directories(monkeypatch):
    """Put the config and the data in different directories, as on Linux."""
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name)


def test_init_writes_a_private_config_and_prints_the_invite_url():
    result = invoke_cli("init", stdin=f"Bot {TOKEN} \n")
    config_path = AppPaths().config_path
    assert tomllib.loads(config_path.read_text())["discord"]["token"] == TOKEN
    assert config_path.stat().st_mode & 0o777 == 0o600
    assert "client_id=10000000000000000&scope=bot+applications.commands&permissions=274878024704" in result.stdout
    assert TOKEN not in result.output
    assert "Nothing is learned yet" in invoke_cli("stats").stdout


def test_new_database_is_encrypted_and_has_backups():
    result = invoke_cli("init", stdin=TOKEN)
    paths = AppPaths()
    assert is_encrypted(paths.database_path)
    assert not paths.key_path.is_relative_to(paths.database_path.parent)
    assert paths.key_path.stat().st_mode & 0o777 == 0o600
    assert "Keep a copy" in result.stderr
    assert paths.key.hex() not in result.output
    assert (paths.config.backup.every, paths.config.backup.keep) == ("1d", 7)
    assert is_encrypted(add_backup())


def test_options_name_the_key_and_the_backup_directory(tmp_path):
    locations = ["--config", "lib/config.toml", "--database", "lib/mimic.db"]
    invoke_cli(*locations, "init", "--key-file", "etc/key", "--backup-directory", "backups", stdin=TOKEN)
    paths = AppPaths(Path("lib/config.toml"))
    assert (paths.key_path, paths.backup_directory.path) == (tmp_path / "etc/key", tmp_path / "backups")
    assert is_encrypted(tmp_path / "lib/mimic.db")


def test_key_is_never_created_inside_the_data_directory(tmp_path):
    result = invoke_cli("--config", "home/config.toml", "--database", "home/mimic.db", "init", stdin=TOKEN)
    assert "NOT encrypted" in result.stderr
    assert not list(tmp_path.rglob("*.key"))


def test_second_init_changes_nothing():
    invoke_cli("init", stdin=TOKEN)
    invoke_cli("import", "chat.jsonl", "--channel", 7)
    expected_files = read_files()
    invoke_cli("init", stdin=TOKEN)
    assert read_files() == expected_files


def test_existing_key_is_reused_when_config_and_database_are_gone():
    invoke_cli("init", stdin=TOKEN)
    paths = AppPaths()
    expected_key = paths.key
    paths.database_path.unlink()
    paths.config_path.unlink()
    invoke_cli("init", stdin=TOKEN)
    assert AppPaths().key == expected_key


def test_no_key_is_created_while_encrypted_backups_exist():
    create_installation(encrypted=True)
    add_backup()
    shutil.rmtree("data")
    KEY_PATH.unlink()
    assert "Put your copy of the key there" in invoke_cli("init", stdin=TOKEN, status=1).stderr
    assert not KEY_PATH.exists()


def test_token_from_the_environment_is_not_stored(monkeypatch):
    monkeypatch.setenv("MIMIC_TOKEN", TOKEN)
    invoke_cli("--config", "etc/mimic.toml", "init")
    assert TOKEN not in Path("etc/mimic.toml").read_text()


def test_init_for_an_existing_plain_database_changes_only_the_token(database_path):
    Path("config.toml").write_text('# comment\n[discord]\ntoken = "old"\n\n[[channels]]\nid = 5\n')
    assert "three parts" in invoke_cli("init", stdin="a-client-secret\n", status=1).stderr
    assert "`mimic encrypt`" in invoke_cli("init", stdin=TOKEN).stderr
    assert Path("config.toml").read_text() == f'# comment\n[discord]\ntoken = "{TOKEN}"\n\n[[channels]]\nid = 5\n'
    assert not is_encrypted(database_path)
