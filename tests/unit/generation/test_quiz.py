from random import Random

import pytest

from models.generation.errors import InsufficientDataError
from models.generation.quiz import generate_quiz_pair
from models.markov.voice import Voice
from models.text.blocklist import Blocklist
from tests.support.voices import make_segment, make_voice
from tests.unit.generation.examples import (
    find_copies,
    get_sample_voice,
    normalize_words,
    read_sample,
)


def generate_pairs(voice, count=15, **options):
    rng = Random(1)
    return [generate_quiz_pair(voice, rng, **options) for _ in range(count)]


def test_generated_text_is_new_and_as_long_as_the_real_message():
    for pair in generate_pairs(get_sample_voice()):
        assert pair.real_text == read_sample()[pair.record.key]
        assert len(pair.generated_text.split()) == len(pair.real_text.split())
        assert not find_copies([pair.generated_text], read_sample())


def test_excluded_author_is_never_quoted():
    segments = make_segment(read_sample(), author_id=1), make_segment(read_sample("games"), author_id=2)
    assert {
        pair.record.author_id for pair in generate_pairs(Voice((segments,), segments), excluded_author_ids={1})
    } == {2}


def test_blocked_phrases_are_in_neither_text():
    assert not any(
        "the" in normalize_words(f"{pair.real_text} {pair.generated_text}")
        for pair in generate_pairs(get_sample_voice(), blocklist=Blocklist(["the"]))
    )


def test_real_message_passes_the_output_filter():
    voice = make_voice([*read_sample()[:100], *(f"({text}" for text in read_sample()[100:300])])
    assert not any(pair.real_text.startswith("(") for pair in generate_pairs(voice))


@pytest.mark.parametrize("texts", [[], ["hi", "ok then"], ["a b c d e f"]])
def test_too_few_messages_are_named_as_the_cause(texts):
    with pytest.raises(InsufficientDataError, match="more messages"):
        generate_quiz_pair(make_voice(texts), Random(1))
