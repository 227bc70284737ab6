"""Reading the user's files for the demo."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from bot.demo.file_histories import read_file_histories
from bot.demo.output import DemoOutput
from models.errors import UserError
from models.readers.options import ReadOptions

WHATSAPP_LINES = [
    "25/03/2024, 09:00 - Anna Lee: good morning",
    "25/03/2024, 09:01 - Иван Петров: ok",
    "25/03/2024, 09:01 - Иван Петров: ok",
    "25/03/2024, 09:01 - Anna Lee: coffee?",
    "26/03/2024, 18:30 - 小明: yes please",
]


def read_histories(files, **options):
    """Write `files`, which maps names to lines, and return their histories and the printed problems."""
    for name, lines in files.items():
        Path(name).write_text("\n".join(lines), "utf-8")
    problems = []
    return read_file_histories(list(files), ReadOptions(**options), DemoOutput(print, problems.append, str)), problems


def test_chat_retains_authors_order_and_times():
    [history], problems = read_histories({"chat.txt": WHATSAPP_LINES})
    assert [f"{message.author.name}: {message.text}" for message in history.messages] == [
        line.partition(" - ")[2] for line in WHATSAPP_LINES
    ]
    assert history.messages[-1].timestamp == datetime(2024, 3, 26, 18, 30, tzinfo=UTC).timestamp()
    assert problems == []


def test_overlapping_exports_add_each_message_once():
    [history], _ = read_histories({"old.txt": WHATSAPP_LINES[:4], "new.txt": WHATSAPP_LINES})
    assert [message.text for message in history.messages] == ["good morning", "ok", "ok", "coffee?", "yes please"]


def test_read_options_select_and_map_authors():
    member_id = 412345678901234567
    options = {"author_names": ("Anna Lee",), "author_map": {"Anna Lee": member_id}}
    [history], _ = read_histories({"chat.txt": WHATSAPP_LINES}, **options)
    assert [message.author for message in history.messages] == [("Anna Lee", member_id)] * 2


def test_unmatched_author_option_lists_the_authors():
    with pytest.raises(UserError, match=r"no author named .*Bob.*The authors are: .*Anna Lee"):
        read_histories({"chat.txt": WHATSAPP_LINES}, author_names=("Anna Lee", "Bob"))


def test_newest_first_file_is_sorted_and_retains_reply_references():
    first_id = 1_200_000_000_000_000_000
    records = [
        {"id": first_id + (1000 << 22), "author": 2, "text": "answer", "reply_to": first_id},
        {"id": first_id, "author": 1, "text": "question"},
    ]
    [history], _ = read_histories({"chat.jsonl": map(json.dumps, records)})
    assert [(message.text, message.reply_to_index) for message in history.messages] == [
        ("question", None),
        ("answer", 0),
    ]


def test_rejected_file_is_reported_and_fails_only_if_nothing_else_is_read():
    _, [problem] = read_histories({"chat.txt": WHATSAPP_LINES, "empty.txt": []})
    assert problem.startswith("empty.txt: ")
    with pytest.raises(UserError, match=r"empty\.txt: "):
        read_histories({"empty.txt": []})
