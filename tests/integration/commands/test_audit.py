"""The audit lines in `log_channel` and in the operator's log."""

import pytest

from bot.access.levels import PermissionLevel
from bot.commands.metadata import get_metadata
from bot.demo.fake_discord import Permission, deny_permissions
from models.errors import DatabaseLockedError
from tests.support.harness import make_prefixed_messages


@pytest.fixture
async def log_channel(harness):
    channel = harness.add_channel("log")
    await harness.send_as_admin(f"!set log_channel {channel.mention}")
    return channel


def select_lines(posts, channel):
    return [post.content for post in posts if post.channel is channel]


async def collect_lines(harness, log_channel, command, channel=None):
    return select_lines(await harness.send_message(command, channel, harness.admin), log_channel)


async def test_each_action_writes_one_line_without_free_text(harness, log_channel, caplog):
    caplog.set_level("INFO", "bot")
    harness.load_history(make_prefixed_messages("aa"))
    member = harness.other_member.mention
    commands = ["train", "autopost every 1h aacat", "undo", 'forget "aacat" confirm', "block aacat", "unblock aacat"]
    commands += [f"ignore {member}", f"unignore {member}", "set chaos 9", "mute 1h", "listen off"]
    restricted = [cmd.name for cmd in harness.client.commands if get_metadata(cmd).level >= PermissionLevel.MODERATOR]
    assert {command.split()[0] for command in commands} == set(restricted) - {"settings"}
    for command in commands:
        await harness.send_message("!mimic")
        [line] = await collect_lines(harness, log_channel, f"!{command}")
        assert line.startswith(f"`{command.split()[0]}")
        assert f"({harness.admin.id}) in {harness.general.mention}" in line
        assert "aacat" not in line
    assert caplog.text.count(f"by user {harness.admin.id} in channel {harness.general.id}") == len(commands)
    assert "aacat" not in caplog.text


async def test_operator_log_gets_the_line_without_a_log_channel(harness, caplog):
    caplog.set_level("INFO", "bot")
    await harness.invoke_slash_command("block", None, harness.admin, phrase="one, two")
    expected = f"block by user {harness.admin.id} in channel {harness.general.id} of server {harness.guild.id}"
    assert f"Audit: {expected}; phrases: 2" in caplog.text


@pytest.mark.parametrize(
    "command",
    ["settings", "block list", "ignore", "autopost list", "train status", "set chaos 99", "unblock x", "help"],
)
async def test_listing_or_refused_command_writes_no_line(harness, log_channel, command):
    assert await collect_lines(harness, log_channel, f"!{command}") == []


@pytest.mark.parametrize("label", ["Erase", "Cancel"])
async def test_confirmed_action_is_logged_with_its_count_when_it_runs(harness, log_channel, label):
    await harness.train_channel(make_prefixed_messages("aa"))
    [prompt] = await harness.send_message(f"!forget {harness.member.mention}", by=harness.admin)
    lines = select_lines(await harness.click_button(prompt, label, harness.admin), log_channel)
    assert [line.endswith(f"({harness.member.id}); messages: 40") for line in lines] == [True] * (label == "Erase")


async def test_erasure_through_why_is_logged(harness, log_channel):
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.send_message("!mimic")
    [post] = await harness.send_message("!why", by=harness.admin)
    await harness.discord.select_options(post, harness.guild.owner, next(iter(post.select_menus[0].labels)))
    [line] = select_lines(await harness.click_button(post, "Erase selected", harness.guild.owner), log_channel)
    assert line.startswith(f"`why` by {harness.guild.owner.mention}")
    assert line.endswith("messages: 1")


async def test_line_does_not_name_a_channel_that_its_readers_cannot_read(harness, log_channel):
    staff = harness.add_staff_channel()
    thread = harness.discord.add_thread(staff, "thread")
    lines = await collect_lines(harness, log_channel, "!mute 1h", thread)
    lines += await collect_lines(harness, log_channel, f"!set chaos 3 {staff.mention}")
    assert ["a restricted channel" in line for line in lines] == [True, True]
    assert not any(str(channel.id) in line for line in lines for channel in (staff, thread))


async def test_previous_log_channel_gets_the_line_that_turns_it_off(harness, log_channel):
    [line] = await collect_lines(harness, log_channel, "!set log_channel none")
    assert "set log_channel" in line
    assert await collect_lines(harness, log_channel, "!mute 1h") == []


async def test_action_is_logged_if_its_reply_cannot_be_sent(harness, log_channel):
    harness.discord.set_overwrite(harness.general, harness.discord.bot, deny_permissions(Permission.SEND_MESSAGES))
    [line] = await collect_lines(harness, log_channel, "!mute 1h")
    assert "seconds: 3600" in line


async def test_failed_action_is_marked(harness, log_channel, monkeypatch):
    async def raise_error(*_):
        raise DatabaseLockedError("The database is locked.")

    monkeypatch.setattr(harness.components.mutes, "start_mute", raise_error)
    [line] = await collect_lines(harness, log_channel, "!mute 1h")
    assert line.endswith("(ended with an error)")


async def test_unusable_log_channel_does_not_affect_the_command(harness, log_channel, caplog):
    harness.discord.set_overwrite(log_channel, harness.discord.bot, deny_permissions(Permission.SEND_MESSAGES))
    assert (await harness.send_as_admin("!mute 1h")).startswith("For 1h")
    assert "Cannot post in the log_channel" in caplog.text
    assert harness.discord.request_log.find_refused_requests() == []


async def test_staff_log_names_channel_that_requires_another_role(harness):
    log_channel, lobby = harness.add_staff_channel("log"), harness.add_channel("lobby")
    muted_role = harness.discord.add_role(harness.guild, "muted")
    harness.discord.set_overwrite(lobby, muted_role, deny_permissions(Permission.VIEW_CHANNEL))
    await harness.send_as_admin(f"!set log_channel {log_channel.mention}")
    [line] = await collect_lines(harness, log_channel, "!mute 1h", lobby)
    assert f"in {lobby.mention}" in line
