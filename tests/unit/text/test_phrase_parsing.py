import pytest

from models.text.phrase_parsing import InvalidPhraseError, PhraseProblem, expand_stored_phrase, parse_phrases


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a, b c, idiot*", ["a", "b c", "idiot*"]),
        ("\ufeffAnt\r\n\r\nbee,ant,\rcow  pat\n", ["ant", "bee", "cow pat"]),
        ('"hello, world", “ice cream” "tea"', ["hello world", "ice cream", "tea"]),
        ("'ant', can't", ["ant", "can't"]),
        ("||word||", ["word"]),
        ("||ant|| ||bee||", ["ant", "bee"]),
        ("||ant, bee||", ["ant", "bee"]),
        ("```\nant\nbee\n```", ["ant", "bee"]),
        ("- ant\n2. **bee**\n* cow\\*", ["ant", "bee", "cow*"]),
        ("ant; bee", ["ant", "bee"]),
        ("笨蛋，傻瓜、坏*", ["笨蛋", "傻瓜", "坏*"]),
        ("1,000 years, c++, :), <:kek:123>", ["1,000 years", "c++", ":)", "<:kek:123>"]),
    ],
)
def test_input_is_split_and_normalized(text, expected):
    assert parse_phrases(text) == expected
    assert [expand_stored_phrase(phrase) for phrase in expected] == [[phrase] for phrase in expected]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        *((pattern, PhraseProblem.PATTERN) for pattern in (r"/\d+/", "/bad/i", r"\bbad\b", "ba[dt]s", "bad.*", "a|b")),
        ("<@200000000000000001>", PhraseProblem.MENTION),
        ("<@&200000000000000001>", PhraseProblem.MENTION),
        ("*", PhraseProblem.TOO_BROAD),
        ("a*", PhraseProblem.TOO_BROAD),
        ("x" * 201, PhraseProblem.TOO_LONG),
    ],
)
def test_invalid_phrase_is_rejected_by_position_without_its_text(text, problem):
    with pytest.raises(InvalidPhraseError, match="Phrase 2 ") as error:
        parse_phrases(f"zebra, {text}")
    assert error.value.problem is problem
    assert "zebra" not in str(error.value)


@pytest.mark.parametrize("text", ["", " , ,", "||||", '""'])
def test_input_without_a_phrase_is_rejected(text):
    with pytest.raises(InvalidPhraseError) as error:
        parse_phrases(text)
    assert error.value.problem is PhraseProblem.EMPTY
