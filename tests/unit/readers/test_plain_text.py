import textwrap

import pytest

from models.readers.registry import FORMAT_NAMES
from tests.unit.readers.samples import (
    LINES,
    PROSE,
    SAMPLES,
    VERSE,
    get_rejection_reason,
    read_file,
    read_texts,
)

LONG_PARAGRAPH = " ".join(PROSE.split())


def test_every_format_but_code_has_a_sample():
    assert {*SAMPLES, "code"} == set(FORMAT_NAMES)


@pytest.mark.parametrize(
    ("data", "format_name"),
    [
        (LINES, "lines"),
        (LINES.replace(" ", "\xa0"), "lines"),
        (LINES.replace("\n", "\n\n"), "lines"),
        ("One fish two fish red fish blue fish", "lines"),
        ("The Con\nThe Clique\n\nThe Colony\nThe Client\nThe Client List\n", "lines"),
        ("3:10 to Yuma\n2001: A Space Odyssey\n12 Angry Men\n1984\n11:14\nNoon\n", "lines"),
        ("ANA: Who goes there?\nBO: Only the ferryman.\nANA: At 12:00?\n", "lines"),
        ("".join(f"3:{verse} And the tide came in\n" for verse in range(1, 31)), "lines"),
        ("Breakfast — 8:00 AM\neggs and toast\nLunch — 1:00 PM\nsoup\n", "lines"),
        ("<@412345678901234567> welcome\n<@523456789012345678> thanks\n", "lines"),
        ("<b>bold</b> is a tag\n<p> opens and </p> closes\n", "lines"),
        ("text, she said\nand nothing more was sent\nthat night\n", "lines"),
        (f"{PROSE}\n6:00 Harbour\n7:15 Lighthouse\n9:40 Island\n\n{PROSE}", "prose"),
        ("{sighs} fine\nhave it your way\n", "lines"),
        ('{"text": "hi"} is what it printed\nand then it crashed\nany ideas\n', "lines"),
        ('["quoted"] at the start\nand plain after\n', "lines"),
        ("[1]\nis a footnote\n", "lines"),
        (PROSE, "prose"),
        (PROSE.replace("quay had", "quay of Saint-Malo had"), "prose"),
        (f"{LONG_PARAGRAPH}\n\n{LONG_PARAGRAPH}\n", "prose"),
        (f"{LONG_PARAGRAPH}\n{LONG_PARAGRAPH}\n", "prose"),
        (textwrap.fill(" ".join([LONG_PARAGRAPH] * 30), 60), "prose"),
        (textwrap.fill("天气很好，我们一起去公园散步吧。" * 20, 35), "prose"),
        (VERSE, "verse"),
        (VERSE.lower(), "verse"),
    ],
    ids=lambda value: value[:24],
)
def test_plain_text_format_is_detected(tmp_path, data, format_name):
    assert read_file(tmp_path, data)[0].format_name == format_name


def test_lines_break_only_at_line_ends(tmp_path):
    assert read_texts(tmp_path, "one\u2028line\n\n  \nand a\x0cpage\n") == ["one\u2028line", "and a\x0cpage"]


def test_prose_is_unwrapped_into_sentences(tmp_path):
    sentences = read_texts(tmp_path, PROSE)
    assert len(sentences) == 5
    assert sentences[1] == "Mr. Alder stood at the rail and counted the gulls that followed."


def test_wrapped_chinese_gains_no_spaces(tmp_path):
    assert read_texts(tmp_path, "今天天气\n很好。我们去\n公园吧。", format_name="prose") == [
        "今天天气很好。",
        "我们去公园吧。",
    ]


def test_prose_without_blank_lines_keeps_its_sentences_whole(tmp_path):
    book = textwrap.fill("The tide came in over the flats again. " * 3000, 70)
    assert set(read_texts(tmp_path, book)) == {"The tide came in over the flats again."}


def test_verse_keeps_its_line_breaks(tmp_path):
    assert read_texts(tmp_path, VERSE) == VERSE.strip().split("\n\n")


def test_code_is_detected_by_extension_and_keeps_indentation(tmp_path):
    document, messages = read_file(tmp_path, "def f():\n\treturn 1  \n  \n    x = 2\n", "Tool.PY")
    assert document.format_name == "code"
    assert [message.text for message in messages] == ["def f():\n\treturn 1", "    x = 2"]


def test_format_option_overrides_detection(tmp_path):
    assert len(read_texts(tmp_path, VERSE, format_name="lines")) == 4
    assert read_texts(tmp_path, '{"a": 1}', format_name="lines") == ['{"a": 1}']


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        ("", "a.txt", "empty"),
        ("\ufeff \r\n", "a.txt", "empty"),
        (bytes(range(256)) * 4, "a.txt", "binary"),
        ("<!DOCTYPE html>\n<p>hi</p>", "a.txt", "HTML"),
        ("title,year\nThe Con,1998\n", "a.csv", "--text-column"),
        ("<!-- saved page -->\n<html lang=en><p>hi</p>", "a.txt", "HTML"),
        ('"ID";"Timestamp";"Contents";"Attachments"\n5;2024-01-31;hi;\n', "messages.csv", "data package"),
        ('{"settings": {"volume": 3}}', "a.txt", "JSON"),
        ('{"body": "one"}\n{"body": "two"}\n', "a.txt", '"text"'),
        ('```json\n[{"message": "hi"}]\n```\n', "a.txt", "JSON"),
        ('// saved on Monday\n[\n{"message": "hi"}\n]\n', "a.json", "JSON"),
        ('[{"ID": 5, "Timestamp": "2024-01-31 12:00:00", "Contents": "hi"}]', "messages.json", "data package"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_unsupported_file_is_rejected_with_cause(tmp_path, data, name, cause):
    assert cause in get_rejection_reason(tmp_path, data, name)


@pytest.mark.parametrize(
    "entry",
    [
        "2024-01-31 12:00:00 | ana | hello there",
        "(12:00:00) ana: hello there",
        "12:00\tana\thello there",
        "[ana] [오후 3:00] hello there",
        "ana, [31.01.2024 12:00]\nhello there",
        "ana (12:00 PM): hello there",
        "Jan 31, 2024 12:00:00 PM\nana\nhello there",
        "Jan 31 12:00:00 host sshd: session opened",
        "[2024-01-31 12:00:00] INFO: server started",
        "2024-01-31 12:00:00\tERROR\tdisk full",
        "1706702400 ana hello there",
    ],
)
def test_unknown_log_is_rejected_unless_read_as_lines(tmp_path, entry):
    data = f"{entry}\n" * 4
    assert "unknown layout" in get_rejection_reason(tmp_path, data)
    assert get_rejection_reason(tmp_path, data, interface="discord").endswith("format:lines.")
    assert read_texts(tmp_path, data, format_name="lines") == data.splitlines()
