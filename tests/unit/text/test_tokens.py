import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.text.cleanup import strip_control_characters
from models.text.tokens import (
    compute_lookup_key,
    compute_lookup_key_range,
    join_tokens,
    normalize_token,
    strip_spacing,
    tokenize,
)


@pytest.mark.parametrize(
    "text",
    [
        '(hi) "there"',
        "two\nlines of it",
        "cet été",
        "Привет, как дела?",
        "मैं आज बाज़ार जा रहा हूँ",
        "오늘 날씨가 좋네요",
        "私は「猫」が好きです。Pythonも！",
        "我喜欢《红楼梦》， 你呢？👩‍👩‍👧",
        "วันนี้ฉันไปกินข้าว ที่ตลาด555",
    ],
)
def test_joining_tokens_restores_the_text(text):
    assert join_tokens(tokenize(text)) == text


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab1 \n\t(「」。猫好きですก่้👩\u200d\x1f\x00").map(strip_control_characters))
def test_round_trip_changes_only_white_space(text):
    tokens = tokenize(text)
    assert all(map(strip_spacing, tokens))
    assert "".join(join_tokens(tokens).split()) == "".join(text.split())


@pytest.mark.parametrize("word", ["<a:party:123456789012345678>", "👩‍👩‍👧", "<@123>", "can't", "बाज़ार"])
def test_word_is_one_token(word):
    assert tokenize(f"so {word} then") == ["so", word, "then"]


def test_unspaced_run_is_split_into_words_with_their_punctuation():
    assert [strip_spacing(token) for token in tokenize("我喜欢「音乐」。")] == ["我", "喜欢", "「音乐」。"]


def test_only_code_keeps_its_indentation():
    code = "    if ready:\n        go()\n"
    assert join_tokens(tokenize(code, keep_indent=True)) == "if ready:\n    go()"
    assert join_tokens(tokenize(code)) == "if ready:\ngo()"


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("Can’t", "can't"),
        ('"Pizza!?"', "pizza"),
        ("\n**ÉTÉ**", "été"),
        ("«Да»,", "да"),
        ("ｆｕｌｌ", "full"),
        ("ok👍", "ok"),
    ],
)
def test_variants_share_a_lookup_form_and_key_range(token, expected):
    low, high = compute_lookup_key_range(expected)
    assert normalize_token(token) == expected
    assert low <= compute_lookup_key(token) <= high


@pytest.mark.parametrize("word", ["c++", "c#", ":)", "...", "👍", "#general"])
def test_normalization_keeps_significant_symbols(word):
    assert normalize_token(word) == word
