import pytest

from models.errors import UserError
from models.readers.decoding import BLOCK_SIZE
from tests.unit.readers.samples import (
    LINES,
    SAMPLES,
    get_rejection_reason,
    read_file,
    read_texts,
)


@pytest.mark.parametrize("format_name", SAMPLES)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("cp1252", "\r\n"), ("utf-8", "\r")],
)
def test_messages_do_not_depend_on_encoding_or_line_ends(tmp_path, format_name, encoding, line_end):
    document, messages = read_file(tmp_path, SAMPLES[format_name].replace("\n", line_end).encode(encoding))
    assert (document.format_name, document.problems) == (format_name, [])
    assert messages
    assert messages == read_file(tmp_path, SAMPLES[format_name])[1]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_encoding_is_detected_after_megabytes_of_ascii(tmp_path, encoding):
    data = "nothing but plain letters on this line of the log\n" * 50_000 + LINES
    assert read_texts(tmp_path, data.encode(encoding))[-4:] == LINES.splitlines()


def test_character_and_line_end_may_span_blocks(tmp_path):
    first = "é" + "a" * (2 * BLOCK_SIZE - 3) + "é" + "a" * (BLOCK_SIZE - 2)
    assert read_texts(tmp_path, f"{first}\r\nlast", format_name="verse") == [f"{first}\nlast"]


def test_encoding_option_overrides_detection(tmp_path):
    assert read_texts(tmp_path, "да".encode("koi8-r"), encoding="koi8-r") == ["да"]


def test_undecodable_bytes_are_reported(tmp_path):
    document, [message] = read_file(tmp_path, "café noir".encode("cp1252"), encoding="utf-8")
    assert message.text == "caf\ufffd noir"
    assert "--encoding" in document.problems[0]


def test_impossible_encoding_is_rejected(tmp_path):
    assert "It is not utf-16" in get_rejection_reason(tmp_path, "no byte order mark", encoding="utf-16")


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "idna"])
def test_unknown_encoding_raises_error(tmp_path, encoding):
    with pytest.raises(UserError, match="no encoding called"):
        read_file(tmp_path, LINES, encoding=encoding)


@pytest.mark.parametrize("line", ["the café is open, voilà", "she said “no” 😂", "Привет, как дела", "今天天气很好"])
def test_stray_byte_does_not_change_other_utf8_lines(tmp_path, line):
    data = f"{line}\n".encode() * 20 + b"old client says ol\xe9\n"
    assert read_texts(tmp_path, data) == [line] * 20 + ["old client says olé"]


def test_legacy_encoding_is_not_mistaken_for_damaged_utf8(tmp_path):
    lines = ["Её зовут Мария, и она живёт возле старого моста", "Мы поедем туда утром на первом поезде"]
    assert read_texts(tmp_path, "\n".join(lines).encode("cp1251")) == lines


def test_advice_in_discord_names_no_terminal_option(tmp_path):
    assert "--" not in get_rejection_reason(tmp_path, bytes(range(256)) * 4, interface="discord")
