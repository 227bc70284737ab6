import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.markov.batch import MAX_MESSAGE_TOKENS
from models.markov.preprocessing import MessagePreprocessor, SkipReason, get_identity_tokens
from models.text.cleanup import mark_holes
from models.text.quarantine import find_texts_to_quarantine
from models.text.tokens import HOLE_TOKEN, join_tokens, tokenize

BOT_ID = 300000000000000001
PREPROCESSOR = MessagePreprocessor("!", BOT_ID, ("Mimic",))
FRAGMENTS = [
    *("word", " ", " ", "\n", "||", "```", "`", "https://a.example/b", "example.xyz/c", "example.com", "a@example.org"),
    *("[label](https://a.example)", "<@!12>", "</roll:12>", "\x1b[32m", "\x0304", "\x1f", HOLE_TOKEN, "猫が好き", "."),
]
message_texts = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("t!rank heron", SkipReason.COMMAND),
        (f"hello <@{BOT_ID}>", SkipReason.ADDRESSED_TO_BOT),
        ("hey Mimic, what about the printer", SkipReason.ADDRESSED_TO_BOT),
        ("my password is hunter2", SkipReason.SECRET),
        ("https://example.com\n||spoiler||", SkipReason.EMPTY),
        ("a " * (MAX_MESSAGE_TOKENS + 1), SkipReason.TOO_LONG),
    ],
    ids=lambda value: value[:20],
)
def test_chat_message_is_skipped_with_a_reason(text, reason):
    assert PREPROCESSOR.preprocess_text(text) is reason


@pytest.mark.parametrize("text", ["t!rank heron", "Mimic, my password is hunter2", "see example.com ||now||"])
def test_other_kinds_are_kept_as_written(text):
    assert PREPROCESSOR.preprocess_text(f"\x1b[1m{text}", "prose") == text.split()


def test_hole_separates_the_words_around_a_dropped_link():
    tokens = PREPROCESSOR.preprocess_text("the docs are at https://example.com and they are so good")
    assert tokens[3:6] == ["at", HOLE_TOKEN, "and"]


@pytest.mark.parametrize("text", ["at example.xyz/a and", "see\nhttps://example.com\n||b|| now", "我在||家||里"])
def test_joined_tokens_with_holes_are_preprocessed_to_the_same_tokens(text):
    tokens = PREPROCESSOR.preprocess_text(text)
    assert PREPROCESSOR.preprocess_text(join_tokens(tokens)) == tokens


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("at https://example.com/a and ||b||", "chat", ["at", "and"]),
        ("at example.xyz/claim?id=7 or example.com", "chat", ["at", "example.xyz/claim?id=7", "or", "example.com"]),
        ("a\nb@example.org c [d](https://example.com)", "chat", ["a", "\nc", "d"]),
        ("\x1b[32mgreen \x0304red", "chat", ["[32mgreen", "04red"]),
        ("pk;switch password: hunter2", "chat", ["pk;switch", "password:", "hunter2"]),
        (f"at {HOLE_TOKEN} and", "chat", ["at", "and"]),
        ("\x1b[1mat https://example.com", "lines", ["[1mat", "https://example.com"]),
        ("if a:\n    b", "code", ["if", "a:", "\n    b"]),
    ],
)
def test_identity_tokens_equal_those_of_the_first_release(text, kind, expected):
    assert get_identity_tokens(text, kind) == expected


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(message_texts, st.sampled_from(["chat", "lines", "code"]))
def test_passing_current_tokens_never_changes_the_identity(text, kind):
    tokens = PREPROCESSOR.preprocess_text(text, kind)
    if not isinstance(tokens, SkipReason):
        assert get_identity_tokens(text, kind, tokens) == get_identity_tokens(text, kind)


def test_identity_reuses_the_tokens_of_an_ordinary_message():
    tokens = PREPROCESSOR.preprocess_text("two\nlines")
    assert get_identity_tokens("two\nlines", "chat", tokens) is tokens


@pytest.mark.parametrize(
    ("stored_text", "expected"),
    [
        ("the gift is at example.xyz/claim?id=7", True),
        ("my password is hunter2", True),
        ("run main.py and/or node.js", False),
        (f"the docs are at {HOLE_TOKEN} now", False),
    ],
)
def test_stored_text_with_a_secret_or_link_is_quarantined(stored_text, expected):
    assert find_texts_to_quarantine(["hello", stored_text, "bye"]) == ({1} if expected else set())


_TEXT_FRAGMENTS = [*"aW1 ./:@`|<>!()[]\n\t\r\x1a\x1b\x7fé猫", "www.", "://", "```", "||", "<@!", "</a:1>", "com", "a@b"]


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.lists(st.lists(st.sampled_from(_TEXT_FRAGMENTS), max_size=8).map("".join), min_size=20, max_size=20))
def test_chunk_gives_the_tokens_of_each_text_after_the_whole_cleanup(texts):
    for text, result in zip(texts, PREPROCESSOR.preprocess_texts(texts), strict=True):
        assert result == PREPROCESSOR.preprocess_text(text)
        if isinstance(result, list):
            assert result == tokenize(mark_holes(text))


@pytest.mark.parametrize(
    "text", ["a.org", "x://y", "www.1", "```a```", "||a||", "</a:1>", "<@!1>", "a@b.co", "a\x7f", "a\nb"]
)
def test_no_cleanup_rule_is_skipped_for_ascii_text(text):
    assert PREPROCESSOR.preprocess_text(f"see {text}") == tokenize(mark_holes(f"see {text}")) != ["see", text]
