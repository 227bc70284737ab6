from itertools import product
from random import Random

import msgspec
import pytest

from models.generation.errors import InsufficientDataError
from models.markov.voice import Voice
from models.text.blocklist import Blocklist
from tests.support.voices import make_segment, make_voice
from tests.unit.generation.examples import (
    FIRST_AUTHOR_ID,
    find_copies,
    generate_texts,
    make_messages,
    normalize_words,
    read_sample,
)

# Each subject has the words of its prompts and, disjoint from those, the words of its answers.
SUBJECTS = {
    "fruit": (
        ["apple", "pear", "plum", "grape", "melon", "fig"],
        ["red", "green", "blue", "pink", "grey", "black", "white"],
    ),
    "animals": (
        ["wolf", "bear", "lynx", "moose", "otter", "hare"],
        ["iron", "zinc", "gold", "lead", "tin", "copper", "nickel"],
    ),
    "trees": (
        ["oak", "elm", "ash", "birch", "cedar", "pine"],
        ["north", "south", "east", "west", "up", "down", "left"],
    ),
}


def make_exchanges():
    rng = Random(1)
    return [
        [(number % 3, " ".join(rng.sample(prompt_words, 3))), (3 + number % 2, " ".join(rng.sample(answer_words, 6)))]
        for number, (prompt_words, answer_words) in product(range(20), SUBJECTS.values())
    ]


def make_background():
    return [[(index % 5, text)] for index, text in enumerate(read_sample()[:200])]


def assert_answers_follow_the_subject(voice):
    for prompt_words, answer_words in SUBJECTS.values():
        for reply in generate_texts(voice, 4, reply_to=" ".join(prompt_words[:3])):
            assert set(reply.split()) <= set(answer_words)


@pytest.mark.parametrize("newest_first", [False, True])
def test_reply_uses_the_vocabulary_of_adjacent_answers(newest_first):
    messages = make_messages(make_exchanges() + make_background())
    assert_answers_follow_the_subject(make_voice(messages[::-1] if newest_first else messages))


def test_reply_reference_overrides_adjacency():
    exchanges = make_exchanges()
    # All prompts come first, and then all answers in another order.
    messages = make_messages([[prompt for prompt, _ in exchanges] + [answer for _, answer in exchanges[::-1]]])
    prompts, answers = messages[: len(exchanges)], messages[len(exchanges) :]
    prompts = [msgspec.structs.replace(prompt, author_id=FIRST_AUTHOR_ID) for prompt in prompts]
    for prompt, answer in zip(prompts[::-1], answers, strict=True):
        answer.reply_to_id = prompt.message_id
    assert_answers_follow_the_subject(make_voice(prompts + answers))


def test_messages_of_different_threads_are_not_exchanges():
    messages = make_messages(
        [[prompt, (9, "the wrong thread has other words"), answer] for prompt, answer in make_exchanges()]
    )
    for message in messages[1::3]:
        message.thread_id = 1_100_000_000_000_000_000
    assert_answers_follow_the_subject(make_voice(messages))


def test_member_voice_replies_only_with_the_messages_of_the_member():
    messages = make_messages(make_exchanges() + make_background())
    member_messages = [message for message in messages if message.author_id == FIRST_AUTHOR_ID + 3]
    voice = Voice(((make_segment(member_messages),),), (make_segment(messages, first_key=10_000),))
    assert_answers_follow_the_subject(voice)


@pytest.mark.parametrize("prompt", ["", "xylophonist zeppelin", "?", "\x00", "word " * 2000, "is the printer working?"])
@pytest.mark.parametrize("chaos", [3, 10])
def test_any_prompt_is_answered_without_a_copy(prompt, chaos):
    texts = read_sample()[:200]
    voice = make_voice(make_messages([[(index % 2, text) for index, text in enumerate(texts)]]))
    assert not find_copies(generate_texts(voice, 2, reply_to=prompt, chaos=chaos), texts)


@pytest.mark.parametrize("kind", ["chat", "prose"])
def test_voice_without_exchanges_takes_up_the_rarest_known_word(kind):
    voice = make_voice(make_messages([[(1, text) for text in read_sample()]]), kind=kind)
    assert all("printer" in normalize_words(reply) for reply in generate_texts(voice, 3, reply_to="the qqq printer"))


@pytest.mark.parametrize(("min_words", "max_words"), [(5, 5), (8, 12), (40, 50)])
def test_reply_respects_word_limits(min_words, max_words):
    voice = make_voice(read_sample())
    replies = generate_texts(voice, 2, reply_to="the printer is broken", min_words=min_words, max_words=max_words)
    assert all(min_words <= len(reply.split()) <= max_words for reply in replies)


def make_phrase_conversations(author_numbers):
    greetings = [[(9, "gm everyone"), (number, "morning sunshine")] for number in author_numbers]
    return make_messages([*greetings, *make_background()])


def test_phrase_of_three_members_is_a_reply_and_a_short_output():
    voice = make_voice(make_phrase_conversations([1, 2, 3]))
    assert "morning sunshine" in generate_texts(voice, 6, reply_to="gm")
    assert generate_texts(voice, 1, max_words=2, topic="sunshine") == ["morning sunshine"]
    assert "morning sunshine" in generate_texts(voice, 5, min_words=1, max_words=3)


@pytest.mark.parametrize("options", [{"reply_to": "gm"}, {"max_words": 3}, {}])
def test_phrase_of_two_members_is_never_generated(options):
    voice = make_voice(make_phrase_conversations([1, 2] * 10))
    assert not any("morning sunshine" in text for text in generate_texts(voice, 15, **options))


def test_phrase_without_authors_is_not_common():
    with pytest.raises(InsufficientDataError, match="3 members"):
        generate_texts(make_voice(["lol"] * 10 + list(read_sample()[:50])), 1, max_words=2)


def test_default_request_never_gives_a_phrase():
    voice = make_voice(make_phrase_conversations(range(50)))
    assert all(len(text.split()) >= 4 for text in generate_texts(voice, 15))


def test_blocked_phrase_is_not_a_reply():
    voice = make_voice(make_phrase_conversations([1, 2, 3]))
    assert "sunshine" not in " ".join(generate_texts(voice, 3, Blocklist(["sunshine"]), reply_to="gm"))


def test_member_voice_gives_only_those_common_phrases_that_the_member_posted():
    messages = make_messages(
        [[(n, "gm")] for n in (1, 2, 3)] + [[(n, "lol")] for n in (2, 3, 4)] + [[(1, "my secret")]]
    )
    member_messages = [message for message in messages if message.author_id == FIRST_AUTHOR_ID + 1]
    voice = Voice(((make_segment(member_messages),),), (make_segment(messages),))
    assert generate_texts(voice, 3, max_words=2) == ["gm"] * 3


def make_greeting_conversations():
    answers = {
        "night": ["sleep well and dream of toast", "see you all tomorrow", "and sweet dreams", "i am off to bed too"],
        "morning": ["i hope you slept well", "the coffee is ready", "and see you at work", "i am off to school"],
    }
    return [
        [(9, f"good {time}"), (number % 4, f"good {time}{ending}")]
        for time, rests in answers.items()
        for number, ending in enumerate(["", "", "", *(f", {rest}" for rest in rests)])
    ]


@pytest.mark.parametrize(("time", "other_time"), [("night", "morning"), ("morning", "night")])
def test_reply_retains_the_word_that_the_closest_answers_agree_on(time, other_time):
    voice = make_voice(make_messages(make_greeting_conversations() + make_background()))
    for words in map(normalize_words, generate_texts(voice, 8, reply_to=f"good {time}")):
        assert time in words
        assert other_time not in words


def test_replies_mix_phrases_with_splices_and_are_mostly_distinct():
    phrases = [[(9, "guess what"), (author, f"wow{number}")] for number, author in product(range(40), range(3))]
    sentences = [[(9, "guess what"), (1, text)] for text in read_sample()[:150]]
    replies = generate_texts(make_voice(make_messages(phrases + sentences)), 100, reply_to="guess what")
    assert 0.3 < sum(len(reply.split()) == 1 for reply in replies) / len(replies) < 0.65
    assert len(set(replies)) >= 0.8 * len(replies)
