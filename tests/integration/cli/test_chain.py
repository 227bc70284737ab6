"""`mimic next`, `odds`, `graph` and `say --raw`."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.support.terminal import invoke_cli


def get_probabilities(*arguments):
    return {row["word"]: row["probability"] for row in json.loads(invoke_cli("next", *arguments, "--json").stdout)}


def test_next_gives_successor_probabilities():
    assert get_probabilities("fish.txt", "--word", "fish") == {"two": 0.25, "red": 0.25, "blue": 0.25, None: 0.25}
    assert get_probabilities("fish.txt") == {"One": 1}
    assert get_probabilities("fish.txt", "--word", "two", "--word", "fish") == {"red": 1}


@pytest.mark.parametrize(
    ("text", "probability"),
    [
        ("One fish", 0.25),
        ("One fish blue fish", 0.0625),
        ("One fish red fish two fish blue fish red fish", 0.25**5),
        ("One cat", 0),
    ],
)
def test_odds_multiplies_transition_probabilities(text, probability):
    assert (
        json.loads(invoke_cli("odds", "fish.txt", "--text", text, "--order", 1, "--json").stdout)["probability"]
        == probability
    )
    assert f"probability {probability:.6g}" in invoke_cli("odds", "fish.txt", "--text", text).stdout


def test_raw_walk_samples_with_transition_frequencies():
    outputs = Counter(invoke_cli("say", "fish.txt", "--raw", "-n", 4000, "--seed", 1).stdout.splitlines())
    assert outputs["One fish"] / 4000 == pytest.approx(0.25, abs=0.02)
    assert outputs["One fish blue fish"] / 4000 == pytest.approx(0.0625, abs=0.015)


def test_matrix_and_graph_show_every_state():
    header, *rows = invoke_cli("next", "fish.txt", "--matrix").stdout.splitlines()
    words = {"One", "fish", "two", "red", "blue"}
    assert set(header.split()) == words | {"(end)"}
    assert {row.split()[0] for row in rows} == words | {"(start)"}
    invoke_cli("graph", "fish.txt", "-o", "fish.svg")
    assert set(re.findall(r">([^<>]+)</text>", Path("fish.svg").read_text())) == words | {"start", "end", "25%", "100%"}


def test_next_weights_successors_by_count():
    rare_successors = dict.fromkeys(["Christmas", "Clique", "Cold", "Colony", "Con"], 0.1)
    assert get_probabilities("titles.txt", "--word", "The") == {"Color": 0.3, "Client": 0.2, **rare_successors}


def test_raw_walk_combines_titles():
    outputs = invoke_cli("say", "titles.txt", "--raw", "--order", 1, "-n", 500, "--seed", 1).stdout.splitlines()
    assert {"The Color of a Killer", "The Cold Heart of Love: Jacey's Story"} <= set(outputs)


@pytest.mark.parametrize("raw_options", [["--raw", "--order", 1], []])
def test_min_words_keeps_start_and_end_states(raw_options):
    last_words = {title.split()[-1] for title in Path("titles.txt").read_text().splitlines()}
    outputs = [
        line.split()
        for line in invoke_cli(
            "say", "titles.txt", *raw_options, "--min-words", 3, "-n", 10, "--seed", 1
        ).stdout.splitlines()
    ]
    assert len(outputs) == 10
    assert all(len(words) >= 3 and words[0] == "The" and words[-1] in last_words for words in outputs)
