"""`mimic forget` and `mimic verify`, and all commands on an unusable or a live database."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import databases, terminal
from tests.support.harness import make_prefixed_messages
from tests.support.terminal import invoke_cli, read_counts, read_message_counts


def execute_sql(database_path, sql):
    with closing(sqlite3.connect(database_path)) as db, db:
        db.execute(sql)


def test_forget_requires_confirmation_and_excludes_the_member(database_path):
    assert "233 messages" in invoke_cli("forget", "--user", 2, status=1).stderr
    assert read_message_counts() == {"7": 700}
    assert str(database_path) in invoke_cli("forget", "--user", 2, "--yes").stdout
    assert "skipped 233: erased before" in invoke_cli("import", "chat.jsonl", "--channel", 7).stdout
    assert invoke_cli("export", "--user", 2).stdout == ""
    invoke_cli("forget", "--channel", 7, "--yes")
    assert read_message_counts() == {}
    assert not databases.search_database_files(database_path, "printer")


@pytest.mark.parametrize(
    "corrupting_sql",
    [
        "DELETE FROM blocks WHERE id = 2",
        "DELETE FROM messages WHERE key % 7 = 0",
        "UPDATE segments SET message_count = 1",
        "DELETE FROM vocabulary WHERE token_id = 50",
    ],
)
def test_verify_detects_and_repairs_inconsistency(database_path, corrupting_sql):
    expected = read_counts(database_path)
    assert "is clean" in invoke_cli("verify").stdout
    execute_sql(database_path, corrupting_sql)
    assert "--repair" in invoke_cli("verify", status=1).stderr
    assert "is clean" in invoke_cli("verify", "--repair").stdout
    invoke_cli("import", "chat.jsonl", "--channel", 7)
    assert read_counts(database_path) == expected


@pytest.mark.parametrize("state", ["newer", "foreign", "garbage", "cut", "overwritten"])
def test_unusable_database_is_not_modified(database_path, state, monkeypatch):
    data = database_path.read_bytes()
    if state in ("newer", "foreign"):
        execute_sql(database_path, f"PRAGMA {'user_version' if state == 'newer' else 'application_id'} = 99")
    else:
        overwritten = data[:-40_960] + b"\xff" * 8192 + data[-32_768:]
        database_path.write_bytes(
            {"garbage": b"words " * 999, "cut": data[: len(data) // 2], "overwritten": overwritten}[state]
        )
    expected = database_path.read_bytes()
    for command in (
        ["import", "fish.txt", "--channel", 7],
        ["verify", "--repair"],
        ["forget", "--channel", 7, "--yes"],
    ):
        assert "left untouched" in invoke_cli(*command, status=1).stderr
    assert database_path.read_bytes() == expected


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_database_and_backup_have_mode_600(database_path):
    invoke_cli("backup", "copy.db")
    assert {path.stat().st_mode & 0o777 for path in (database_path, Path("copy.db"))} == {0o600}
    assert "exists already" in invoke_cli("backup", "copy.db", status=1).stderr


async def test_running_bot_sees_terminal_changes_immediately(harness):
    def run_command(*arguments, **options):
        return terminal.run_cli("--database", harness.database_path, *arguments, **options)

    await run_command(
        "import", "-", "--channel", harness.general.id, stdin="\n".join(make_prefixed_messages("aa")).encode()
    )
    assert (await harness.send_as_member("!mimic")).startswith("aa")
    assert (await run_command("backup", "copy.db"))[0] == 0
    assert read_counts("copy.db") == harness.get_ngram_counts()
    await run_command("forget", "--channel", harness.general.id, "--yes")
    assert "learned nothing" in await harness.send_as_member("!mimic")
    assert "not listening" in await harness.send_as_member("!stats")


def test_forget_file_erases_only_that_file_and_allows_a_new_import(database_path):
    invoke_cli("import", "titles.txt", "--channel", 7)
    assert "Erased 10 messages" in invoke_cli("forget", "--file", "titles.txt", "--yes").stdout
    assert read_message_counts() == {"7": 700}
    assert "learned 10" in invoke_cli("import", "titles.txt", "--channel", 7).stdout
