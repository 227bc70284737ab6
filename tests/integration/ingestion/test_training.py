"""`!train` on a channel's history."""

import json

from bot.demo.fake_discord import ChannelType, HistoryEntry, Permission, deny_permissions
from tests.support import databases
from tests.support.harness import load_sample_messages

HISTORY_REQUEST = "GET /channels/*/messages"
LONG_HISTORY = [f"message number {index} of the long history" for index in range(1800)]


async def test_training_includes_active_threads_archived_threads_and_forum_posts(harness):
    discord = harness.discord
    forum = harness.add_channel("forum", channel_type=ChannelType.FORUM)
    harness.load_history(["in the channel"])
    harness.load_history(["in a thread"], discord.add_thread(harness.general, "active"))
    for index in range(120):
        harness.load_history([f"archived {index}"], discord.add_thread(harness.general, "old", archived=True))
    discord.set_archived(discord.add_forum_post(forum, harness.member, "title", "in a forum").channel)
    posts = await harness.send_message(f"!train {harness.general.mention} {forum.mention}", by=harness.admin)
    assert len(harness.get_stored_texts()) == 122
    assert harness.get_stored_texts(forum) == ["in a forum"]
    [progress] = [post for post in posts if "Training" in post.content]
    assert "learned 122 new; done" in progress.content


async def test_limit_selects_newest_messages(harness):
    harness.load_history(LONG_HISTORY[:50])
    await harness.send_as_admin("!train 13")
    assert LONG_HISTORY[49] in harness.get_stored_texts()
    assert LONG_HISTORY[30] not in harness.get_stored_texts()


async def test_live_ingestion_training_and_upload_count_each_message_once(harness):
    messages = [harness.post_message(text) for text in load_sample_messages(limit=50)]
    await harness.wait_until_idle()
    initial_state = harness.get_ngram_counts()
    export = "\n".join(json.dumps({"id": str(message.id), "text": message.content}) for message in messages).encode()
    assert "learned 0 new" in await harness.send_as_admin("!train")
    assert "learned 0 new" in await harness.send_as_admin("!train")
    assert "already known 50" in await harness.send_as_admin("!train confirm", files={"export.jsonl": export})
    assert (
        harness.get_ngram_counts()
        == initial_state
        == await databases.compute_expected_counts({harness.general.id: load_sample_messages(limit=50)})
    )


async def test_commands_and_stop_work_during_training(harness, faults):
    harness.load_history(LONG_HISTORY + load_sample_messages())
    fault = faults.hold_response(HISTORY_REQUEST, skip=7)
    harness.post_message("!train", by=harness.admin)
    progress = await harness.discord.wait_for_next_post()
    await fault.wait_until_triggered()
    for command, expected in (
        ("!mimic the", "the"),
        ("!train", "already"),
        ("!train status", "read 500"),
        ("!train stop", "Stopped"),
    ):
        harness.post_message(command, by=harness.admin)
        assert expected in (await harness.discord.wait_for_next_post()).content.replace("The", "the")
    fault.release_response()
    await harness.wait_until_idle()
    assert "Training stopped" in progress.content
    assert 400 < len(harness.get_stored_texts()) <= 500
    assert not await harness.restart_bot()
    assert len(harness.get_stored_texts()) <= 500


async def test_training_resumes_from_checkpoint_after_restart(harness, faults):
    harness.load_history(LONG_HISTORY)
    fault = faults.hold_response(HISTORY_REQUEST, skip=15)
    harness.post_message("!train", by=harness.admin)
    progress = await harness.discord.wait_for_next_post()
    await fault.wait_until_triggered()
    await harness.stop_bot()
    fault.release_response()
    harness.discord.request_log.clear()
    # Keep the recheck from adding more than one request.
    harness.options["background_request_interval"] = 3600
    await harness.start_bot()
    assert harness.get_stored_texts() == sorted(LONG_HISTORY)
    assert "Training is done" in progress.content
    assert len(harness.discord.request_log.find_requests(HISTORY_REQUEST)) < 8


async def test_missing_read_message_history_is_reported_and_deletes_nothing(harness):
    await harness.train_channel(load_sample_messages(limit=20))
    harness.discord.set_overwrite(
        harness.general, harness.discord.bot, deny_permissions(Permission.READ_MESSAGE_HISTORY)
    )
    assert "Read Message History" in await harness.send_as_admin("!train")
    await harness.restart_bot()
    assert len(harness.get_stored_texts()) == 20


async def test_permission_loss_during_training_deletes_nothing(harness, faults):
    await harness.train_channel(LONG_HISTORY)
    fault = faults.hold_response(HISTORY_REQUEST, skip=2)
    harness.post_message("!train", by=harness.admin)
    await fault.wait_until_triggered()
    harness.discord.set_overwrite(
        harness.general, harness.discord.bot, deny_permissions(Permission.READ_MESSAGE_HISTORY)
    )
    fault.release_response()
    [progress] = await harness.wait_until_idle()
    assert "Read Message History" in progress.content
    assert len(harness.get_stored_texts()) == len(LONG_HISTORY)


async def test_delete_and_edit_events_override_page_in_flight(harness, faults):
    deleted, edited, _ = harness.load_history(["to be deleted", "to be edited", "to stay"])
    fault = faults.hold_response(HISTORY_REQUEST)
    harness.post_message("!train", by=harness.admin)
    await fault.wait_until_triggered()
    harness.discord.delete_message(deleted)
    harness.discord.edit_message(edited, "was edited")
    await harness.discord.wait_until_delivered()
    # Any command that reads stored messages flushes the write buffer first.
    harness.post_message("!stats")
    await harness.discord.wait_for_next_post(lambda post: "Training" not in post.content)
    fault.release_response()
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == ["to stay", "was edited"]


async def test_retraining_synchronizes_only_fetched_range_and_keeps_imported_messages(harness):
    messages = await harness.train_channel(LONG_HISTORY)
    imported = json.dumps({"id": str(messages[0].id - 1000), "text": "only in an export"}).encode()
    await harness.send_as_admin("!train confirm", files={"export.jsonl": imported})
    await harness.stop_bot()
    for message in (messages[5], messages[1000]):
        harness.discord.delete_message(message)
    harness.discord.edit_message(messages[1001], "edited while away")
    harness.options["background_request_interval"] = 3600
    await harness.start_bot()
    await harness.send_as_admin("!train 1000")
    assert {LONG_HISTORY[5], "edited while away"} <= set(harness.get_stored_texts())
    assert {LONG_HISTORY[1000], LONG_HISTORY[1001]}.isdisjoint(harness.get_stored_texts())
    await harness.send_as_admin("!train")
    unchanged_texts = [*LONG_HISTORY[:5], *LONG_HISTORY[6:1000], *LONG_HISTORY[1002:]]
    expected_texts = [*unchanged_texts, "edited while away", "only in an export"]
    assert harness.get_ngram_counts() == await databases.compute_expected_counts({harness.general.id: expected_texts})


async def test_retention_limits_training(harness):
    day = 86400
    entries = [
        HistoryEntry(harness.member, f"{days} days old", timestamp=harness.clock() - days * day) for days in (40, 5)
    ]
    harness.discord.load_history(harness.general, entries)
    await harness.send_as_admin("!set retention_days 30 confirm")
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == ["5 days old"]


async def test_slash_command_reports_progress_in_channel_message(harness):
    harness.load_history(load_sample_messages(limit=30))
    progress, acknowledgement = await harness.invoke_slash_command("train", harness.general, harness.admin, limit=1000)
    assert acknowledgement.ephemeral
    assert not progress.interaction_metadata
    assert "learned 30 new" in progress.content


async def test_training_does_not_start_without_send_permission(harness):
    read_only_channel = harness.add_channel(
        "read-only", overwrites={harness.discord.bot: deny_permissions(Permission.SEND_MESSAGES)}
    )
    assert "Send Messages" in (await harness.invoke_slash_command("train", read_only_channel, harness.admin))[0].content
    await harness.send_message("said later", read_only_channel)
    assert harness.get_stored_texts(read_only_channel) == []
