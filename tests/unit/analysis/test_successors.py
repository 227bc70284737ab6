from collections import Counter
from itertools import pairwise
from random import Random

import pytest

from models.analysis.successors import get_successors
from models.errors import UserError
from models.markov.segment import MemorySegment
from models.text.tokens import HOLE_TOKEN
from tests.support.voices import make_voice
from tests.unit.analysis.examples import make_fish_voice, make_title_voice


def get_probabilities(voice, *words, **options):
    return {successor.word: successor.probability for successor in get_successors(voice, words, **options).successors}


def make_zipf_voice():
    rng = Random(1)
    words = rng.choices([f"w{rank}" for rank in range(3000)], [1 / (rank + 1) for rank in range(3000)], k=12_000)
    texts = [f"the{rng.choice([' ', ' ', chr(10)])}{word}" for word in words]
    return make_voice(texts, segment_size=3000), Counter(words)


def test_successor_probabilities_follow_the_counts():
    assert get_probabilities(make_fish_voice(), "fish") == {"two": 0.25, "red": 0.25, "blue": 0.25, None: 0.25}


def test_counts_are_summed_over_segments_and_ranked():
    rare = [(word, 0.1) for word in ("Christmas", "Clique", "Cold", "Colony", "Con")]
    assert list(get_probabilities(make_title_voice(), "The").items()) == [("Color", 0.3), ("Client", 0.2), *rare]


def test_empty_query_returns_successors_of_the_start_state():
    assert get_probabilities(make_fish_voice()) == {"One": 1}


def test_order_defaults_to_the_word_count():
    assert (
        get_probabilities(make_fish_voice(), "red", "fish")
        == get_probabilities(make_fish_voice(), "two fish red fish")
        == {"blue": 1}
    )


def test_explicit_order_truncates_the_state_or_anchors_it_at_the_start():
    assert get_probabilities(make_fish_voice(), "red", "fish", order=1) == get_probabilities(make_fish_voice(), "fish")
    assert get_probabilities(make_voice(["a b", "c a d"]), "a", order=2) == {"b": 1}


def test_exact_match_takes_precedence_over_normalized_matches():
    voice = make_voice(["Cat one", "cat two", "cat, two", "cat, three"], segment_size=1)
    assert get_probabilities(voice, "Cat") == {"one": 1}
    assert get_probabilities(voice, "CAT") == {"two": 0.5, "one": 0.25, "three": 0.25}


def test_state_with_many_token_variants_is_found():
    marks = ["", ",", ".", "!", "?", ";"]
    voice = make_voice([*(f"it{a} is{b} so" for a in marks for b in marks), "it was not"])
    assert get_successors(voice, ["IT", "IS"]).total_count == 36


def test_spacing_prefix_does_not_distinguish_words():
    assert get_probabilities(make_voice(["a b\nc", "a\nb c"]), "a", "b") == {"c": 1}
    assert get_probabilities(make_voice(["我们喜欢电影", "喜欢音乐"]), "喜欢") == {"电影": 0.5, "音乐": 0.5}


@pytest.mark.parametrize("words", [["zebra"], ["fish", "zebra"], ["zebra"] * 5, ["zebra\udc80"]])
def test_error_does_not_contain_the_query(words):
    with pytest.raises(UserError) as error:
        get_successors(make_fish_voice(), words)
    assert "zebra" not in str(error.value)


def test_empty_voice_and_invalid_order_raise_user_errors():
    with pytest.raises(UserError, match="learned nothing"):
        get_successors(make_voice([]))
    with pytest.raises(UserError, match="1 to 4"):
        get_successors(make_fish_voice(), order=0)


def test_hidden_successor_is_counted_as_omitted():
    result = get_successors(make_title_voice(), ["The"], limit=2, is_hidden=lambda phrase: phrase == "The Color")
    assert [(successor.word, successor.count) for successor in result.successors] == [("Client", 2), ("Christmas", 1)]
    assert (result.total_count, result.omitted_count) == (10, 7)


def test_hidden_state_is_reported_as_unknown():
    with pytest.raises(UserError, match="does not know"):
        get_successors(make_fish_voice(), ["red"], is_hidden=lambda phrase: "red" in phrase)


@pytest.mark.parametrize("limit", [1, 10, 100])
def test_limit_returns_most_frequent_successors_with_exact_counts(limit):
    voice, expected_counts = make_zipf_voice()
    successors = get_successors(voice, ["the"], limit=limit).successors
    assert [successor.count for successor in successors] == [count for _, count in expected_counts.most_common(limit)]
    assert all(successor.count == expected_counts[successor.word] for successor in successors)


def test_top_successor_need_not_be_top_in_any_segment():
    segments = [[f"the v{v}w{w}" for w in range(400) for _ in range(4 if w < 8 else 1)] for v in range(3)]
    texts = [text for segment in segments for text in [*segment, "the steady", "the steady"]]
    assert list(get_probabilities(make_voice(texts, segment_size=len(texts) // 3), "the", limit=1)) == ["steady"]


def test_limit_avoids_decoding_most_tokens(monkeypatch):
    voice, expected_counts = make_zipf_voice()
    decoded_ids, tokens = [], MemorySegment.decode_token_ids
    monkeypatch.setattr(
        MemorySegment,
        "decode_token_ids",
        lambda self, token_ids: decoded_ids.extend(token_ids) or tokens(self, token_ids),
    )
    get_successors(voice, ["the"], limit=5)
    assert 0 < len(decoded_ids) < len(expected_counts) / 4


@pytest.mark.parametrize("segment_size", [1, 100])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["go north", "go south"], set()),
        (["go north", "go north", "go south"], {"north"}),
        (["go north now", "we go\nnorth"], {"north"}),
        (["go north and go north again"], set()),
        (["hi", "go north a b c go north a b c"], set()),
        (["hi", "go north a b c " * 3], set()),
        (["hi", "go north a b c " * 2, "go north a b c " * 2], {"north"}),
    ],
)
def test_two_message_rule_counts_messages_and_not_occurrences(texts, expected, segment_size):
    voice = make_voice(texts, segment_size=segment_size)
    assert set(get_probabilities(voice, "go", require_two_messages=True)) == expected


def test_two_message_rule_matches_a_direct_count_of_messages():
    rng = Random(2)
    for _ in range(150):
        messages = [rng.choices("abc", [6, 3, 1], k=rng.randint(1, 14)) for _ in range(rng.randint(1, 4))]
        voice = make_voice(map(" ".join, messages), segment_size=3)
        word = messages[0][0]
        counts = Counter(second for message in messages for first, second in set(pairwise(message)) if first == word)
        listed_words = set(get_probabilities(voice, word, require_two_messages=True)) - {None}
        assert listed_words == {second for second, count in counts.items() if count > 1}


def test_two_message_rule_applies_to_the_start_state_and_only_to_chat():
    assert get_probabilities(make_voice(["alone"]), require_two_messages=True) == {}
    assert get_probabilities(make_voice(["alone"], kind="prose"), require_two_messages=True) == {"alone": 1}


def test_hole_is_counted_as_omitted():
    assert get_probabilities(make_voice([f"at {HOLE_TOKEN} and", "at home"]), "at") == {"home": 0.5}
