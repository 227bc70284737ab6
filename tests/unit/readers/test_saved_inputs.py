"""The files in `inputs/`, each as an application or a spreadsheet saves it."""

import pytest

from models.errors import UserError
from tests.unit.readers.samples import INPUT_DIRECTORY, get_rejection_reason, read_path

CONVERSATION = [
    "are we still walking on sunday",
    "i think the weather is going to be fine",
    "the bus is going to be late again",
    "we can meet at the old bridge",
    "i left my boots at the cabin",
    "are we still taking the early train",
    "i think the bus leaves at nine",
]
SIX_PM = 1_710_439_200  # 2024-03-14T18:00:00Z


def read_input_texts(file_name):
    return [message.text for message in read_path(INPUT_DIRECTORY / file_name)[1]]


@pytest.mark.parametrize(
    ("file_name", "format_name", "author_count", "first_timestamp"),
    [
        ("whatsapp_ios.txt", "whatsapp", 2, SIX_PM + 10),
        ("irssi.log", "irc", 2, SIX_PM),
        ("weechat.log", "irc", 2, SIX_PM + 10),
        ("discord_copy_paste.txt", "export-txt", 2, SIX_PM),
        ("slack_day.json", "slack", 1, SIX_PM),
        ("sheet_text_column.csv", "csv", 2, SIX_PM - 18 * 3600),
        ("subtitles.srt", "subtitles", 0, None),
    ],
)
def test_conversation_is_read_without_names_or_times(file_name, format_name, author_count, first_timestamp):
    document, messages = read_path(INPUT_DIRECTORY / file_name)
    assert (document.format_name, [message.text for message in messages]) == (format_name, CONVERSATION)
    assert len({message.author_id for message in messages} - {None}) == author_count
    assert messages[0].timestamp == first_timestamp


@pytest.mark.parametrize(
    ("file_name", "expected_texts"),
    [
        ("whatsapp_android.txt", [*CONVERSATION, "bring water\nand a map"]),
        ("telegram_result.json", ["are we still walking on sunday", "the bus is late"]),
        ("sheet_one_column.csv", ["well, that went badly", 'she said "no" twice', "the bus is late"]),
    ],
)
def test_file_gives_expected_texts(file_name, expected_texts):
    assert read_input_texts(file_name) == expected_texts


def test_stray_byte_leaves_accents_intact():
    assert read_input_texts("mixed_encoding.txt")[::3] == ["the café is open until nine", "old client says olé"]


def test_exporter_placeholders_become_holes():
    assert [" ".join(text.split()) for text in read_input_texts("export_placeholders.json")] == [
        "it was in \x1a last week",
        "ask \x1a about the map",
        "ping \x1a for a lift",
        "come to #lounge later",
    ]


def test_export_without_content_names_intent():
    with pytest.raises(UserError, match="Message Content intent"):
        read_input_texts("export_blank_content.json")


def test_one_unambiguous_date_determines_order_for_file():
    document, messages = read_path(INPUT_DIRECTORY / "export_us_dates [123456789012345678].csv")
    assert [message.timestamp for message in messages] == [1_696_552_620, 1_698_239_100, 1_698_958_800]
    assert document.problems == []


def test_data_package_is_rejected(tmp_path):
    data = (INPUT_DIRECTORY / "data_package_without_c_prefix.zip").read_bytes()
    assert "data package" in get_rejection_reason(tmp_path, data, "package.zip")
