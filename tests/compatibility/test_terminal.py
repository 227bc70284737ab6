"""The terminal commands on the database, config and import files of release 0.1.0."""

import json
import re
from pathlib import Path

import pytest

from tests.compatibility.release import (
    DIRECTORY,
    OUTPUTS,
    export_texts,
    get_channel_id,
    get_message_counts,
    select_recorded_fields,
)
from tests.support.terminal import invoke_cli


@pytest.mark.parametrize("selector", OUTPUTS["exports"])
def test_export_has_every_stored_message(selector):
    expected = [json.loads(line) for line in OUTPUTS["exports"][selector]]
    actual = [json.loads(line) for line in invoke_cli("export", *selector.split()).stdout.splitlines()]
    assert expected
    assert select_recorded_fields(actual, expected) == expected


def test_verify_finds_no_difference():
    assert "is clean" in invoke_cli("verify").stdout


def test_stats_lists_every_channel_and_style():
    actual = json.loads(invoke_cli("stats", "--json").stdout)
    assert select_recorded_fields(actual, OUTPUTS["stats"]) == OUTPUTS["stats"]


@pytest.mark.parametrize("case", OUTPUTS["json"], ids=lambda case: " ".join(case["arguments"]))
def test_json_output_keeps_fields_and_values(case):
    actual = json.loads(invoke_cli(*case["arguments"], "--json").stdout)
    assert case["output"]
    assert select_recorded_fields(actual, case["output"]) == case["output"]


def test_say_generates_from_stored_vocabulary():
    lines = invoke_cli(
        "say", "--channel", get_channel_id("kitchen"), "-n", 3, "--seed", 1, "--json"
    ).stdout.splitlines()
    words = re.findall(r"\w+", " ".join(json.loads(line)["text"] for line in lines).lower())
    assert len(lines) == 3
    assert words
    assert set(words) <= set(re.findall(r"\w+", " ".join(export_texts("kitchen")).lower()))


@pytest.mark.parametrize("arguments", OUTPUTS["imports"], ids=lambda arguments: arguments[0])
def test_repeated_import_adds_no_message(arguments):
    expected = get_message_counts()
    assert "learned 0" in invoke_cli("import", *arguments).output
    assert get_message_counts() == expected


def test_import_without_ids_does_not_restore_erased_messages():
    expected = export_texts("general")
    assert "learned 0" in invoke_cli("import", DIRECTORY / "erased.csv", "--channel", get_channel_id("general")).output
    assert export_texts("general") == expected


@pytest.mark.parametrize("selector", [f"--channel {get_channel_id('kitchen')}", "--style kettle", "--style sums"])
def test_recorded_export_imports_into_new_database(selector):
    Path("export.jsonl").write_text("\n".join(OUTPUTS["exports"][selector]), "utf-8")
    invoke_cli("--database", "new.db", "import", "export.jsonl", *selector.split())
    actual = [
        json.loads(line) for line in invoke_cli("--database", "new.db", "export", *selector.split()).stdout.splitlines()
    ]
    expected = [json.loads(line) for line in OUTPUTS["exports"][selector]]
    assert select_recorded_fields(actual, expected) == expected


@pytest.mark.parametrize("command", OUTPUTS["terminal_options"])
def test_command_keeps_its_options(command):
    options = re.findall(r"(?<![\w-])--?[a-z][\w-]*", invoke_cli(command, "--help").stdout)
    assert set(OUTPUTS["terminal_options"][command]) <= set(options)
