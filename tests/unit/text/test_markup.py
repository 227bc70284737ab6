import pytest

from models.text.markup import has_invalid_indentation, has_unpaired_single_quote, is_balanced, is_balanced_code


@pytest.mark.parametrize(
    "text",
    [
        '(hi) "there"',
        "**bold** and *slanted* and ~~gone~~ and __under__",
        "***both*** at once",
        "call `f(` like so",
        "nice :) or not :(",
        "snake_case and 2 * 3",
        "<a:party_time:123> :thumbs_up:",
        r"¯\_(ツ)_/¯ -_-",
        r"a \* b",
        "it's “fine” and «bien»",
        "「猫」と《书》",
    ],
)
def test_balanced_text_passes(text):
    assert is_balanced(text)


@pytest.mark.parametrize(
    "text",
    [
        "(hi",
        "hi)",
        "([)]",
        'say "hi',
        'end" and "start',
        "**bold",
        "a** b **c",
        "`code",
        "~~gone",
        "||hid",
        "“hi",
        "「猫",
    ],
)
def test_unbalanced_text_fails(text):
    assert not is_balanced(text)


@pytest.mark.parametrize(
    ("code", "expected"), [('f(*a, ")")', True), ("g('[')", True), ("f(a", False), ('x = "a', False), ("```", False)]
)
def test_code_is_balanced_if_brackets_and_strings_close(code, expected):
    assert is_balanced_code(code) == expected


@pytest.mark.parametrize(("text", "expected"), [("it's 'fine' now", False), ("run 'apt now", True), ("now' ok", True)])
def test_single_quotes_are_distinguished_from_apostrophes(text, expected):
    assert has_unpaired_single_quote(text) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("if a:\n    b\nc", False),
        ("if a:\nb", True),
        ("if a:", True),
        ("if a:\n            b", True),
        ("a\n    b", True),
    ],
)
def test_indentation_must_match_the_block_structure(code, expected):
    assert has_invalid_indentation(code) == expected
