"""Recovery of messages, edits and deletes after downtime or a new gateway session."""

from bot.demo.fake_discord import Permission, deny_permissions
from tests.support import databases, terminal


async def test_backfill_applies_changes_during_downtime_and_skips_older_history(stopped_harness):
    harness, discord = stopped_harness, stopped_harness.discord
    harness.load_history(["from before listening began"])
    await harness.start_bot()
    thread = discord.add_thread(harness.general, "active")
    deleted, edited, in_thread = (
        harness.post_message("to be deleted"),
        harness.post_message("to be edited"),
        harness.post_message("gone too", thread),
    )
    await harness.wait_until_idle()
    await harness.stop_bot()
    discord.delete_message(deleted)
    discord.delete_message(in_thread)
    discord.edit_message(edited, "was edited")
    archived = discord.add_thread(harness.general, "came and went")
    harness.post_message("in a new thread", archived)
    discord.set_archived(archived)
    missed = [harness.post_message(f"missed {index}").content for index in range(1200)]
    await harness.start_bot()
    assert harness.get_ngram_counts() == await databases.compute_expected_counts(
        {harness.general.id: [*missed, "was edited", "in a new thread"]}
    )


async def test_missed_opt_out_is_applied_and_other_commands_are_not_replayed(harness):
    harness.post_message("said by the member")
    harness.post_message("said by another", by=harness.other_member)
    await harness.wait_until_idle()
    await harness.stop_bot()
    for command in ("!optout", "!mimic", "!help"):
        harness.post_message(command)
    harness.post_message("!forget all confirm", by=harness.admin)
    [confirmation] = await harness.start_bot()
    assert "You are opted out" in confirmation.content
    assert harness.get_stored_texts() == ["said by another"]
    await harness.send_as_member("!optin")
    harness.post_message("said after opting in")
    await harness.wait_until_idle()
    await harness.restart_bot()
    assert harness.get_stored_texts() == ["said after opting in", "said by another"]


async def test_cancelled_opt_out_is_not_replayed(harness):
    harness.post_message("said by the member")
    [prompt] = await harness.send_message("!optout")
    await harness.click_button(prompt, "Cancel")
    await harness.restart_bot()
    assert harness.get_stored_texts() == ["said by the member"]


async def test_backfill_resumes_after_interruption(harness, faults):
    await harness.stop_bot()
    for index in range(1200):
        harness.post_message(f"missed {index}")
    fault = faults.hold_response("GET /channels/*/messages", skip=6)
    await harness.start_bot(wait_until_idle=False)
    await fault.wait_until_triggered()
    harness.post_message("live meanwhile")
    await harness.discord.wait_until_delivered()
    await harness.stop_bot()
    fault.release_response()
    await harness.start_bot()
    assert len(harness.get_stored_texts()) == 1201


async def test_guild_outage_is_not_treated_as_removal(harness):
    harness.post_message("before the outage")
    await harness.wait_until_idle()
    harness.discord.start_outage(harness.guild)
    harness.post_message("during the outage")
    await harness.advance_clock(31 * 86400)
    harness.discord.end_outage(harness.guild)
    assert not await harness.wait_until_idle()
    assert harness.get_stored_texts() == ["before the outage", "during the outage"]


async def test_backfill_runs_when_channel_becomes_visible_again(harness):
    harness.discord.set_overwrite(harness.general, harness.discord.bot, deny_permissions(Permission.VIEW_CHANNEL))
    await harness.wait_until_idle()
    harness.post_message("unseen at first")
    harness.discord.set_overwrite(harness.general, harness.discord.bot, None)
    harness.post_message("seen")
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == ["seen", "unseen at first"]


async def test_channel_deleted_during_downtime_is_erased(harness):
    harness.post_message("in a channel that goes")
    await harness.wait_until_idle()
    await harness.stop_bot()
    harness.discord.delete_channel(harness.general)
    await harness.start_bot()
    assert not harness.get_ngram_counts()


async def test_thread_deleted_during_downtime_is_erased_and_archived_thread_is_kept(harness):
    deleted, archived = (harness.discord.add_thread(harness.general, name) for name in ("deleted", "archived"))
    for thread in (deleted, archived):
        harness.post_message(f"in the {thread.name} one", thread)
    harness.discord.set_archived(archived)
    await harness.advance_clock(3600)
    await harness.send_message("later")
    await harness.stop_bot()
    harness.discord.delete_channel(deleted)
    await harness.start_bot()
    assert harness.get_stored_texts() == ["in the archived one", "later"]


async def test_message_about_opt_out_command_is_not_replayed(harness):
    harness.post_message("keep this")
    await harness.stop_bot()
    harness.post_message("!optout is the command you want")
    await harness.start_bot()
    assert harness.get_stored_texts() == ["keep this"]


async def test_cancelled_opt_out_is_not_replayed_after_interrupted_backfill(harness, faults):
    await harness.send_message("keep this")
    await harness.stop_bot()
    fault = faults.hold_response("GET /channels/*/messages")
    await harness.start_bot(wait_until_idle=False)
    await fault.wait_until_triggered()
    harness.post_message("!optout")
    await harness.discord.click_button(await harness.discord.wait_for_next_post(), harness.member, "Cancel")
    await harness.discord.wait_for_next_edit()
    await harness.stop_bot()
    fault.release_response()
    await harness.start_bot()
    assert harness.get_stored_texts() == ["keep this"]


async def test_terminal_forget_cancels_running_backfill(harness, faults):
    await harness.send_message("learned")
    await harness.stop_bot()
    harness.post_message("missed")
    fault = faults.hold_response("GET /channels/*/messages")
    await harness.start_bot(wait_until_idle=False)
    await fault.wait_until_triggered()
    await terminal.run_cli("--database", harness.database_path, "forget", "--channel", harness.general.id, "--yes")
    fault.release_response()
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == []
