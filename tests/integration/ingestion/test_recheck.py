"""The background recheck of stored messages."""

import json
from pathlib import Path
from random import Random

import pytest

from bot.demo.fake_discord import ChannelType, ErrorCode, HistoryEntry, Permission, deny_permissions
from models.message import Message
from models.operations.importing.importer import import_files
from models.operations.importing.job import ImportJob
from models.storage.connection import connect
from models.storage.message_filter import MessageFilter
from models.storage.messages import read_messages
from tests.support import databases

HISTORY_REQUEST = "GET /channels/*/messages"


def make_texts(label, count):
    return [f"{label} message number {index}" for index in range(count)]


def get_metric(harness, name):
    return harness.components.metrics.registry.get_sample_value(name)


async def import_records(harness, channel, records, name="export.jsonl"):
    Path(name).write_text("\n".join(json.dumps(record | {"channel": channel.id}) for record in records))
    await import_files(harness.database, ImportJob([name]), harness.clock())


async def import_messages(harness, channel, messages):
    records = [{"id": message.id, "author": message.author.id, "text": message.content} for message in messages]
    await import_records(harness, channel, records)


async def import_into_channel(harness, channel, messages, *, names_channels):
    records = (
        {"id": message.id, "text": message.content, "channel": message.channel.id if names_channels else None}
        for message in messages
    )
    Path("mixed.jsonl").write_text("\n".join(map(json.dumps, records)))
    await import_files(harness.database, ImportJob(["mixed.jsonl"], channel.id), harness.clock())


async def test_finds_changes_at_any_depth_in_every_kind_of_channel_across_a_restart(harness, faults):
    discord, rng = harness.discord, Random(1)
    unlistened, imported, purged = (harness.add_channel(name) for name in ("unlistened", "imported", "purged"))
    forum = harness.add_channel("forum", channel_type=ChannelType.FORUM)
    post = discord.add_forum_post(forum, harness.member, "title", "first post").channel
    archived, deleted_thread = (discord.add_thread(harness.general, name) for name in ("archived", "deleted"))
    histories = {
        channel: harness.load_history(make_texts(channel.name, 700 if channel is harness.general else 150), channel)
        for channel in (harness.general, unlistened, imported, purged, post, archived, deleted_thread)
    }
    await harness.send_as_admin(f"!train all except {imported.mention} confirm")
    await import_messages(harness, imported, histories[imported])
    await harness.send_as_admin(f"!listen off {unlistened.mention}")
    await harness.stop_bot()

    discord.bulk_delete_messages(histories.pop(purged)[:100])
    for message in list(purged.history):
        discord.delete_message(message)
    discord.delete_channel(deleted_thread)
    del histories[deleted_thread]
    expected = {channel.id: [] for channel in (harness.general, unlistened, imported)} | {forum.id: ["first post"]}
    harness.clock.advance_time(5)
    for channel, messages in histories.items():
        *deleted, edited = [messages[-1], *rng.sample(messages[:-1], 4)]
        for message in deleted:
            discord.delete_message(message)
        discord.edit_message(edited, f"edited in {channel.name}")
        # Without listening, an edit only deletes the old text.
        removed = [*deleted, edited] if channel in (unlistened, imported) else deleted
        expected[(channel.parent or channel).id] += [message.content for message in messages if message not in removed]
    discord.set_archived(archived)

    fault = faults.hold_response(HISTORY_REQUEST, skip=6)
    await harness.start_bot(wait_until_idle=False)
    await fault.wait_until_triggered()
    assert get_metric(harness, "mimic_recheck_pending_channels") > 0
    await harness.stop_bot()
    fault.release_response()
    await harness.start_bot()
    assert harness.get_ngram_counts() == await databases.compute_expected_counts(expected)
    assert get_metric(harness, "mimic_recheck_pending_channels") == 0
    assert get_metric(harness, "mimic_recheck_requests_total") > 0


async def test_frequent_restarts_check_both_the_newest_and_the_oldest_messages(harness, faults):
    messages = await harness.train_channel(make_texts("long", 1000))
    await harness.stop_bot()
    harness.discord.delete_message(messages[0])
    for index in range(1, 6):
        harness.discord.delete_message(messages[-index])
        fault = faults.hold_response(HISTORY_REQUEST, skip=5)
        await harness.start_bot(wait_until_idle=False)
        await fault.wait_until_triggered()
        stored_texts = harness.get_stored_texts()
        await harness.stop_bot()
        fault.release_response()
        assert messages[-index].content not in stored_texts
    assert messages[0].content not in stored_texts


async def test_start_with_nothing_new_makes_only_paced_requests(harness):
    for index in range(20):
        harness.load_history(["one stored message"], harness.add_channel(f"channel-{index}"))
    await harness.send_as_admin("!train all confirm")
    await harness.stop_bot()
    harness.discord.request_log.clear()
    harness.options["background_request_interval"] = 3600
    await harness.start_bot()
    await harness.discord.wait_until(lambda: harness.discord.request_log.find_requests("GET /channels/*"))
    await harness.send_as_member("!privacy")
    assert len(harness.discord.request_log.find_requests("GET /channels/*")) == 1


@pytest.mark.parametrize("error", [403, 503, ErrorCode.UNKNOWN_ROUTE, ErrorCode.MISSING_ACCESS])
async def test_error_deletes_nothing_and_does_not_block_other_channels(harness, faults, error):
    other_channel = harness.add_channel("other")
    thread = harness.discord.add_thread(harness.general, "thread")
    harness.load_history(["in the thread"], thread)
    await harness.train_channel(["in the channel"])
    [deleted] = await harness.train_channel(["to be deleted"], other_channel)
    await harness.stop_bot()
    harness.discord.delete_message(deleted)
    for channel in (harness.general, thread):
        faults.fail_requests(f"GET /channels/{channel.id}/messages", error, times=100)
    await harness.start_bot()
    assert harness.get_stored_texts() == ["in the channel", "in the thread"]
    assert harness.get_stored_texts(other_channel) == []


async def test_empty_page_from_an_unannounced_permission_loss_deletes_nothing(harness, faults):
    await harness.train_channel(make_texts("kept", 250))
    await harness.stop_bot()
    fault = faults.hold_response(HISTORY_REQUEST)
    await harness.start_bot(wait_until_idle=False)
    await fault.wait_until_triggered()
    harness.general.overwrites[harness.discord.bot] = deny_permissions(Permission.READ_MESSAGE_HISTORY)
    fault.release_response()
    await harness.wait_until_idle()
    assert harness.discord.request_log.find_refused_requests()
    assert len(harness.get_stored_texts()) == 250


async def test_missing_intent_deletes_nothing_and_is_named(harness):
    messages = await harness.train_channel(make_texts("kept", 200))
    harness.discord.edit_message(messages[5], "edited and kept")
    await harness.wait_until_idle()
    expected_texts = harness.get_stored_texts()
    harness.discord.state.message_content = False
    assert "Message Content intent" in await harness.send_as_admin("!train")
    harness.components.recheck.schedule_channels([harness.general.id])
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == expected_texts


async def test_message_without_edit_time_keeps_its_stored_text(harness):
    stored_texts = ["as an older release cleaned it", "its content is withheld", "stored before the filter"]
    messages = harness.load_history(["cleans up differently now", "", "my password is hunter2!"])
    stored = [
        Message(text, message.id, harness.member.id) for text, message in zip(stored_texts, messages, strict=True)
    ]
    await databases.ingest_messages(harness.database, harness.general.id, stored)
    await harness.restart_bot()
    await harness.send_as_admin("!train")
    for message in messages:
        harness.discord.dispatch_message_update(message)
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == sorted(stored_texts)


async def test_edited_message_with_the_tokens_of_release_0_1_0_is_unchanged(harness):
    entry = HistoryEntry(harness.member, "look at https://example.com/a today", edited_at=harness.clock() - 60)
    [message] = harness.discord.load_history(harness.general, [entry])
    stored = Message("look at today", message.id, harness.member.id)
    await databases.ingest_messages(harness.database, harness.general.id, [stored])
    await harness.restart_bot()
    assert harness.get_stored_texts() == ["look at today"]


async def test_reply_reference_is_filled_in(harness):
    entries = [HistoryEntry(harness.member, "a question"), HistoryEntry(harness.other_member, "an answer", reply_to=0)]
    question, answer = harness.discord.load_history(harness.general, entries)
    await databases.ingest_messages(harness.database, harness.general.id, [Message("an answer", answer.id, 1)])
    await harness.restart_bot()
    [stored] = read_messages(harness.reader, MessageFilter(channel_id=harness.general.id))
    assert stored.record.reply_to_id == question.id


async def test_only_a_file_with_an_id_that_discord_shows_is_rechecked(harness):
    messages = harness.load_history(make_texts("exported", 3))
    await import_messages(harness, harness.general, messages)
    foreign_record = {"id": messages[0].id - 1000, "author": harness.member.id, "text": "from another server"}
    await import_records(harness, harness.general, [foreign_record], "foreign.jsonl")
    await harness.stop_bot()
    harness.discord.delete_message(messages[2])
    harness.discord.edit_message(messages[1], "edited since")
    await harness.start_bot()
    expected_texts = ["edited since", messages[0].content, "from another server"]
    assert harness.get_stored_texts() == expected_texts
    await import_records(harness, harness.general, [{"id": messages[2].id, "text": "deleted"}], "again.jsonl")
    assert harness.get_stored_texts() == expected_texts


async def test_outdated_export_is_rechecked_after_its_import(harness):
    channel = harness.add_channel("unlistened")
    messages = harness.load_history(make_texts("exported", 3), channel)
    channel.history.remove_message(messages[2])
    await import_messages(harness, channel, messages)
    await harness.components.recheck.start_pending_work()
    await harness.wait_until_idle()
    assert harness.get_stored_texts(channel) == [message.content for message in messages[:2]]


async def test_edit_from_before_an_import_replaces_the_exported_spelling_without_listening(harness):
    channel = harness.add_channel("unlistened")
    entry = HistoryEntry(harness.member, "well done, friend", edited_at=harness.clock() - 60)
    [message] = harness.discord.load_history(channel, [entry])
    await import_records(harness, channel, [{"id": message.id, "text": "well done friend"}])
    await harness.restart_bot()
    assert harness.get_stored_texts(channel) == ["well done, friend"]


async def test_edit_during_a_mute_is_not_learned(harness):
    [message] = await harness.train_channel(["before the mute"])
    await harness.send_as_admin("!mute 1h")
    await harness.stop_bot()
    harness.clock.advance_time(60)
    harness.discord.edit_message(message, "written during the mute")
    harness.clock.advance_time(7200)
    await harness.start_bot()
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == []


async def test_delete_that_could_not_be_written_is_applied_after_a_restart(harness):
    deleted, _ = await harness.train_channel(["to be deleted", "to stay"])
    await harness.send_as_admin("!listen off")
    with connect(harness.database_path) as other_connection:
        other_connection.execute_sql("BEGIN IMMEDIATE")
        harness.discord.delete_message(deleted)
        await harness.discord.wait_until_delivered()
        assert harness.components.write_buffer.has_pending_revision([deleted.id])
        await harness.stop_bot()
    await harness.start_bot()
    assert harness.get_stored_texts() == ["to stay"]


async def test_deletes_beyond_the_capacity_of_the_write_buffer_are_applied(harness):
    messages = await harness.train_channel(make_texts("many", 120))
    harness.options["write_buffer_capacity"] = 5
    await harness.restart_bot()
    for message in messages[1:]:
        harness.discord.delete_message(message)
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == [messages[0].content]


async def test_delete_in_a_hidden_channel_is_applied_once_it_is_visible(harness):
    deleted, _ = await harness.train_channel(["to be deleted", "to stay"])
    await harness.send_as_admin("!listen off")
    harness.discord.set_overwrite(harness.general, harness.discord.bot, deny_permissions(Permission.VIEW_CHANNEL))
    await harness.wait_until_idle()
    harness.discord.delete_message(deleted)
    await harness.wait_until_idle()
    assert len(harness.get_stored_texts()) == 2
    harness.discord.set_overwrite(harness.general, harness.discord.bot, None)
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == ["to stay"]


@pytest.mark.parametrize("names_channels", [True, False])
@pytest.mark.parametrize("origin", ["channel", "trained channel", "archived thread"])
async def test_file_of_several_channels_in_one_loses_nothing(harness, origin, names_channels):
    is_thread = origin == "archived thread"
    target = harness.add_channel("target")
    other = harness.discord.add_thread(target, "other") if is_thread else harness.add_channel("other")
    messages = [
        harness.post_message(f"{channel.name} {text}", channel)
        for text in make_texts("mixed", 3)
        for channel in (target, other)
    ]
    if origin == "trained channel":
        await harness.send_as_admin("!train", other)
    elif is_thread:
        harness.discord.set_archived(other)
    await import_into_channel(harness, target, messages, names_channels=names_channels)
    expected_counts = harness.get_ngram_counts()
    for _ in range(2):
        await harness.restart_bot()
        assert harness.get_ngram_counts() == expected_counts
    assert len(harness.get_stored_texts(target)) == 6


@pytest.mark.parametrize("names_channels", [True, False])
async def test_message_that_no_channel_has_is_erased_from_a_file(harness, names_channels):
    target = harness.add_channel("target")
    messages = [
        harness.post_message(text, channel) for text in make_texts("own", 3) for channel in (target, harness.general)
    ]
    # Only a file that names its channels shows which of its messages are the target's.
    imported = messages if names_channels else messages[::2]
    await import_into_channel(harness, target, imported, names_channels=names_channels)
    await harness.stop_bot()
    harness.discord.delete_message(imported.pop(2))
    await harness.start_bot()
    assert harness.get_stored_texts(target) == sorted(message.content for message in imported)


async def test_training_assigns_an_imported_message_to_its_thread(harness):
    target = harness.add_channel("target")
    thread = harness.discord.add_thread(target, "thread")
    messages = [harness.post_message(f"in {channel.name}", channel) for channel in (target, thread)]
    await import_into_channel(harness, target, messages, names_channels=False)
    await harness.send_as_admin("!train", target)
    assert harness.get_stored_texts(target) == ["in target", "in thread"]
    harness.discord.delete_channel(thread)
    await harness.wait_until_idle()
    assert harness.get_stored_texts(target) == ["in target"]
