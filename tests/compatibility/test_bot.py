"""The bot on the database and config of release 0.1.0: every kind of stored state keeps its effect."""

import json
import re
from pathlib import Path

from tests.compatibility.release import OUTPUTS, export_texts, get_message_counts

HOUR = 3600
TRAINED_CHANNELS = ("general", "kitchen", "muted", "paused", "support", "pending")


async def test_slash_commands_keep_their_names_and_options(harness):
    registered = harness.discord.state.commands
    assert len(OUTPUTS["slash_commands"]) == 19
    for recorded in OUTPUTS["slash_commands"]:
        options = {option["name"]: option for option in registered[recorded["name"]].get("options", [])}
        recorded_options = {option["name"]: option for option in recorded["options"]}
        assert recorded_options.keys() <= options.keys(), recorded["name"]
        for name, option in options.items():
            assert not option.get("required") or recorded_options[name]["required"], (recorded["name"], name)


async def test_help_keeps_the_order_of_commands(restored):
    expected = list(dict.fromkeys(re.findall(r"^`!(\w+)", OUTPUTS["help"], re.MULTILINE)))
    reply = await restored.harness.send_as_member("!help", by=restored.guild.owner)
    actual = dict.fromkeys(re.findall(r"^`!(\w+)", reply, re.MULTILINE))
    assert len(expected) == 19
    assert [name for name in actual if name in expected] == expected


async def test_start_resumes_training_and_deletion_and_changes_nothing_else(restored):
    expected = {
        source.get("id") or source["name"]: source["messages"]
        for source in OUTPUTS["stats"]["channels"] + OUTPUTS["stats"]["styles"]
    }
    backlog_id, pending_id = (str(restored.channels[name].id) for name in ("backlog", "pending"))
    assert 0 < expected[backlog_id] < 820
    assert get_message_counts() == expected | {backlog_id: 820, pending_id: 1}
    assert export_texts("pending") == ["this line is kept"]
    for name in ("general", "kitchen", "paused", "support", "archive"):
        recorded_lines = OUTPUTS["exports"][f"--channel {restored.channels[name].id}"]
        assert export_texts(name) == [json.loads(line)["text"] for line in recorded_lines]


async def test_training_on_unchanged_history_changes_nothing(restored):
    names = ("general", "kitchen", "paused", "support", "pending")
    expected_texts, expected_counts = [export_texts(name) for name in names], get_message_counts()
    mentions = " ".join(restored.channels[name].mention for name in TRAINED_CHANNELS)
    reply = await restored.harness.send_as_admin(f"!train {mentions}")
    assert reply.count("learned 0 new") == len(TRAINED_CHANNELS)
    assert [export_texts(name) for name in names] == expected_texts
    assert get_message_counts() == expected_counts
    # The history still has these messages, each under a different exclusion or tombstone.
    assert sum("excluded" in message.content for message in restored.messages.values()) == 8
    assert not [text for texts in expected_texts for text in texts if "excluded" in text]


async def test_repeated_upload_adds_no_message(restored):
    for command, name in (("!train", "notes.txt"), ("!train as:local", "slogans.txt")):
        assert "learned 0" in await restored.harness.send_as_admin(
            command, files={name: Path("imports", name).read_bytes()}
        )


async def test_upload_can_be_forgotten_by_file_name(restored):
    assert "Erased 3 messages" in await restored.harness.send_as_admin("!forget file:notes.txt confirm")


async def test_edit_and_delete_apply_to_stored_messages(restored):
    edited, deleted, *_ = restored.channels["kitchen"].history
    expected = sorted({*export_texts("kitchen"), "a new text"} - {edited.content, deleted.content})
    restored.harness.discord.edit_message(edited, "a new text")
    restored.harness.discord.delete_message(deleted)
    await restored.harness.wait_until_idle()
    assert sorted(export_texts("kitchen")) == expected


async def test_opt_outs_still_apply(restored):
    harness = restored.harness
    for name in ("opted_out", "voice_opted_out", "opted_in_again", "forgotten"):
        await harness.send_message(f"new message by {name}", by=restored.users[name])
    authors = {text.split()[-1] for text in export_texts("general") if text.startswith("new message by")}
    assert authors == {"voice_opted_out", "opted_in_again", "forgotten"}
    assert "opted out" in await harness.send_as_member(f"!mimic {restored.users['voice_opted_out'].mention}")


async def test_opt_in_ends_a_stored_opt_out(restored):
    user = restored.users["opted_out"]
    await restored.harness.send_as_member("!optin", by=user)
    restored.harness.clock.advance_time(1)
    await restored.harness.send_message("learned after the upgrade", by=user)
    assert "learned after the upgrade" in export_texts("general")


async def test_mute_applies_until_it_expires(restored):
    harness, channel = restored.harness, restored.channels["muted"]
    assert not await harness.send_message("!mimic from:kettle", channel)
    await harness.send_message("posted during the mute", channel)
    await harness.advance_clock(73 * HOUR)
    await harness.send_message("posted after the mute", channel)
    assert export_texts("muted") == ["posted after the mute"]


async def test_schedules_post_when_due(restored):
    harness = restored.harness
    general, kitchen = restored.channels["general"], restored.channels["kitchen"]
    assert not await harness.advance_clock(5 * HOUR)
    assert [post.channel for post in await harness.advance_clock(HOUR)] == [general]
    # The config's cron schedule is due on Wednesday 2026-06-03 at 09:00 in Berlin. An admin turned off its other one.
    harness.clock.set_time(1_780_470_000)
    assert {post.channel for post in await harness.advance_clock(1)} - {general} == {kitchen}


async def test_settings_still_apply(restored):
    harness = restored.harness
    reply = await harness.send_as_admin("!settings")
    assert re.search(r"chaos\W+7\b", reply)
    assert "Asia/Tokyo" in reply
    assert re.search(r"chaos\W+2\b", await harness.send_as_admin("!settings", restored.channels["kitchen"]))
    assert re.search(r"retention_days\W+3650\b", await harness.send_as_admin("!settings", restored.channels["paused"]))
    assert re.search(r"voice\W+kettle\b", await harness.send_as_admin("!settings", restored.channels["support"]))
    assert "turned off" in await harness.send_as_member(
        f"!mimic {harness.member.mention}", restored.channels["kitchen"]
    )


async def test_styles_keep_their_scope(restored):
    harness, orchard = restored.harness, restored.channels["orchard"]
    assert "local" in await harness.send_as_member("!stats")
    reply = await harness.send_as_member("!stats", orchard, orchard.guild.owner)
    assert "kettle" in reply
    assert "local" not in reply


async def test_blocked_phrase_still_applies(restored):
    harness, owner = restored.harness, restored.guild.owner
    for text in ("we want crispy pizza", "they want crispy pizza", "we want crispy chips", "they want crispy chips"):
        await harness.send_message(text)
    reply = await harness.send_as_member("!next want crispy")
    assert "chips" in reply
    assert "pizza" not in reply
    await harness.send_as_member("!unblock pizza", by=owner)
    assert "pizza" in await harness.send_as_member("!next want crispy")


async def test_why_links_the_sources_of_a_stored_post(restored):
    post = restored.messages[OUTPUTS["why"]["post_id"]]
    reply = await restored.harness.send_as_member("!why", post.channel, reply_to=post)
    assert len(OUTPUTS["why"]["links"]) >= 2
    assert set(re.findall(r"https://[\w./]+", reply)) == set(OUTPUTS["why"]["links"])


async def test_quiz_scores_continue(restored):
    harness = restored.harness
    [post] = await harness.send_message("!quiz")
    await harness.click_button(post, "Real")
    await harness.click_button(post, "Generated", harness.other_member)
    await harness.click_button(post, "Reveal")
    winner = harness.other_member if "It was generated" in post.content else harness.member
    assert len(OUTPUTS["scores"]) == 2
    for user_id, correct_count, answer_count in OUTPUTS["scores"]:
        expected_count = int(correct_count) + (int(user_id) == winner.id)
        assert f"<@{user_id}>: {expected_count} of {int(answer_count) + 1}" in post.content


async def test_stored_secrets_and_links_reach_only_exports(restored):
    harness, channel = restored.harness, restored.channels["support"]
    secrets = ("Maple$yrup42", "7946", "printers.example.com")
    # Other messages with the same words, so that the commands have something to answer with.
    for text in ("my password is gone", "call me on friday", "the guide is at home"):
        await harness.send_message(text, channel)
    commands = ("!next password is", "!next me on", "!next guide is at", "!mimic password", "!mimic guide", "!quiz")
    replies = [await harness.send_as_member(f"{command} from:channel", channel) for command in commands]
    assert not [secret for secret in secrets if secret in "\n".join(replies)]
    exported = "\n".join(export_texts("support"))
    for secret in secrets:
        assert secret in exported


async def test_float_tombstone_does_not_exclude_new_messages(restored):
    """In 0.1.0 this author's deletion, one minute earlier, excluded their messages for up to 25 minutes."""
    await restored.harness.send_message("posted just after a deletion", by=restored.users["float_tombstone"])
    assert "posted just after a deletion" in export_texts("general")
