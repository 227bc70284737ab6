"""`!train` with an attached file."""

import json
import tempfile
from datetime import UTC, datetime

import pytest

from models.message import snowflake_to_timestamp
from tests.support.harness import make_prefixed_messages
from tests.unit.readers.samples import TABLE, WHATSAPP, make_zip
from tests.unit.readers.test_slack import WORKSPACE


def make_json_export(channel, texts):
    messages = [
        {"id": str(10**17 + index), "type": "Default", "content": text, "author": {"id": "77", "isBot": False}}
        for index, text in enumerate(texts)
    ]
    return json.dumps({"guild": {"id": "1"}, "channel": {"id": str(channel.id)}, "messages": messages}).encode()


def make_csv_export(messages):
    rows = ["AuthorID,Author,Date,Content"]
    for message in messages:
        date = datetime.fromtimestamp(snowflake_to_timestamp(message.id), UTC).isoformat()
        rows.append(f"{message.author.id},{message.author.name},{date},{message.content}")
    return "\n".join(rows).encode()


async def test_upload_is_stored_in_channel_and_can_be_forgotten_by_name(harness):
    report = await harness.send_as_admin(
        "!train", files={"old log.txt": "\n".join(make_prefixed_messages("aa")).encode("utf-16")}
    )
    assert "learned 40" in report
    assert "opt-outs cannot be honoured" in report
    assert (await harness.send_as_member("!mimic")).startswith("aa")
    assert "Erased 40" in await harness.send_as_admin("!forget file:old log.txt confirm")


async def test_uploaded_style_is_limited_to_its_guild_and_code_is_fenced(harness):
    code = "\n\n".join(f"def f{n}(a, b):\n    if a > {n}:\n        return a + b\n    return b - {n}" for n in range(30))
    file = harness.discord.create_attachment("sums.py", code.encode())
    await harness.invoke_slash_command("train", harness.general, harness.admin, file=file, **{"as": "Sums"})
    reply = await harness.send_as_member("!mimic from:sums")
    assert reply.startswith("```\ndef")
    assert "\n    " in reply
    assert await harness.discord.request_autocomplete(harness.general, harness.member, "mimic", "from", "su") == [
        "sums"
    ]
    other_guild = harness.discord.add_guild()
    assert "no style" in await harness.send_as_member(
        "!mimic from:sums", harness.discord.add_channel(other_guild, "x"), other_guild.owner
    )


async def test_export_of_hidden_channel_is_accepted_only_in_that_channel(harness):
    staff = harness.add_staff_channel()
    files = {"export.json": make_json_export(staff, make_prefixed_messages("zz"))}
    assert "export of a channel that may not" in await harness.send_as_admin("!train", files=files)
    assert "export of a channel that may not" in await harness.send_as_admin("!train as:leak", staff, files=files)
    assert not harness.get_ngram_counts()
    assert "learned 40" in await harness.send_as_admin("!train", staff, files=files)


async def test_empty_or_missing_file_names_cause(harness):
    assert "It is empty" in await harness.send_as_admin("!train", files={"empty.txt": b""})
    assert "Attach the file" in await harness.send_as_admin("!train as:poems")


@pytest.mark.parametrize("name", ["Guild - Text - staff [{}].csv", f"Direct Messages - {'x' * 250} [{{}}].csv"])
async def test_csv_export_channel_is_detected_from_sanitized_filename(harness, name):
    files = {
        name.format(harness.add_staff_channel().id): b"AuthorID,Author,Date,Content\n7,a,2024-01-01T00:00:00Z,secret"
    }
    assert "export of a channel that may not" in await harness.send_as_admin("!train", files=files)


async def test_style_of_mixed_files_has_dominant_kind(harness):
    code = "\n\n".join(f"x{n} = f{n}(a) + g{n}(b) - h{n}(c) * {n}" for n in range(30))
    await harness.send_as_admin("!train as:mine", files={"notes.txt": b"one line of notes", "main.py": code.encode()})
    assert (await harness.send_as_member("!mimic from:mine")).startswith("```")


async def test_upload_stops_at_message_limit(harness):
    harness.options["max_upload_messages"] = 2_000
    await harness.restart_bot()
    assert "over 2,000 messages" in await harness.send_as_admin("!train", files={"a.txt": b"a b\n" * 10_000})
    assert len(harness.get_stored_texts()) == 2_000


@pytest.mark.parametrize(("command", "audience"), [("!train", "in <#"), ("!train as:crew", "in every channel")])
async def test_chat_without_origin_is_learned_only_after_confirmation(harness, command, audience):
    files = {"WhatsApp Chat.zip": make_zip({"_chat.txt": WHATSAPP})}
    *_, question = await harness.send_message(command, by=harness.admin, files=files)
    assert f"will be used {audience}" in question.content
    await harness.click_button(question, "Learn", harness.member)
    assert not harness.get_ngram_counts()
    *_, report = await harness.click_button(question, "Learn", harness.admin)
    assert "learned 3" in report.content
    assert "--" not in report.content
    assert "Erased 3" in await harness.send_as_admin("!forget file:WhatsApp Chat.zip confirm")


@pytest.mark.parametrize("command", ["!train as:leak", "!train as:leak format:lines"])
async def test_renamed_export_of_hidden_channel_needs_confirmation(harness, command):
    messages = harness.load_history(make_prefixed_messages("zz"), harness.add_staff_channel())
    assert "Shall I learn it?" in await harness.send_as_admin(command, files={"poems.csv": make_csv_export(messages)})
    assert not harness.get_ngram_counts()


async def test_style_from_export_is_silent_once_its_channel_is_hidden(harness):
    lounge = harness.add_channel("lounge")
    await harness.send_as_admin(
        "!train as:old", files={"a.json": make_json_export(lounge, make_prefixed_messages("zz"))}
    )
    assert (await harness.send_as_member("!mimic from:old")).startswith("zz")
    harness.discord.set_nsfw(lounge)
    assert "zz" not in await harness.send_as_member("!mimic from:old")


async def test_errors_name_discord_options_which_then_work(harness):
    files = {"slack.zip": make_zip(WORKSPACE)}
    assert 'chat:NAME from: "D0123", "general"' in await harness.send_as_admin("!train", files=files)
    assert "learned 2" in await harness.send_as_admin('!train chat:general author:"Ana Lima" confirm', files=files)
    files = {"sheet.csv": TABLE.replace("text", "said").encode()}
    assert "column:NAME" in await harness.send_as_admin("!train", files=files)
    assert "learned 2" in await harness.send_as_admin("!train column:said confirm", files=files)


async def test_csv_export_and_training_count_each_message_once(harness):
    texts = make_prefixed_messages("aa", 10)
    other_bot = harness.discord.add_member(harness.guild, harness.discord.add_user("dice", bot=True))
    messages = harness.load_history(texts) + harness.load_history(["you rolled a six"], by=other_bot)
    files = {f"Guild - general [{harness.general.id}].csv": make_csv_export(messages)}
    assert "learned 11" in await harness.send_as_admin("!train", files=files)
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == sorted(texts)


async def test_csv_export_of_archived_thread_is_stored_under_parent(harness):
    thread = harness.discord.add_thread(harness.general, "boats", archived=True)
    messages = harness.load_history(["the ferry is late", "it always is"], thread)
    files = {f"Guild - general - boats [{thread.id}].csv": make_csv_export(messages)}
    assert "learned 2" in await harness.send_as_admin("!train", files=files)
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == ["it always is", "the ferry is late"]


async def test_upload_creates_no_temporary_file(harness, monkeypatch, tmp_path):
    # Any attempt fails, because the directory does not exist.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert "learned 1" in await harness.send_as_admin("!train", files={"a.zip": make_zip({"a.txt": "one line"})})


async def test_full_disk_is_not_blamed_on_discord(harness):
    async with harness.database.open_transaction() as tx:
        await tx.execute_sql(f"PRAGMA max_page_count = {await tx.fetch_scalar('PRAGMA page_count')}")
    data = "\n".join(f"line number {number}" for number in range(3000)).encode()
    assert "disk is full" in await harness.send_as_admin("!train", files={"a.txt": data})
