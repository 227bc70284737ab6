import csv
import io

import pytest

from models.readers.document import FileMessage
from tests.unit.readers.samples import (
    ANA_ID,
    BO_ID,
    CHANNEL_ID,
    EXPORT_CSV,
    NOON,
    get_rejection_reason,
    read_chat,
    read_file,
    read_texts,
)

NAME = f"Harbour [2024] - general [{CHANNEL_ID}] [part 2].csv"
EXPECTED = [
    FileMessage("café, anyone?", None, ANA_ID, CHANNEL_ID, None, NOON),
    FileMessage('only the "good" one;\nit’s on the quay', None, BO_ID, CHANNEL_ID, None, NOON + 120),
]


def resave_csv(separator=",", change_row=list):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(map(change_row, csv.reader(io.StringIO(EXPORT_CSV))))
    return text.getvalue()


VARIANTS = {
    "as exported": EXPORT_CSV,
    "semicolons": resave_csv(";", lambda row: [*row, ""]),
    "tabs": resave_csv("\t"),
    "columns reversed": resave_csv(change_row=lambda row: row[::-1]),
    "header retyped": EXPORT_CSV.replace("AuthorID,Author,Date,Content", "author id, AUTHOR, date, content"),
    "title and empty rows": "sep=,\nOur chat,,,,,\n\n" + EXPORT_CSV + ",,,,,\n\n",
    "header repeated": EXPORT_CSV + EXPORT_CSV.splitlines()[0],
    "ids kept as text": EXPORT_CSV.replace(f'"{ANA_ID}"', f"'{ANA_ID}"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_resaved_export_gives_same_messages(tmp_path, variant):
    document, messages = read_file(tmp_path, VARIANTS[variant], NAME)
    assert messages == EXPECTED
    assert (document.channel_id, document.skipped_counts, document.problems) == (CHANNEL_ID, {"system message": 1}, [])


def test_export_without_author_ids_gets_private_ids(tmp_path):
    data = 'Author;Date;Content;Attachments;\n"ana#1";"31-Jan-24 12:00 PM";"hello";"";\n'
    assert read_chat(tmp_path, data) == [("ana#1", 0, "hello")]


def test_direct_messages_are_private(tmp_path):
    document, messages = read_file(tmp_path, EXPORT_CSV, f"Direct Messages - Private - bo [{CHANNEL_ID}].csv")
    assert (document.is_private, messages[0].channel_id) == (True, None)


def test_id_in_scientific_notation_rejects_row(tmp_path):
    document, messages = read_file(tmp_path, EXPORT_CSV.replace(str(ANA_ID), "4.12346E+17"))
    assert [message.author_id for message in messages] == [BO_ID]
    assert document.problems[0].startswith("line 2: the AuthorID was rounded")


def test_ids_rounded_to_fifteen_digits_reject_file(tmp_path):
    data = EXPORT_CSV.replace(str(ANA_ID), str(ANA_ID // 1000 * 1000)).replace(str(BO_ID), str(BO_ID // 1000 * 1000))
    assert "rounded" in get_rejection_reason(tmp_path, data)


def test_row_with_wrong_field_count_is_skipped(tmp_path):
    document, messages = read_file(tmp_path, "Author,Content\nana,well, maybe\nbo\nbo,fine\n")
    assert ([message.text for message in messages], document.skipped_counts) == (["fine"], {"unreadable record": 2})


def test_field_may_exceed_default_csv_limit(tmp_path):
    assert read_texts(tmp_path, f"Author,Content\nana,{'a' * 200_000}\n") == ["a" * 200_000]


def test_truncated_export_keeps_complete_rows(tmp_path):
    document, messages = read_file(tmp_path, EXPORT_CSV[:-12], NAME)
    assert (messages, document.is_truncated) == (EXPECTED[:1], True)


@pytest.mark.parametrize(
    ("date", "user_name", "expected_texts"),
    [
        ("2025-01-31", "ana", ["hello"]),
        ("2023-06-30", "ana", ["hello", "beep"]),
        ("2025-01-31", "ana#0001", ["hello", "beep"]),
    ],
)
def test_discriminator_marks_bot_only_after_users_lost_theirs(tmp_path, date, user_name, expected_texts):
    data = f"AuthorID,Author,Date,Content\n{ANA_ID},{user_name},{date},hello\n{BO_ID},Dice#4242,{date},beep\n"
    assert read_texts(tmp_path, data) == expected_texts


def test_dates_of_both_orders_leave_later_ambiguous_date_unset(tmp_path):
    rows = [f"ana,{date} 12:00,hello" for date in ("31/01/2024", "01/31/2024", "01/02/2024")]
    data = "\n".join(["Author,Date,Content", *rows])
    assert [timestamp for _, timestamp, _ in read_chat(tmp_path, data)] == [0, 0, None]
