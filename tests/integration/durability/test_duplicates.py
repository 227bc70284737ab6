"""A deletion also applies to imported duplicates of the message, with or without its id."""

import json
from datetime import UTC, datetime

import pytest

from models.message import snowflake_to_timestamp
from models.storage.message_filter import MessageFilter
from tests.support.databases import read_texts
from tests.support.exports import make_export_attachment


def make_export(message, *, has_id):
    time = datetime.fromtimestamp(snowflake_to_timestamp(message.id), UTC).isoformat()
    record = {"author": message.author.id, "channel": message.channel.id, "time": time, "text": message.content}
    return {"export.jsonl": json.dumps(record | ({"id": message.id} if has_id else {})).encode()}


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("method", ["edit", "delete", "link", "channel"])
async def test_duplicate_in_a_style_is_deleted_with_the_message(harness, method, has_id):
    games = harness.add_channel("games")
    [message] = await harness.train_channel(["I regret this opinion"], games)
    assert "learned 1" in await harness.send_as_admin("!train as:best", files=make_export(message, has_id=has_id))
    match method:
        case "edit":
            harness.discord.edit_message(message, "never mind")
        case "delete":
            harness.discord.delete_message(message)
        case "link":
            harness.post_message(f"!forget {message.link} confirm", by=harness.admin)
        case "channel":
            harness.discord.delete_channel(games)
    await harness.wait_until_idle()
    await harness.advance_clock(1)
    assert read_texts(harness.reader, MessageFilter()) == (["never mind"] if method == "edit" else [])


async def test_message_erased_from_a_file_without_ids_is_not_learned_from_history(harness):
    [message] = harness.load_history(["I regret this opinion"])
    assert "learned 1" in await harness.send_as_admin("!train", files=make_export(message, has_id=False))
    await harness.send_as_admin('!forget "regret" confirm')
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == []


async def test_deletion_keeps_other_messages_of_the_author_from_the_same_second(harness):
    deleted, retained = harness.load_history(["first", "second"])
    await harness.send_as_admin("!train")
    harness.discord.delete_message(deleted)
    harness.discord.edit_message(retained, "second, edited")
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == ["second, edited"]


async def test_author_is_still_learned_after_deleting_a_message(harness):
    author = harness.discord.add_member(harness.guild, "author", user_id=200000000000000001)
    message = harness.post_message("deleted", by=author)
    await harness.wait_until_idle()
    harness.discord.delete_message(message)
    await harness.send_message("learned", by=author)
    assert harness.get_stored_texts() == ["learned"]


@pytest.mark.parametrize("is_listening", [True, False])
async def test_edit_deletes_the_previous_text_of_a_message_that_only_a_style_has(harness, is_listening):
    channel = harness.general if is_listening else harness.add_channel("unlistened")
    edited, pinned = harness.load_history(["before the edit", "never edited"], channel)
    files = make_export_attachment([edited, pinned])
    await harness.send_as_admin("!train as:old confirm", files=files)
    harness.discord.edit_message(edited, "after the edit")
    harness.discord.dispatch_message_update(pinned)
    await harness.wait_until_idle()
    await harness.send_as_admin("!train as:old confirm", files=files)
    assert read_texts(harness.reader, MessageFilter()) == ["never edited"]
