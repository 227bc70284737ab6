import json

import pytest

from models.message import is_private_author_id
from models.readers.document import FileMessage
from tests.unit.readers.samples import (
    ANA_ID,
    BO_ID,
    CHANNEL_ID,
    JSONL,
    NOON,
    THREAD_ID,
    dump_json,
    read_file,
    read_texts,
)


def test_ids_may_be_strings_or_numbers_or_absent(tmp_path):
    assert read_file(tmp_path, JSONL)[1] == [
        FileMessage("café?", THREAD_ID + 1, ANA_ID, CHANNEL_ID, None, NOON),
        FileMessage("oui, à midi\nor later", THREAD_ID + 2, BO_ID, CHANNEL_ID, THREAD_ID),
        FileMessage("who’s paying"),
    ]


def test_keys_may_have_any_case_and_others_may_be_present(tmp_path):
    data = f'{{"text": "a", "Author": {ANA_ID}}}\n\n{{"TEXT": "b", " id ": "7", "channel": "", "likes": 3}},\n'
    assert read_file(tmp_path, data)[1] == [FileMessage("a", author_id=ANA_ID), FileMessage("b", 7)]


@pytest.mark.parametrize(
    "invalid_id", ["0", "-4", str(2**63), "true", "1.5", '"0"', "[]", "9" * 5000], ids=lambda v: v[:20]
)
def test_invalid_id_rejects_only_its_record(tmp_path, invalid_id):
    document, messages = read_file(
        tmp_path, f'{{"text": "a"}}\n\n{{"text": "b", "author": {invalid_id}}}\n{{"text": "c"}}\n'
    )
    assert [message.text for message in messages] == ["a", "c"]
    assert document.skipped_counts == {"unreadable record": 1}
    assert document.problems[0].startswith("line 3:")


@pytest.mark.parametrize("rounded", ["1.23E+17", '"1.23E+17"', '"1,23457E+17"', "412345678901234560.0"])
def test_rounded_id_rejects_record(tmp_path, rounded):
    document, messages = read_file(tmp_path, f'{{"text": "a", "id": {rounded}}}\n')
    assert messages == []
    assert "spreadsheets" in document.problems[0]


def test_repeated_cause_is_reported_once(tmp_path):
    document, _ = read_file(tmp_path, '{"text": "a"}\n' + '{"text": 5}\n' * 100)
    assert document.skipped_counts.total() == 100
    assert document.problems == [
        'line 2, line 3, line 4, line 5, line 6 and 95 more: "text" is missing or not a string'
    ]


def test_text_has_plain_line_ends_and_no_lone_surrogates(tmp_path):
    data = '{"text": "a\\r\\nb"}\n{"text": "half \\ud83d, whole \\ud83d\\ude00"}\n'
    assert read_texts(tmp_path, data) == ["a\nb", "half \ufffd, whole 😀"]


def test_truncated_file_keeps_complete_records(tmp_path):
    document, messages = read_file(tmp_path, JSONL[:-8])
    assert (len(messages), document.is_truncated) == (2, True)


def test_missing_final_line_end_is_not_truncation(tmp_path):
    document, messages = read_file(tmp_path, JSONL.strip())
    assert (len(messages), document.is_truncated) == (3, False)


@pytest.mark.parametrize(
    "time",
    [
        "2024-01-31T13:00:00.1230000+01:00",
        "2024-01-31 12:00",
        "2024-01-31 12:00:00 UTC",
        "31-Jan-24 12:00 PM",
        "1/31/2024 12:00\u202fPM",
        "31/01/2024 12:00",
        "31.01.2024 12:00:00",
        "January 31, 2024 at 12:00 p.m.",
        "Wed, 31 Jan 2024 07:00:00 -0500",
        NOON,
        NOON * 1000,
    ],
)
def test_date_spellings_give_same_timestamp(tmp_path, time):
    document, [message] = read_file(tmp_path, json.dumps({"text": "a", "time": time}))
    assert (message.timestamp, document.problems) == (NOON, [])


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        ("01/02/2024 12:00", "day first"),
        ("teatime", "unreadable"),
        ("0001-01-01T00:00:00+01:00", "unreadable"),
        ("9999-12-31T23:59:59-05:00", "unreadable"),
    ],
)
def test_unusable_date_is_reported_and_record_kept(tmp_path, time, cause):
    document, messages = read_file(tmp_path, json.dumps({"text": "a", "time": time}))
    assert [(message.text, message.timestamp) for message in messages] == [("a", None)]
    assert cause in document.problems[0]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize(
    "records", [["one", "two"], [{"text": "one"}, {"Text": "two", "likes": 3}], [{"text": "one"}, "two"]]
)
def test_array_may_hold_objects_or_strings(tmp_path, records, indent):
    assert read_texts(tmp_path, dump_json(records, indent)) == ["one", "two"]


def test_author_may_be_name(tmp_path):
    data = (
        '{"text": "a", "author": "Ana"}\n{"text": "b", "Author": " ana "}\n{"text": "c", "author": "+1 202 555 0143"}'
    )
    first_id, second_id, third_id = (message.author_id for message in read_file(tmp_path, data)[1])
    assert first_id == second_id != third_id
    assert is_private_author_id(first_id)
    assert is_private_author_id(third_id)


@pytest.mark.parametrize("other_fields", [{}, {"likes": 3}])
def test_synthetic_id_and_reply_reference_are_read(tmp_path, other_fields):
    records = [{"text": "a", "synthetic_id": "-5", "reply_to": "-7"}, {"text": "b", "id": "9", "reply_to": "8"}]
    _, messages = read_file(tmp_path, "\n".join(json.dumps(record | other_fields) for record in records))
    assert [(message.message_id, message.reply_to_id) for message in messages] == [(-5, -7), (9, 8)]
