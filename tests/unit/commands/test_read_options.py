import pytest

from bot.commands.parsers.read_options import extract_read_options
from models.errors import UserError
from models.readers.options import ReadOptions


@pytest.mark.parametrize(
    ("text", "slash_options", "expected_options", "expected_words"),
    [
        ("as:crew confirm", {}, {}, ["as:crew", "confirm"]),
        ("Format:WhatsApp as:crew", {}, {"format_name": "whatsapp"}, ["as:crew"]),
        (
            "chat:“Our group” chat: games author:<@42>",
            {},
            {"chat_names": ("Our group", "games"), "author_names": ("42",)},
            [],
        ),
        (
            "",
            {"author": "Lima, Ana; Bo", "column": "Said"},
            {"author_names": ("Lima, Ana", "Bo"), "text_column": "Said"},
            [],
        ),
    ],
)
def test_read_options_are_extracted(text, slash_options, expected_options, expected_words):
    options, remaining_text = extract_read_options(text, **slash_options)
    assert (options, remaining_text.split()) == (ReadOptions(**expected_options), expected_words)


@pytest.mark.parametrize(
    ("text", "cause"), [("format:fax", "no format"), ("chat:", "needs a value"), ("column:a column:b", "one value")]
)
def test_invalid_option_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        extract_read_options(text)
