"""`mimic import` and `mimic export`."""

import json
from pathlib import Path

import pytest

from tests.support.terminal import invoke_cli, read_counts, read_message_counts


def test_repeated_import_changes_nothing(database_path):
    Path("repeats.txt").write_text("same line\nsame line\n!command\n")
    assert (
        "learned 2, already known 0, skipped 1\n  skipped 1: a command"
        in invoke_cli("import", "repeats.txt", "--channel", 7).stdout
    )
    expected = read_counts(database_path)
    result = invoke_cli("import", "chat.jsonl", "repeats.txt", "--channel", 7)
    assert "learned 0, already known 700" in result.stdout
    assert str(database_path) in result.stderr
    assert read_counts(database_path) == expected
    assert read_message_counts() == {"7": 702}


def test_dry_run_stores_nothing(database_path):
    assert "would learn 10" in invoke_cli("import", "titles.txt", "--style", "titles", "--dry-run").stdout
    assert read_message_counts() == {"7": 700}
    invoke_cli("--database", "new.db", "import", "titles.txt", "--style", "titles", "--dry-run")
    assert not Path("new.db").exists()


def test_style_import_reports_global_scope(database_path):
    assert "every server" in invoke_cli("import", "titles.txt", "fish.txt", "--style", "Titles").stderr
    assert read_message_counts()["titles"] == 11
    assert "titles" in invoke_cli("stats").stdout


def test_truncated_file_imports_complete_records_and_fails(database_path):
    Path("cut.jsonl").write_text('{"text": "whole"}\nnot json\n{"text": "cut o')
    report = invoke_cli("import", "cut.jsonl", "--channel", 8, status=1).stdout
    assert "line 2" in report
    assert "cut off" in report
    assert read_message_counts()["8"] == 1


def test_import_without_target_names_the_options(database_path):
    assert "--channel ID or --style NAME" in invoke_cli("import", "titles.txt", status=1).stderr


@pytest.mark.parametrize("selector", [("--channel", 7), ("--style", "code"), ("--style", "verse")])
def test_export_round_trips(database_path, selector):
    Path("code.py").write_text("def f(a):\n    if a:\n        return 1\n\nx = f(2)\n")
    Path("verse.txt").write_text("the rain comes down\nupon the town\n\nthe sun comes up\nand fills my cup\n")
    invoke_cli("import", "code.py", "--style", "code")
    invoke_cli("import", "verse.txt", "--style", "verse", "--as", "verse")
    exported = invoke_cli("export", *selector).stdout
    invoke_cli("--database", "copy.db", "import", "-", *(selector if selector[0] == "--style" else []), stdin=exported)
    assert read_counts("copy.db") == {
        key: count for key, count in read_counts(database_path).items() if key[0] == selector[1]
    }
    assert "learned 0" in invoke_cli("import", "-", *selector, stdin=exported).stdout
    copied_style, *_ = json.loads(invoke_cli("--database", "copy.db", "stats", "--json").stdout)["styles"] or [None]
    assert copied_style is None or copied_style["kind"] == selector[1]


def test_export_of_a_style_keeps_the_origin_of_each_message():
    records = [{"guild": 5, "channel": 8, "text": "from the staff"}, {"channel": 9, "text": "from the lobby"}]
    invoke_cli("import", "-", "--style", "old", stdin="\n".join(map(json.dumps, records)))
    exported = invoke_cli("export", "--style", "old").stdout
    origins = [(record["guild"], record["channel"]) for record in map(json.loads, exported.splitlines())]
    assert origins == [("5", "8"), ("5", "9")]
    result = invoke_cli("import", "-", "--style", "new", stdin=exported)
    assert "only where the exported channels may be used" in result.stderr
    assert invoke_cli("export", "--style", "new").stdout == exported
