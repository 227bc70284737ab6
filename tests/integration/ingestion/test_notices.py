"""The welcome message of a guild and the listening notice of a channel."""

from bot.demo.fake_discord import ChannelType, Permission, deny_permissions


async def test_welcome_message_is_sent_once_per_guild(harness):
    guild = harness.discord.add_guild(joined=False)
    harness.discord.add_channel(guild, "welcome")
    harness.discord.add_bot(guild)
    [welcome_message] = await harness.wait_until_idle()
    assert "!train" in welcome_message.content
    assert not await harness.restart_bot()


async def test_notice_is_posted_once_per_channel(stopped_harness):
    [notice] = await stopped_harness.start_bot()
    assert "!optout" in notice.content
    assert not await stopped_harness.restart_bot()
    for command in ("!listen off", "!listen on"):
        assert "!optout" not in await stopped_harness.send_as_admin(command)
    assert (await stopped_harness.send_as_admin("!listen on", stopped_harness.add_channel("new"))).count("!optout") == 1


async def test_unsent_notice_is_posted_once_sending_is_possible(harness):
    forum = harness.add_channel("forum", channel_type=ChannelType.FORUM)
    read_only_channel = harness.add_channel(
        "read-only", overwrites={harness.discord.bot: deny_permissions(Permission.SEND_MESSAGES)}
    )
    assert "Send Messages" in await harness.send_as_admin(f"!listen on {forum.mention} {read_only_channel.mention}")
    harness.discord.set_overwrite(read_only_channel, harness.discord.bot, None)
    post = harness.discord.add_forum_post(forum, harness.member, "title", "hello").channel
    [notice] = await harness.wait_until_idle()
    assert notice.channel is post
    assert "!optout" in notice.content
    assert "!optout" in await harness.send_as_member("hello", read_only_channel)
    await harness.advance_clock(3600)
    assert not await harness.send_message("hello again", read_only_channel)
