import pytest

from models.generation.errors import UnknownTopicError
from models.generation.filters import OutputFilter, has_repetition
from models.text.blocklist import Blocklist
from tests.support.voices import make_voice
from tests.unit.generation.examples import (
    FIVE_TEXTS,
    find_copies,
    generate_texts,
    make_preprocessed_voice,
    normalize_words,
    read_sample,
)


def make_decorated_texts(decorate):
    """Return some of the sample chat, each message rewritten from its first two words and the rest."""
    split = (text.split() for text in read_sample()[:150])
    return [decorate(" ".join(words[:2]), " ".join(words[2:])) for words in split if len(words) > 4]


def test_spoiler_is_never_generated():
    voice = make_preprocessed_voice([*FIVE_TEXTS, "the ending is ||she was a ghost|| honestly"])
    assert not any("ghost" in sentence for sentence in generate_texts(voice, 5, topic="ending"))
    with pytest.raises(UnknownTopicError):
        generate_texts(voice, 1, topic="ghost")


@pytest.mark.parametrize("emoji", ["<a:party:123456789012345678>", "👩‍👩‍👧"])
def test_emoji_are_not_split(emoji):
    (sentence,) = generate_texts(
        make_preprocessed_voice([*FIVE_TEXTS, f"my family {emoji} sat in the car"]), 1, topic=emoji
    )
    assert emoji in sentence.split()


def test_topic_is_found_inside_brackets():
    (sentence,) = generate_texts(make_preprocessed_voice([*FIVE_TEXTS, '(hi) "there" said the cat']), 1, topic="hi")
    assert sentence.startswith('(hi) "there"')


@pytest.mark.parametrize("chaos", [3, 10])
@pytest.mark.parametrize(("opener", "closer"), [("(", ")"), ('"', '"'), ("**", "**"), ("`", "`"), ("“", "”")])
def test_delimiters_are_balanced(opener, closer, chaos):
    texts = [*read_sample()[150:300], *make_decorated_texts(lambda head, rest: f"{head} {opener}{rest}{closer}")]
    sentences = generate_texts(make_voice(texts), 15, chaos=chaos)
    assert any(opener in sentence for sentence in sentences)
    for sentence in sentences:
        assert sentence.count(opener) == sentence.count(closer)
        assert (sentence.count(opener) + sentence.count(closer)) % (4 if opener == closer else 2) == 0


@pytest.mark.parametrize("mark", ["!", "$", ">>"])
def test_no_sentence_begins_like_a_command(mark):
    voice = make_voice(
        [*read_sample()[150:300], *make_decorated_texts(lambda head, rest: f"{mark}{head} {rest}")], kind="lines"
    )
    assert not any(sentence.startswith(mark) for sentence in generate_texts(voice, 15, prefix=">>"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no no no", True),
        ("a b A B!", True),
        ("a b c and a b c", True),
        ("very very good", False),
        ("a b c a b", False),
    ],
)
def test_repetition_is_distinguished_from_emphasis(text, expected):
    assert has_repetition(normalize_words(text), 3) == expected


@pytest.mark.parametrize("chaos", [3, 10])
def test_word_repeated_200_times_causes_no_repetition(chaos):
    voice = make_voice([*read_sample()[:30], "the " + "wat " * 200 + "is on"])
    assert not any("wat wat wat" in sentence for sentence in generate_texts(voice, 20, chaos=chaos))


@pytest.mark.parametrize("chaos", [3, 10])
@pytest.mark.parametrize(
    "line", ["you should buy the zeppelin in my shop", "you should buy the zeppelin in my shop {}"]
)
def test_line_pasted_500_times_does_not_dominate(line, chaos):
    voice = make_voice([*read_sample()[:200], *map(line.format, range(500))])
    assert sum("zeppelin" in sentence for sentence in generate_texts(voice, 30, chaos=chaos)) <= 4


def test_word_of_4000_characters_is_never_generated():
    texts = [*FIVE_TEXTS, f"the cat sat on {'a' * 4000} in the garden"]
    assert max(map(len, generate_texts(make_voice(texts), 10))) <= 2000


def test_blocked_word_is_not_spelled_across_a_splice_point():
    texts = ["we saw x b a in town", "they got a d on paper", "she wore a badge to work", *FIVE_TEXTS]
    assert any("b a d" in sentence for sentence in generate_texts(make_voice(texts), 8, topic="b"))
    assert not any(
        "b a d" in sentence for sentence in generate_texts(make_voice(texts), 8, Blocklist(["bad"]), topic="b")
    )
    assert "badge" in generate_texts(make_voice(texts), 1, Blocklist(["bad"]), topic="badge")[0]


def test_blocked_word_is_neither_a_topic_nor_generated():
    voice, blocklist = make_voice(read_sample()[:100]), Blocklist(["THE"])
    sentences = generate_texts(voice, 20, blocklist)
    assert not any("the" in normalize_words(sentence) for sentence in sentences)
    assert not find_copies(sentences, read_sample()[:100])
    with pytest.raises(UnknownTopicError):
        generate_texts(voice, 1, blocklist, topic="the")


def test_member_who_opted_out_is_not_mentioned():
    voice = make_voice([*read_sample()[150:300], *make_decorated_texts(lambda head, rest: f"{head} <@7> {rest}")])
    assert any("<@7>" in sentence for sentence in generate_texts(voice, 15))
    assert not any("<@7>" in sentence for sentence in generate_texts(voice, 15, Blocklist(member_ids={7})))


@pytest.mark.parametrize("chaos", [3, 10])
@pytest.mark.parametrize("mention", ["<@300000000000000001>", "<@&300000000000000002>", "@otter"])
def test_no_sentence_begins_with_a_mention(mention, chaos):
    voice = make_voice(f"{mention} {text}" for text in read_sample()[:150])
    assert not any("@" in sentence.split()[0] for sentence in generate_texts(voice, 10, chaos=chaos))


@pytest.mark.parametrize("options", [{}, {"chaos": 10}, {"topic": "docs"}, {"min_words": 30}])
def test_no_sentence_spans_a_dropped_link(options):
    texts = [*read_sample()[:100], *(f"the docs are at https://example.com/{n} and {n} are good" for n in range(3))]
    for sentence in generate_texts(make_preprocessed_voice(texts), 6, **options):
        assert "docs are at and" not in sentence
        assert sentence.isprintable()


@pytest.mark.parametrize(
    ("text", "expected"),
    [("good night! sleep well and sleep well.", False), ("if you want to come, tell me if you can drive", True)],
)
def test_only_a_short_sentence_may_not_repeat_a_word_pair(text, expected):
    assert OutputFilter("chat", Blocklist(), "!", 2000).is_sentence_allowed(text.split()) == expected
