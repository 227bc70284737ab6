from random import Random

import pytest

from models.generation.errors import UnknownTopicError
from models.generation.index_cache import IndexCache
from models.generation.word_statistics import UNKNOWN_WORD_ID
from tests.support.voices import make_voice
from tests.unit.generation.examples import (
    FIVE_TEXTS,
    find_copies,
    generate_texts,
    get_sample_voice,
    normalize_words,
    read_sample,
)


@pytest.mark.parametrize("topic", ["kitchen", "floor", "KITCHEN", "Floor?!", '"kitchen', "bird"])
def test_topic_matches_any_position_case_and_punctuation(topic):
    sentences = generate_texts(make_voice(FIVE_TEXTS), 3, topic=topic)
    assert all(normalize_words(topic)[0] in normalize_words(sentence) for sentence in sentences)
    assert not find_copies(sentences, FIVE_TEXTS)


@pytest.mark.parametrize("stored", ["can't", "can’t"])
@pytest.mark.parametrize("topic", ["can't", "Can’t"])
def test_either_apostrophe_finds_the_other(stored, topic):
    (sentence,) = generate_texts(make_voice([*FIVE_TEXTS, f"my fish {stored} sleep in the bath"]), 1, topic=topic)
    assert stored in sentence


def test_nearly_every_word_can_be_a_topic():
    vocabulary = sorted({word for text in read_sample() if len(text.split()) >= 5 for word in normalize_words(text)})
    topics, index_cache = Random(1).sample(vocabulary, 60), IndexCache()
    sentences = [generate_texts(get_sample_voice(), 1, index_cache=index_cache, topic=topic)[0] for topic in topics]
    assert all(topic in normalize_words(sentence) for topic, sentence in zip(topics, sentences, strict=True))
    assert not find_copies(sentences, read_sample())


@pytest.mark.parametrize("chaos", [3, 10])
def test_topic_phrase_stays_contiguous(chaos):
    assert all(
        "coffee machine" in text.lower()
        for text in generate_texts(get_sample_voice(), 8, topic="Coffee machine", chaos=chaos)
    )


def test_unknown_phrase_falls_back_to_its_rarest_known_word():
    assert all(
        "garden" in sentence for sentence in generate_texts(make_voice(FIVE_TEXTS), 3, topic="the zeppelin garden")
    )


@pytest.mark.parametrize(
    ("stored", "topic"),
    [
        ("printer", "printers"),
        ("printers", "printer"),
        ("berry", "berries"),
        ("couch", "couches"),
        ("otter", "otter's"),
        ("<:kekw:123456789012345678>", ":kekw:"),
        ("<a:KEKW:123456789012345678>", ":kekw:"),
    ],
)
def test_topic_matches_inflections_and_custom_emoji(stored, topic):
    (sentence,) = generate_texts(make_voice([*FIVE_TEXTS, f"my {stored} sat in the car"]), 1, topic=topic)
    assert stored in sentence.split()


def test_topic_prefers_its_exact_form_and_is_not_shortened_to_another_word():
    voice = make_voice([*FIVE_TEXTS, "my cats sat in the car", "my plan is in the box"])
    assert all("cats" in sentence for sentence in generate_texts(voice, 3, topic="cats"))
    with pytest.raises(UnknownTopicError):
        generate_texts(voice, 1, topic="planes")


@pytest.mark.parametrize(
    "text", ["zeppelin", "Hindenburg zeppelin brannte lichterloh", "x " * 40 + "zeppelin in the sky"]
)
def test_topic_in_an_unusual_message_gives_a_sentence(text):
    (sentence,) = generate_texts(make_voice([*read_sample()[:200], text]), 1, topic="zeppelin")
    assert "zeppelin" in sentence


@pytest.mark.parametrize("chaos", [3, 10])
@pytest.mark.parametrize("options", [{"topic": "zeppelin"}, {"start": "zeppelin"}, {"topic": "big zeppelin"}])
@pytest.mark.parametrize("copy_count", [1, 3])
def test_topic_outside_the_index_is_found_in_the_segments(options, chaos, copy_count):
    texts = [*["zeppelin fans saw a big zeppelin in the sky today"] * copy_count, *read_sample()]
    voice, index_cache = make_voice(texts, segment_size=100), IndexCache(max_index_size=600)
    for seed in range(10):
        if index_cache.load_index(voice, seed).encode_words(["zeppelin"]) == UNKNOWN_WORD_ID:
            break
        index_cache.clear()
    assert index_cache.get_byte_count()
    sentences = generate_texts(voice, 3, index_cache=index_cache, chaos=chaos, **options)
    assert all("zeppelin" in sentence for sentence in sentences)


def test_topic_that_was_only_ever_pasted_is_found():
    voice = make_voice([*read_sample(), *["we saw a zeppelin in the sky today"] * 3])
    assert all("zeppelin" in sentence for sentence in generate_texts(voice, 3, topic="zeppelin"))


@pytest.mark.parametrize("option", ["topic", "start"])
def test_error_does_not_repeat_an_unknown_word(option):
    with pytest.raises(UnknownTopicError) as error:
        generate_texts(get_sample_voice(), 1, **{option: "zeppelin"})
    assert "zeppelin" not in str(error.value)


@pytest.mark.parametrize("chaos", [3, 10])
def test_start_sets_the_first_words(chaos):
    assert all(
        normalize_words(text)[:2] == ["the", "cat"]
        for text in generate_texts(get_sample_voice(), 8, start="the CAT", chaos=chaos)
    )


def test_start_must_begin_a_stored_message():
    with pytest.raises(UnknownTopicError):
        generate_texts(make_voice(FIVE_TEXTS), 1, start="cat")


def test_start_topic_and_length_combine():
    for sentence in map(
        normalize_words, generate_texts(get_sample_voice(), 5, start="i", topic="cat", min_words=8, max_words=14)
    ):
        assert sentence[0] == "i"
        assert "cat" in sentence
        assert 8 <= len(sentence) <= 14


@pytest.mark.parametrize("text", ["Alert zeppelin!", "heh heh heh, a zeppelin is in the sky"])
def test_topic_is_placed_between_other_messages_if_its_own_start_is_unusable(text):
    (sentence,) = generate_texts(
        make_voice([*read_sample()[:200], text]), 1, topic="zeppelin", min_words=9, max_words=14
    )
    assert "zeppelin" in sentence
    assert text not in sentence
