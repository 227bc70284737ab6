"""`mimic say` and `mimic quiz`."""

import json
from pathlib import Path

import pytest

from tests.support import terminal
from tests.support.harness import load_sample_messages
from tests.support.terminal import invoke_cli


def test_say_from_file_is_repeatable_and_stores_nothing(tmp_path):
    first, second = (invoke_cli("say", "chat.jsonl", "-n", 5, "--seed", 3, "--json").stdout for _ in range(2))
    assert first == second
    assert len({json.loads(line)["text"] for line in first.splitlines()}.difference(load_sample_messages())) == 5
    assert not list(tmp_path.rglob("*.db"))


def test_say_from_channel_honors_every_option(database_path):
    options = ["--user", 2, "--about", "cat", "--start", "the", "--chaos", 2, "--min-words", 6, "--max-words", 14]
    words = invoke_cli("say", "--channel", 7, *options).stdout.lower().split()
    assert words[0] == "the"
    assert "cat" in " ".join(words)
    assert 6 <= len(words) <= 14


def test_say_reads_standard_input():
    assert invoke_cli("say", "-", stdin="\n".join(load_sample_messages())).stdout.strip()


async def test_output_is_utf8_without_control_characters_in_any_locale():
    Path("summer.txt").write_text("cet été \x1b[31mrouge\x07", "utf-8")
    status, stdout, _ = await terminal.run_cli("say", "summer.txt", "--raw", LANG="C", LC_ALL="C", PYTHONUTF8="0")
    assert (status, stdout) == (0, "cet été rouge\n")


@pytest.mark.parametrize(
    ("arguments", "expected_hint"),
    [
        ([], "Name one voice"),
        (["missing.txt"], "no such file"),
        (["empty.txt"], "It is empty"),
        (["fish.txt", "--as", "novel"], "Choose from code"),
        (["--channel", "general"], "Copy ID"),
        (["--channel", 8], "Nothing is learned from channel 8"),
        (["--channel", 7, "--user", 99], "from <@99>"),
        (["--channel", 7, "--about", "xyzzy"], "don't know that topic"),
        (["--channel", 7, "--chaos", 11], "0 to 10"),
        (["--channel", 7, "--raw", "--order", 5], "1 to 4"),
        (["--style", "poems"], "no such style"),
        (["--channel", 7, "--database", "other.db"], "There is no database"),
    ],
)
def test_error_is_one_line_that_names_the_fix(database_path, arguments, expected_hint):
    Path("empty.txt").touch()
    result = invoke_cli("say", *arguments, status=2 if expected_hint in ("Name one voice", "Copy ID") else 1)
    assert expected_hint in result.stderr
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert not Path("other.db").exists()


def test_quiz_keeps_score_until_end_of_input():
    output = invoke_cli("quiz", "chat.jsonl", "--seed", 1, stdin="r\n" * 6).stdout
    real_count = sum(f". {text}\n" in output.rpartition("7.")[0] for text in set(load_sample_messages()))
    assert 0 < real_count < 6
    assert output.endswith(f"You got {real_count} of 6.\n")


@pytest.mark.parametrize(
    "arguments", [["say", "--raw", "-n", 200], ["next", "--word", "the"], ["quiz", "-n", 20]], ids=lambda a: a[0]
)
def test_slurs_are_blocked_in_a_chat_voice_unless_the_filter_is_off(arguments):
    slur = "wetback"
    records = (
        {"id": 10**18 + index, "author": 1 + index % 3, "text": text.replace("the ", f"the {slur} ")}
        for index, text in enumerate(load_sample_messages())
    )
    Path("chat.jsonl").write_text("\n".join(map(json.dumps, records)))
    command = [arguments[0], "chat.jsonl", *arguments[1:], *([] if arguments[0] == "next" else ["--seed", 1])]
    output = invoke_cli(*command, stdin="r\n" * 20).stdout
    assert output.strip()
    assert slur not in output
    Path("config.toml").write_text("[defaults]\nslur_filter = false")
    assert slur in invoke_cli(*command, stdin="r\n" * 20).stdout


def test_say_from_file_works_beside_another_programs_config():
    Path("config.toml").write_text('baseURL = "https://example.org/"')
    assert invoke_cli("say", "chat.jsonl").stdout.strip()


def test_repeated_reply_to_gives_replies_for_each_in_order(database_path):
    options = ["say", "--channel", 7, "-n", 2, "--seed", 1, "--reply-to", "is the printer broken again?"]
    first_lines = invoke_cli(*options).stdout.splitlines()
    all_lines = invoke_cli(*options, "--reply-to", "good morning").stdout.splitlines()
    assert (len(first_lines), len(all_lines)) == (2, 4)
    assert all_lines[:2] == first_lines


def test_max_words_3_gives_short_output(database_path):
    lines = invoke_cli("say", "--channel", 7, "--max-words", 3, "-n", 3, "--seed", 1).stdout.splitlines()
    assert [1 <= len(line.split()) <= 3 for line in lines] == [True] * 3
