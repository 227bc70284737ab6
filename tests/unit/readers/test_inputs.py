import gzip
import io
import sys
from compression import zstd

import pytest

from models.errors import UserError
from models.readers import limits
from models.readers.document import RejectedFile
from models.readers.inputs import get_total_size, read_documents
from models.readers.limits import MAX_NESTING_DEPTH, MAX_RECORD_LENGTH, RATIO_EXEMPT_BYTES
from tests.unit.readers.samples import (
    CHANNEL_ID,
    JSONL,
    LINES,
    get_rejection_reason,
    make_exported_message,
    make_json_export,
    make_zip,
    read_file,
    read_texts,
    write_file,
)

MIXED_FILES = {
    "b/second.txt": "two",
    "a.txt": "one",
    ".hidden": "no",
    ".git/config": "no",
    "avatar.PNG": "no",
    "general.json_Files/attached.txt": "no",
    "__MACOSX/a.txt": "no",
}


def read_all_paths(*paths, **options):
    return [
        (
            result.name,
            result.reason if isinstance(result, RejectedFile) else [message.text for message in result.messages],
        )
        for result in read_documents(list(map(str, paths)), **options)
    ]


def test_directory_is_read_in_order_without_hidden_files_and_media(tmp_path):
    for name, text in MIXED_FILES.items():
        write_file(tmp_path, text, name)
    assert read_all_paths(tmp_path) == [("a.txt", ["one"]), ("second.txt", ["two"])]
    assert get_total_size([str(tmp_path)]) == 6


def test_zip_is_read_like_directory(tmp_path):
    assert read_all_paths(write_file(tmp_path, make_zip(MIXED_FILES), "chat.zip")) == [
        ("a.txt", ["one"]),
        ("second.txt", ["two"]),
    ]


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_compression_is_detected_by_content(tmp_path, compress):
    assert read_file(tmp_path, compress(JSONL.encode()), "chat")[1] == read_file(tmp_path, JSONL)[1]


@pytest.mark.parametrize("data", [b"one", gzip.compress(b"one"), make_zip({"a": "one"})], ids=["plain", "gzip", "zip"])
def test_standard_input_may_be_a_pipe(monkeypatch, data):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pipe(data)))
    assert read_all_paths("-")[0][1] == ["one"]
    assert get_total_size(["-"]) is None


def test_rejected_file_does_not_stop_others(tmp_path):
    archive = write_file(
        tmp_path, make_zip({"empty": "", "good": "one", "inner.zip": make_zip({"a": "no"})}), "some.zip"
    )
    missing, empty, good, inner = read_all_paths(tmp_path / "missing.txt", archive)
    assert ("no such file" in missing[1], empty[1], good[1]) == (True, "It is empty.", ["one"])
    assert "archive inside an archive" in inner[1]


def test_progress_increases_to_total_size(tmp_path):
    paths = [
        write_file(tmp_path, LINES * 10_000),
        write_file(tmp_path, make_zip(MIXED_FILES), "b.zip"),
        write_file(tmp_path, b"\0\1\2", "c"),
    ]
    offsets = []
    read_all_paths(*paths, on_progress=offsets.append)
    assert offsets == sorted(offsets)
    assert (len(offsets) > 5, offsets[-1]) == (True, get_total_size(paths))


def test_truncated_gzip_keeps_complete_lines(tmp_path):
    lines = [f"line number {number} ends here" for number in range(5000)]
    document, messages = read_file(tmp_path, gzip.compress("\n".join(lines).encode())[:-500])
    assert document.is_truncated
    assert len(messages) > 4000
    assert [message.text for message in messages] == lines[: len(messages)]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("messages/c123/messages.json", "data package"),
        (f"Nachrichten/{CHANNEL_ID}/channel.json", "data package"),
        ("Activity/analytics/events-2025-00000-of-00001.json", "data package"),
        ("ChatExport/messages.html", "HTML export"),
        ("messages/inbox/ana_1/message_1.html", "HTML export"),
    ],
)
def test_unsupported_export_is_rejected_as_whole(tmp_path, path, cause):
    files = {"README.txt": "hello", "js/script.js": "run()", path: "[]"}
    assert cause in get_rejection_reason(tmp_path, make_zip(files), "package.zip")
    for name, text in files.items():
        write_file(tmp_path / "package", text, name)
    [(_, reason)] = read_all_paths(tmp_path / "package")
    assert cause in reason


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (make_zip({"a": LINES})[:-30], "cut off"),
        (make_zip({}), "no text files"),
        (make_zip({"nameless": "a"}).replace(b"nameless", bytes(8)), "no text files"),
        (make_zip({"[Content_Types].xml": "<a/>"}), "office document"),
        (b"\x1f\x8bnot gzip at all", "cannot be read"),
    ],
    ids=["cut zip", "empty zip", "nameless entry", "docx", "bad gzip"],
)
def test_unusable_archive_is_rejected_with_cause(tmp_path, data, cause):
    assert cause in get_rejection_reason(tmp_path, data)


@pytest.mark.parametrize(
    "compress", [gzip.compress, zstd.compress, lambda data: make_zip({"a": data})], ids=["gzip", "zstd", "zip"]
)
def test_decompression_bomb_is_rejected_before_any_message(tmp_path, monkeypatch, compress):
    assert "times its size" in get_rejection_reason(tmp_path, compress(b"a\n" * RATIO_EXEMPT_BYTES))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10)
    assert "GB" in get_rejection_reason(tmp_path, compress(LINES.encode()))


def test_overlong_first_line_is_rejected(tmp_path):
    assert "Line 1 is longer" in get_rejection_reason(tmp_path, "a" * 3 * MAX_RECORD_LENGTH)


@pytest.mark.parametrize(
    "data",
    [
        "a short line\n" * 200_000 + "a" * 2 * MAX_RECORD_LENGTH,
        make_json_export([make_exported_message(), make_exported_message(2, "a" * 4 * MAX_RECORD_LENGTH)]),
        'Author,Content\nana,"' + "never closed\n" * 200_000,
    ],
    ids=["line", "json", "csv"],
)
def test_overlong_later_record_raises_error(tmp_path, data):
    with pytest.raises(UserError, match=r"longer than the limit of 1 MB"):
        read_texts(tmp_path, data)


@pytest.mark.parametrize("depth", [MAX_NESTING_DEPTH + 1, 100_000])
@pytest.mark.parametrize(
    "data",
    [
        make_json_export(
            [
                *[make_exported_message(1, "a" * 50_000)] * 30,
                make_exported_message(embeds="DEEP"),
                make_exported_message(),
            ]
        ),
        JSONL + '{"text": "a", "x": "DEEP"}',
    ],
    ids=["export", "jsonl"],
)
def test_excessive_nesting_raises_error(tmp_path, data, depth):
    with pytest.raises(UserError, match="nests deeper"):
        read_texts(tmp_path, data.replace('"DEEP"', "[" * depth + "]" * depth))
