from itertools import pairwise
from statistics import fmean, median

import pytest

from models.errors import UserError
from models.generation.generator import RecentOutputs
from models.generation.recent_outputs import MAX_SENTENCES
from models.generation.request import GenerationRequest
from models.markov.voice import Voice
from tests.support.voices import make_segment, make_voice
from tests.unit.generation.examples import (
    find_copies,
    generate_results,
    generate_texts,
    get_sample_voice,
    normalize_words,
    read_sample,
)


def get_trigrams(text):
    words = normalize_words(text)
    return list(zip(words, words[1:], words[2:], strict=False))


def test_same_seed_gives_same_sentences():
    assert generate_texts(get_sample_voice(), 5) == generate_texts(get_sample_voice(), 5)


@pytest.mark.parametrize("chaos", [3, 10])
@pytest.mark.parametrize(("min_words", "max_words"), [(3, 3), (5, 7), (12, 12), (30, 40), (100, 100)])
def test_word_limits_hold(min_words, max_words, chaos):
    sentences = generate_texts(get_sample_voice(), 4, min_words=min_words, max_words=max_words, chaos=chaos)
    assert all(min_words <= len(sentence.split()) <= max_words for sentence in sentences)
    assert not find_copies(sentences, read_sample())


@pytest.mark.parametrize("lengths", [range(1, 9), range(14, 40)])
def test_lengths_follow_the_voice_with_a_minimum_of_four_words(lengths):
    texts = [text for text in read_sample() if len(text.split()) in lengths]
    word_counts = [len(sentence.split()) for sentence in generate_texts(make_voice(texts), 30)]
    assert min(word_counts) >= 4
    assert median(word_counts) == pytest.approx(median(len(text.split()) for text in texts), abs=2)


def test_paragraph_has_the_requested_sentence_count():
    (paragraph,) = generate_texts(make_voice(text.rstrip(".!?") for text in read_sample()), 1, sentences=8, topic="cat")
    sentences = paragraph.split("\n")
    assert len(set(sentences)) == 8
    assert "cat" in sentences[0]
    assert not find_copies([paragraph, *sentences], read_sample())


def test_paragraph_is_truncated_to_max_chars():
    (paragraph,) = generate_texts(get_sample_voice(), 1, sentences=8, max_chars=150)
    assert 75 < len(paragraph) <= 150


def test_higher_chaos_generates_more_unseen_trigrams():
    known_trigrams = {trigram for text in read_sample() for trigram in get_trigrams(text)}
    low, medium, high = (
        fmean(
            trigram not in known_trigrams
            for text in generate_texts(get_sample_voice(), 20, chaos=chaos)
            for trigram in get_trigrams(text)
        )
        for chaos in (1, 8, 10)
    )
    assert low < 0.15 < medium < high


def test_order_two_generates_only_known_trigrams():
    known_trigrams = {trigram for text in read_sample() for trigram in get_trigrams(text)}
    assert all(
        known_trigrams.issuperset(get_trigrams(sentence))
        for sentence in generate_texts(get_sample_voice(), 10, order=2)
    )


@pytest.mark.parametrize(
    "options", [{"chaos": 11}, {"order": 5}, {"min_words": 0}, {"min_words": 9, "max_words": 5}, {"sentences": 9}]
)
def test_options_out_of_range_are_refused(options):
    with pytest.raises(UserError):
        GenerationRequest(**options)


def test_recent_sentences_are_not_repeated():
    assert len(set(generate_texts(make_voice(read_sample()[:50]), 40))) == 40


def test_only_the_last_sentences_are_recorded():
    recent_outputs = RecentOutputs()
    for number in range(MAX_SENTENCES + 1):
        recent_outputs.add_sentence(["sentence", str(number)])
    recencies = [recent_outputs.get_recency(["sentence", str(number)]) for number in (0, 1, MAX_SENTENCES)]
    assert recencies == [0, 1, MAX_SENTENCES]


def test_fifty_short_messages_give_varied_sentences():
    texts = sorted(read_sample(), key=lambda text: abs(len(text.split()) - 4))[:50]
    sentences = generate_texts(make_voice(texts), 40)
    assert len(set(sentences)) >= 30
    assert all(first != second for first, second in pairwise(sentences))


def test_exhausted_voice_repeats_its_least_recent_sentence():
    sentences = generate_texts(make_voice(["we like green tea a lot", "they sell green hats in town"]), 4)
    assert sentences[0] != sentences[1]
    assert sentences[2:] == sentences[:2]


@pytest.mark.parametrize("options", [{}, {"sentences": 3}, {"min_words": 40}, {"topic": "cat"}, {"chaos": 10}])
def test_each_span_occurs_in_its_source_message(options):
    texts = list(dict.fromkeys(read_sample()))
    for result in generate_results(make_voice(texts, segment_size=300), 5, **options):
        span_texts = [result.text[span.start : span.end] for span in result.spans]
        assert len(result.source_keys) >= 2
        assert set(result.source_keys) == {span.source_key for span in result.spans}
        for span, span_text in zip(result.spans, span_texts, strict=True):
            if "chaos" in options:
                assert set(span_text.split()) <= set(texts[span.source_key].split())
            else:
                assert span_text in texts[span.source_key]
        if "chaos" not in options:
            assert " ".join(span_texts).split() == result.text.split()


def test_blend_weights_members_equally_regardless_of_message_count():
    large, small = make_segment(read_sample()), make_segment(read_sample("kitchen")[:70], first_key=10_000)
    voice = Voice(((large,), (small,)), (large, small))
    keys = [key for result in generate_results(voice, 40) for key in result.source_keys]
    assert fmean(key >= 10_000 for key in keys) == pytest.approx(0.5, abs=0.1)


def test_long_sentence_is_found_among_reposted_messages():
    lines = read_sample()
    texts = [" ".join(lines[start : start + 3]) for start in range(0, 300, 3)]
    reposts = [f"{opening} {text}" for text in texts for opening in ("again", "anyone", "sorry")]
    assert len(generate_texts(make_voice(texts + reposts), 6, min_words=60, max_words=100)) == 6
