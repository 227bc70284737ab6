from models.generation.characteristic_words import find_characteristic_words
from models.markov.voice import Voice
from models.text.blocklist import Blocklist
from tests.support.voices import make_segment
from tests.unit.generation.examples import read_sample

MEMBER_TEXTS = [
    "the Zeppelin is in the hangar",
    "I love the zeppelin!",
    "a zeppelin needs a hangar",
    "secret secret secret secret",
    "ask <@300000000000000001> about 1937",
    "<@300000000000000001> knows 1937 too",
    *["one pasted confession"] * 3,
]


def find_words(blocked_phrases=(), limit=10):
    voice = Voice(((make_segment(MEMBER_TEXTS),),), (make_segment([*read_sample(), *MEMBER_TEXTS]),))
    return find_characteristic_words(voice, Blocklist(blocked_phrases), limit)


def test_overused_words_of_at_least_two_different_messages_are_found():
    assert find_words() == ["zeppelin", "hangar"]


def test_blocked_word_is_omitted_before_the_limit_applies():
    assert find_words(["zeppelin"], limit=1) == ["hangar"]
