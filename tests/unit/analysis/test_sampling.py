from collections import Counter
from itertools import islice, pairwise
from random import Random

import pytest

from models.analysis.sampling import sample_sentences
from models.errors import UserError
from models.text.tokens import HOLE_TOKEN
from tests.support.voices import make_voice
from tests.unit.analysis.examples import FISH, TITLES, make_fish_voice, make_title_voice


def take_sentences(voice, count=1, **options):
    return list(islice(sample_sentences(voice, Random(1), **options), count))


def test_sampled_frequencies_match_the_counts():
    sentences = take_sentences(make_fish_voice(), 2000)
    pairs = (pair for sentence in sentences for pair in pairwise([*sentence.split(), None]))
    after_fish = Counter(second for first, second in pairs if first == "fish")
    shares = {word: count / after_fish.total() for word, count in after_fish.items()}
    assert shares == pytest.approx({"two": 0.25, "red": 0.25, "blue": 0.25, None: 0.25}, abs=0.02)
    assert sentences.count("One fish") == pytest.approx(500, abs=60)


def test_segments_are_weighted_by_their_counts():
    second_words = Counter(title.split()[1] for title in take_sentences(make_title_voice(), 2000))
    assert [second_words["Color"], second_words["Client"], second_words["Con"]] == pytest.approx(
        [600, 400, 200], abs=60
    )


def test_order_one_makes_new_titles():
    assert {"The Color of a Killer", "The Cold Heart of Love: Jacey's Story"} <= set(
        take_sentences(make_title_voice(), 500)
    )


def test_min_words_preserves_first_and_last_words():
    endings = {title.split()[-1] for title in TITLES}
    for words in map(str.split, take_sentences(make_title_voice(), 300, min_words=3)):
        assert (len(words) >= 3, words[0], words[-1] in endings) == (True, "The", True)


def test_walk_over_max_words_is_rejected_and_not_truncated():
    assert set(take_sentences(make_fish_voice(), 100, max_words=3)) == {"One fish"}


@pytest.mark.parametrize("order", [2, 3, 4])
def test_higher_order_reproduces_text_without_branches(order):
    assert take_sentences(make_fish_voice(), order=order) == [FISH]


def test_start_words_take_the_case_of_the_voice():
    assert set(take_sentences(make_title_voice(), 50, start="the client")) == {"The Client", "The Client List"}


def test_line_breaks_and_unspaced_scripts_are_preserved():
    text = "我们喜欢电影\nand more"
    assert take_sentences(make_voice([text]), start="我们喜欢") == [text]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": "Color"}, "begins with"),
        ({"min_words": 8}, "No random walk"),
        ({"max_words": 1}, "No random walk"),
        ({"min_words": 5, "max_words": 4}, r"max_words \(4\)"),
        ({"order": 5}, "1 to 4"),
    ],
)
def test_unsatisfiable_request_raises_an_error_naming_the_cause(options, cause):
    with pytest.raises(UserError, match=cause):
        take_sentences(make_title_voice(), max_steps=500, **options)


def test_walk_never_crosses_a_hole():
    voice = make_voice([f"the docs are at {HOLE_TOKEN} and they are good", "we are at home"])
    sentences = take_sentences(voice, 100)
    assert "the docs are at home" in sentences
    assert not any(HOLE_TOKEN in sentence or "they" in sentence for sentence in sentences)
