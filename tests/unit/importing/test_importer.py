import json
import logging

import pytest

from models.errors import UserError
from models.markov.preprocessing import MessagePreprocessor
from models.operations.importing.importer import import_files
from models.operations.importing.job import ImportJob
from models.operations.importing.report import format_author_counts, format_reports
from models.operations.importing.worker import ImportWorker
from models.readers.inputs import InMemoryFile
from models.readers.options import ReadOptions
from models.storage.database import open_in_memory_database
from models.storage.exclusions import ExclusionReason, add_exclusion
from models.storage.message_filter import MessageFilter
from models.storage.messages import read_messages
from models.storage.sources import get_available_styles
from tests.support.databases import compute_expected_counts, read_ngram_counts, read_texts
from tests.unit.readers.samples import (
    ANA_ID,
    BO_ID,
    CHANNEL_ID,
    EXPORT_CSV,
    GUILD_ID,
    IRC,
    SAMPLES,
    THREAD_ID,
    WHATSAPP,
    dump_json,
    make_exported_message,
    make_json_export,
    make_telegram_chat,
    make_telegram_message,
    make_zip,
)
from tests.unit.readers.test_slack import WORKSPACE
from tests.unit.readers.test_telegram import GROUP, PERSONAL_CHAT, make_account_export


@pytest.fixture
async def database():
    async with open_in_memory_database() as database:
        yield database


async def import_data(database, data, name="file.txt", *, job_fields=None, dry_run=False, **options):
    file = InMemoryFile(name, data.encode() if isinstance(data, str) else data)
    job_fields = {"channel_id": CHANNEL_ID} if job_fields is None else job_fields
    job = ImportJob([file], read_options=ReadOptions(**options), **job_fields)
    [report] = await import_files(database, job, 0, dry_run=dry_run)
    return report


def get_texts(database, **filter_fields):
    return read_texts(database.reader, MessageFilter(**filter_fields))


@pytest.mark.parametrize("format_name", SAMPLES)
async def test_repeated_import_adds_nothing_and_file_name_selects_all(database, format_name):
    learned_count = (await import_data(database, SAMPLES[format_name])).counts.learned_count
    counts = (await import_data(database, SAMPLES[format_name], "renamed.txt")).counts
    assert (counts.learned_count, counts.known_count) == (0, learned_count)
    assert len(get_texts(database, file_name="file.txt")) == learned_count > 0


@pytest.mark.parametrize(
    ("data", "later_lines"),
    [
        ("01/02/2024, 12:00 - Ana: ok\n", "01/02/2024, 12:00 - Ana: ok\n13/02/2024, 12:00 - Bo: ok\n"),
        (IRC, "12:05 <bo> ok\n12:05 <bo> ok\n"),
        ("time,author,text\n01/02/2024,Ana,ok\n", "01/02/2024,Ana,ok\n13/02/2024,Bo,ok\n"),
    ],
    ids=["whatsapp", "irc", "csv"],
)
async def test_longer_export_adds_only_new_messages(database, data, later_lines):
    await import_data(database, data)
    assert (await import_data(database, data + later_lines)).counts.learned_count == 2


async def test_order_authors_and_replies_are_stored(database):
    records = [
        make_telegram_message(9, "lunch?"),
        make_telegram_message(3, "yes", from_id="user12", reply_to_message_id=9),
    ]
    await import_data(database, dump_json(make_telegram_chat(records)))
    question, answer = read_messages(database.reader, MessageFilter())
    assert (question.tokens, answer.record.reply_to_id) == (["lunch?"], question.synthetic_id)
    assert question.record.author_id != answer.record.author_id


@pytest.mark.parametrize(
    ("prefix", "expected_count"), [("31/01/2024, 12:00 - Ana: ", 1), ("", 3)], ids=["chat", "lines"]
)
async def test_style_is_filtered_only_if_it_is_chat(database, prefix, expected_count):
    lines = ["write to ana@example.com today", "call me on +1 202 555 0143", "!ban bo"]
    await import_data(database, "".join(f"{prefix}{line}\n" for line in lines), job_fields={"style": "crew"})
    texts = get_texts(database)
    assert (len(texts), "example.com" in "".join(texts)) == (expected_count, not prefix)


async def test_style_from_export_is_limited_to_its_guild_and_obeys_its_channel(database):
    async with database.open_transaction() as tx:
        reason = ExclusionReason.NOT_LISTENING
        await add_exclusion(tx, reason, guild_id=GUILD_ID, channel_id=CHANNEL_ID, start_id=THREAD_ID + 2)
    data = make_json_export([make_exported_message(1, "before"), make_exported_message(2, "during the gap")])
    await import_data(database, data, job_fields={"style": "crew"})
    assert get_texts(database) == ["before"]
    assert get_available_styles(database.reader, GUILD_ID)["crew"].origins == {(GUILD_ID, CHANNEL_ID)}
    assert get_available_styles(database.reader, GUILD_ID + 1) == {}


async def test_own_messages_are_skipped(database):
    job_fields = {"channel_id": CHANNEL_ID, "preprocessor": MessagePreprocessor(bot_id=BO_ID)}
    await import_data(database, EXPORT_CSV, job_fields=job_fields)
    assert get_texts(database) == ["café, anyone?"]


async def test_csv_export_of_known_thread_goes_to_parent_channel(database):
    await import_data(database, json.dumps({"text": "first", "thread": THREAD_ID}))
    await import_data(database, EXPORT_CSV, f"Harbour - general - boats [{THREAD_ID}].csv", job_fields={})
    assert len(get_texts(database, channel_id=CHANNEL_ID, thread_id=THREAD_ID)) == 3


async def test_author_option_selects_and_later_import_adds_the_rest(database):
    await import_data(database, WHATSAPP, author_names=("+12025550143",))
    assert get_texts(database) == ["déjà vu\nwe said that yesterday"]
    assert (await import_data(database, WHATSAPP)).counts.learned_count == 2


@pytest.mark.parametrize("format_name", ["whatsapp", "csv"])
async def test_map_option_reassigns_stored_messages(database, format_name):
    await import_data(database, SAMPLES[format_name])
    texts = get_texts(database)
    await import_data(
        database, SAMPLES[format_name], author_map={"Ana Lima" if format_name == "whatsapp" else "ana": ANA_ID}
    )
    assert get_texts(database) == texts
    assert "the café is open, who’s coming?" in get_texts(database, author_id=ANA_ID)


async def test_opt_out_applies_to_mapped_author(database):
    await import_data(database, WHATSAPP)
    async with database.open_transaction() as tx:
        await add_exclusion(tx, ExclusionReason.OPTED_OUT, author_id=ANA_ID)
    await import_data(database, WHATSAPP, author_map={"Ana Lima": ANA_ID})
    assert get_texts(database) == ["déjà vu\nwe said that yesterday"]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (WHATSAPP, {"author_names": ("Ana Lima", "Anna")}, 'no author named "Anna". The authors are: "Ana Lima"'),
        (WHATSAPP, {"author_map": {"Anna": ANA_ID}}, '"Anna"'),
        (EXPORT_CSV, {"author_map": {"ana": BO_ID}}, "without a Discord id"),
        (WHATSAPP, {"chat_names": ("Crew",)}, 'no chat named "Crew"'),
        (make_zip(WORKSPACE), {"chat_names": ("general", "genral")}, 'no chat named "genral"'),
        (make_zip(WORKSPACE), {"chat_names": ("genral",)}, 'from: "D0123", "general"'),
        (make_account_export(GROUP, PERSONAL_CHAT), {"chat_names": ("Crew",)}, 'from: "Harbour", "Bo"'),
    ],
    ids=range(7),
)
async def test_option_that_matches_nothing_changes_nothing(database, data, options, cause):
    with pytest.raises(UserError, match=cause):
        await import_data(database, data, **options)
    assert get_texts(database) == []


@pytest.mark.parametrize(
    "data",
    [make_account_export(GROUP, PERSONAL_CHAT), make_zip(WORKSPACE), make_json_export([make_exported_message(1, "")])],
    ids=["telegram", "slack", "empty content"],
)
async def test_nothing_is_learned_from_rejected_export(database, data):
    report = await import_data(database, data)
    assert (bool(report.error), report.has_records, get_texts(database)) == (True, False, [])


async def test_dry_run_counts_authors(database):
    report = await import_data(database, WHATSAPP, dry_run=True)
    _, first_line, second_line = format_author_counts([report])
    assert (first_line.split()[:3], second_line.split()[:2]) == (["2", "Ana", "Lima"], ["1", "+1"])
    assert get_texts(database) == []


async def test_shared_rejection_is_reported_once(database):
    files = [InMemoryFile(f"{number}.txt", b"") for number in range(7)]
    reports = await import_files(database, ImportJob(files, CHANNEL_ID), 0)
    assert format_reports(reports) == ["0.txt, 1.txt, 2.txt, 3.txt, 4.txt and 2 more: It is empty."]


async def test_interleaved_channels_equal_separate_imports(database):
    texts = {channel_id: [f"note {index % 7} in {channel_id}" for index in range(60)] for channel_id in range(1, 6)}
    lines = [
        json.dumps({"text": texts[channel_id][index], "channel": channel_id})
        for index in range(60)
        for channel_id in texts
    ]
    await import_data(database, "\n".join(lines), job_fields={"batch_size": 25})
    assert read_ngram_counts(database.reader) == await compute_expected_counts(texts)


async def test_worker_failure_is_logged_without_message_text(database, caplog, capfd):
    # A prefix of the wrong type makes the preprocessor fail, and the exception message would name the type.
    job_fields = {
        "channel_id": CHANNEL_ID,
        "permitted_channel_ids": frozenset(),
        "preprocessor": MessagePreprocessor(5),
    }
    with caplog.at_level(logging.ERROR), pytest.raises(UserError, match="internal error"):
        await import_data(database, "a private sentence", job_fields=job_fields)
    assert "TypeError" in caplog.text
    assert "preprocess_text" in caplog.text
    assert "not int" not in caplog.text
    assert capfd.readouterr().err == ""


async def test_worker_process_gives_same_result_up_to_read_error(database):
    texts = [f"!skip {index}" if index % 9 == 0 else f"note {index}\nsee www.example.com now" for index in range(9000)]
    data = "\n".join(json.dumps({"text": text}) for text in [*texts, "a" * 3 * 2**20]).encode()
    job = ImportJob([InMemoryFile("chat.jsonl", data)], CHANNEL_ID, batch_size=2500)
    [report] = await import_files(database, job, 0, worker=ImportWorker())
    assert (report.counts.learned_count, report.counts.skipped_counts) == (8000, {"a command": 1000})
    assert "longer than the limit" in report.error
    stored_numbers = [int(message.tokens[1]) for message in read_messages(database.reader, MessageFilter())]
    assert stored_numbers == [index for index in range(9000) if index % 9]
    assert read_ngram_counts(database.reader) == await compute_expected_counts({CHANNEL_ID: texts})
