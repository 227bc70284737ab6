"""Encrypting and restoring the database of release 0.1.0."""

import json
import shutil
from pathlib import Path

import pytest

from models.storage.connection import connect, is_encrypted
from tests.compatibility.release import DIRECTORY, OUTPUTS, select_recorded_fields
from tests.support.terminal import invoke_cli

DATABASE_PATH = Path("database.sqlite3")


@pytest.fixture(autouse=True)
def copy_release_files():
    for name in ("config.toml", DATABASE_PATH.name):
        shutil.copyfile(DIRECTORY / name, name)


def assert_has_release_data():
    statistics = json.loads(invoke_cli("stats", "--json").stdout)
    assert select_recorded_fields(statistics, OUTPUTS["stats"]) == OUTPUTS["stats"]
    assert "is clean" in invoke_cli("verify").stdout


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_release_database_is_encrypted_whole_with_its_schedules(is_upgraded):
    with connect(DATABASE_PATH) as connection:
        expected_specs = connection.fetch_column("SELECT plan FROM schedules WHERE plan NOTNULL ORDER BY 1")
    if is_upgraded:
        assert_has_release_data()
    invoke_cli("encrypt", "--key-file", "keys/mimic.key")
    assert is_encrypted(DATABASE_PATH)
    assert_has_release_data()
    with connect(DATABASE_PATH, key=bytes.fromhex(Path("keys/mimic.key").read_text())) as connection:
        specs = connection.fetch_column("SELECT spec_json FROM schedules WHERE spec_json NOTNULL ORDER BY 1")
    assert specs == expected_specs != []


def test_backup_by_the_release_is_restored_whole_and_left_unchanged():
    shutil.copyfile(DATABASE_PATH, "before-upgrade.db")
    invoke_cli("encrypt", "--key-file", "keys/mimic.key")
    with connect(Path("before-upgrade.db")) as connection:
        expected_count = connection.fetch_scalar("SELECT count(*) FROM messages WHERE key NOT IN doomed")
    invoke_cli("restore", "before-upgrade.db", "--yes")
    assert f"its {expected_count} messages" in invoke_cli("verify").stdout
    assert Path("before-upgrade.db").read_bytes() == (DIRECTORY / DATABASE_PATH.name).read_bytes()
