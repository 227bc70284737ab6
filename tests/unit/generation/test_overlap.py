from random import Random

import pytest

from models.generation.errors import InsufficientDataError
from models.generation.overlap import exceeds_overlap_limit, is_near_copy
from models.markov.voice import Voice
from models.text.tokens import tokenize
from tests.support.voices import make_segment, make_voice
from tests.unit.generation.examples import (
    FIVE_TEXTS,
    find_copies,
    generate_texts,
    get_sample_voice,
    read_sample,
    split_words,
)


def is_copy_of(text, texts):
    return exceeds_overlap_limit(tokenize(text), make_voice(texts).overlap_segments)


def make_numbered_words(start, stop):
    return " ".join(f"w{number}" for number in range(start, stop))


@pytest.mark.parametrize(("length", "max_overlap"), [(3, 2), (4, 3), (5, 4), (10, 7), (14, 10), (21, 15), (40, 15)])
def test_overlap_limit_is_70_percent_and_at_most_15_words(length, max_overlap):
    sentence = make_numbered_words(0, length)
    assert not is_copy_of(
        sentence,
        [
            f"so {make_numbered_words(0, max_overlap)} then",
            f"so {make_numbered_words(length - max_overlap, length)} then",
        ],
    )
    assert is_copy_of(sentence, [f"so {make_numbered_words(0, max_overlap + 1)} then"])
    assert is_copy_of(sentence, [f"so {make_numbered_words(length - max_overlap - 1, length)} then"])


def test_overlap_ignores_line_breaks():
    assert is_copy_of("one two\nthree four five six", ["one two three\nfour five\nsix"])


@pytest.mark.parametrize("vocabulary_size", [3, 6, 30])
def test_ngram_check_finds_every_copy_that_a_text_search_finds(vocabulary_size):
    rng = Random(vocabulary_size)

    def make_random_text(max_length):
        gaps = rng.choices("    \n", k=rng.randint(1, max_length))
        return "".join(f"{gap}w{rng.randrange(vocabulary_size)}" for gap in gaps)

    texts = [make_random_text(25) for _ in range(60)]
    texts += rng.choices(texts, k=40)
    segments = make_voice(texts, segment_size=40).overlap_segments
    sentences = [make_random_text(4) + rng.choice(texts) + make_random_text(4) for _ in range(200)]
    copies = set(find_copies(sentences, texts))
    outcomes = {(split_words(text) in copies, exceeds_overlap_limit(tokenize(text), segments)) for text in sentences}
    assert outcomes >= {(True, True), (False, False)}
    assert (True, False) not in outcomes


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("we met at noon and then ate lunch", True),
        ("We met, at the old mill at dawn", True),
        ("we met at the station and played cards", False),
    ],
)
def test_near_copy_is_a_source_with_words_cut_out_or_with_other_punctuation(sentence, expected):
    source = "we met at the old mill at noon and then we all ate lunch"
    assert is_near_copy(sentence.split(), [source.split()]) == expected


@pytest.mark.parametrize("chaos", [0, 3, 6, 10])
def test_no_sentence_is_a_copy(chaos):
    assert not find_copies(generate_texts(get_sample_voice(), 30, chaos=chaos), read_sample())


@pytest.mark.parametrize("messages", [100, 10_000])
def test_messages_posted_many_times_are_not_copied(messages):
    rng = Random(1)
    texts = rng.choices(read_sample()[: messages // 3], k=messages)
    assert not find_copies(generate_texts(make_voice(texts, segment_size=4000), 15), texts)


def test_member_voice_does_not_copy_other_members():
    other_texts = generate_texts(make_voice(FIVE_TEXTS), 10)
    member = make_segment(FIVE_TEXTS)
    voice = Voice(((member,),), (member, make_segment(other_texts)))
    assert not find_copies(generate_texts(voice, 10), FIVE_TEXTS + other_texts)


def test_five_messages_that_share_words_are_enough():
    assert not find_copies(generate_texts(make_voice(FIVE_TEXTS), 10), FIVE_TEXTS)


def test_fifty_messages_always_give_a_new_sentence():
    assert not find_copies(generate_texts(make_voice(read_sample()[:50]), 100), read_sample()[:50])


@pytest.mark.parametrize("texts", [[], ["only one message was ever outputs"], ["a b c d e", "f g h i j"]])
def test_voice_that_could_only_copy_raises_insufficient_data(texts):
    with pytest.raises(InsufficientDataError, match="I need"):
        generate_texts(make_voice(texts), 1)


@pytest.mark.parametrize("chaos", [3, 6, 10])
@pytest.mark.parametrize(
    "text", ["yesterday quillon secretly rehearsed eleven trombone solos in", "yesterday quillon rehearsed solos"]
)
def test_no_sentence_contains_a_whole_message_with_rare_words(text, chaos):
    sentences = generate_texts(make_voice([*read_sample()[:300], text]), 6, topic="yesterday quillon", chaos=chaos)
    assert all("yesterday quillon" in sentence for sentence in sentences)
    assert not any(text in sentence for sentence in sentences)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("good night, dear, see you tomorrow if the printer allows it", True),
        ("good night, see you all tomorrow if the old printer allows it", True),
        ("good night, my dear old friends, see you all tomorrow morning if the printer allows it", False),
    ],
)
def test_near_copy_is_a_source_with_few_words_inserted(sentence, expected):
    source = "good night, see you tomorrow if the printer allows it"
    assert is_near_copy(sentence.split(), [source.split()]) == expected
