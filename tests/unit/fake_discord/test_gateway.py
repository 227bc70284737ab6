import asyncio

import discord
import pytest

from bot.demo.fake_discord import ChannelType, MessageType, Permission, allow_permissions, deny_permissions


def get_received_contents(client):
    return [message.content for message in client.get_events("message")]


async def test_guild_create_lists_channels_and_visible_active_threads(fake, fake_guild, connect_client):
    channel_types = (ChannelType.VOICE, ChannelType.STAGE, ChannelType.FORUM, ChannelType.ANNOUNCEMENT)
    channels = [
        fake.add_channel(fake_guild.guild, channel_type.name, channel_type=channel_type, nsfw=True)
        for channel_type in channel_types
    ]
    active = fake.add_thread(fake_guild.general, "active")
    fake.add_thread(fake_guild.general, "archived", archived=True)
    fake.add_thread(fake_guild.general, "private", private=True)
    guild = (await connect_client()).get_guild(fake_guild.guild.id)
    assert [guild.get_channel(entity.id).type.value for entity in channels] == list(channel_types)
    assert all(guild.get_channel(entity.id).is_nsfw() for entity in channels)
    assert [thread.id for thread in guild.threads] == [active.id]
    assert guild.me.top_role.permissions.value == 274878024704


async def test_a_wrong_token_fails_the_login(connect_client):
    with pytest.raises(discord.LoginFailure):
        await connect_client("wrong")


async def test_a_token_reset_closes_the_gateway_with_4004(fake, client):
    fake.state.token = "new"
    socket = await client.http.ws_connect(fake.gateway_url)
    await socket.receive()
    await socket.send_json({"op": 2, "d": {"token": client.http.token, "intents": 1}})
    assert (await socket.receive()).data == 4004


async def test_the_content_intent_must_be_enabled(fake, connect_client):
    fake.state.message_content = False
    with pytest.raises(discord.PrivilegedIntentsRequired):
        await connect_client()


async def test_without_the_content_intent_only_mentions_and_dms_have_text(fake, fake_guild, connect_client):
    client = await connect_client(message_content=False)
    fake.post_message(fake_guild.general, fake_guild.member, "hidden")
    fake.post_message(fake_guild.general, fake_guild.member, fake.bot.mention)
    fake.post_message(fake.get_dm_channel(fake_guild.member), fake_guild.member, "direct")
    await fake.wait_until_delivered()
    assert get_received_contents(client) == ["", fake.bot.mention, "direct"]


async def test_each_shard_receives_only_its_own_guilds(fake, fake_guild, connect_client):
    fake.state.shards = 2
    other = fake.add_channel(fake.add_guild("Other"), "other")
    client = await connect_client()
    for channel in (fake_guild.general, other, fake.get_dm_channel(fake_guild.member)):
        fake.post_message(channel, fake_guild.member, channel.name)
    await fake.wait_until_delivered()
    assert {guild.shard_id for guild in client.guilds} == {0, 1}
    assert sorted(get_received_contents(client)) == ["ann", "general", "other"]


async def test_resume_delivers_each_event_once_and_in_order(fake, fake_guild, client):
    contents = [str(index) for index in range(2000)]
    for content in contents[:1000]:
        fake.post_message(fake_guild.general, fake_guild.member, content)
    await client.wait_for("message")
    fake.gateway.drop_sockets()
    for content in contents[1000:]:
        fake.post_message(fake_guild.general, fake_guild.member, content)
    await fake.wait_until_connected()
    assert get_received_contents(client) == contents
    assert (fake.gateway.identify_count, fake.gateway.resume_count) == (1, 1)


async def test_a_new_session_replays_nothing(fake, fake_guild, client):
    fake.gateway.invalidate_sessions()
    fake.post_message(fake_guild.general, fake_guild.member, "missed")
    await fake.wait_until_connected()
    fake.post_message(fake_guild.general, fake_guild.member, "received")
    await fake.wait_until_delivered()
    assert get_received_contents(client) == ["received"]
    assert fake.gateway.identify_count == 2


async def test_hidden_channel_dispatches_no_messages_until_the_bot_gains_access(fake, fake_guild, client):
    hidden = fake.add_channel(
        fake_guild.guild, "hidden", overwrites={fake_guild.guild.everyone: deny_permissions(Permission.VIEW_CHANNEL)}
    )
    thread = fake.add_thread(hidden, "plans")
    fake.post_message(thread, fake_guild.member, "secret")
    fake.set_overwrite(hidden, fake.bot, allow_permissions(Permission.VIEW_CHANNEL))
    fake.post_message(thread, fake_guild.member, "open")
    await fake.wait_until_delivered()
    assert get_received_contents(client) == ["open"]
    assert client.get_events("message")[0].channel.parent_id == hidden.id


async def test_message_types_are_distinguishable(fake, fake_guild, client):
    first = fake.post_message(fake_guild.general, fake_guild.member, f"hi {fake.bot.mention}", files={"a.txt": b"abc"})
    fake.post_message(fake_guild.general, fake_guild.guild.owner, "re", reply_to=first)
    fake.post_message(fake_guild.general, fake_guild.member, forward=first)
    fake.post_message(fake_guild.general, fake.add_user("hook", webhook=True), "news")
    fake.post_message(fake_guild.general, fake_guild.member, message_type=MessageType.MEMBER_JOINED)
    fake.add_forum_post(
        fake.add_channel(fake_guild.guild, "ideas", channel_type=ChannelType.FORUM), fake_guild.member, "Idea", "soup"
    )
    await fake.wait_until_delivered()
    plain, reply, forward, hook, system, starter = client.get_events("message")
    assert plain.mentions == [plain.guild.me] and await plain.attachments[0].read() == b"abc"
    assert reply.reference.resolved.id == first.id and [user.id for user in reply.mentions] == [fake_guild.member.id]
    assert (forward.content, forward.message_snapshots[0].content) == ("", first.content)
    assert hook.webhook_id and hook.author.bot
    assert system.type is discord.MessageType.new_member
    assert starter.id == starter.channel.id


async def test_edits_and_deletes_arrive_as_raw_events(fake, fake_guild, client):
    first, second, third = fake.load_history(fake_guild.general, [(fake_guild.member, text) for text in "abc"])
    thread = fake.add_thread(fake_guild.general, "thread")
    fake.dispatch_message_update(first)
    fake.edit_message(first, "changed")
    fake.delete_message(first)
    fake.bulk_delete_messages([second, third])
    fake.delete_channel(thread)
    fake.delete_channel(fake_guild.general)
    await fake.wait_until_delivered()
    edits = [(raw.message.content, bool(raw.message.edited_at)) for raw in client.get_events("raw_message_edit")]
    assert edits == [("a", False), ("changed", True)]
    assert [raw.message_id for raw in client.get_events("raw_message_delete")] == [first.id]
    assert [raw.message_ids for raw in client.get_events("raw_bulk_message_delete")] == [{second.id, third.id}]
    assert [raw.thread_id for raw in client.get_events("raw_thread_delete")] == [thread.id]
    assert [entity.id for entity in client.get_events("guild_channel_delete")] == [fake_guild.general.id]


async def test_an_outage_is_not_a_removal(fake, fake_guild, client):
    client.events.clear()
    for change in (fake.start_outage, fake.end_outage, fake.remove_bot, fake.add_bot):
        change(fake_guild.guild)
    await fake.wait_until_delivered()
    events = [event for event, _ in client.events if event.startswith("guild_")]
    assert events == ["guild_unavailable", "guild_available", "guild_remove", "guild_join"]


async def test_changed_permissions_reach_the_client(fake, fake_guild, client, channel):
    muted, voiced = fake.add_role(fake_guild.guild, "muted"), fake.add_role(fake_guild.guild, "voiced")
    fake.set_overwrite(fake_guild.general, muted, deny_permissions(Permission.SEND_MESSAGES))
    fake.set_overwrite(fake_guild.general, voiced, allow_permissions(Permission.SEND_MESSAGES))

    async def can_send():
        await fake.wait_until_delivered()
        client_result = channel.permissions_for(channel.guild.me).send_messages
        assert client_result == fake.state.has_bot_permission(Permission.SEND_MESSAGES, fake_guild.general)
        return client_result

    fake.set_roles(fake_guild.guild, fake.bot, [muted])
    assert not await can_send()
    fake.set_roles(fake_guild.guild, fake.bot, [muted, voiced])
    assert await can_send()
    fake.set_overwrite(fake_guild.general, fake.bot, deny_permissions(Permission.SEND_MESSAGES))
    assert not await can_send()
    fake.set_permissions(muted, Permission.ADMINISTRATOR)
    assert await can_send()


async def test_spoiler_flag_is_in_the_raw_channel_payloads(fake, fake_guild, connect_client):
    fake.set_spoiler(fake_guild.general)
    client = await connect_client()
    channel = fake.add_channel(fake_guild.guild, "plot", spoiler=True)
    fake.set_spoiler(channel, spoiler=False)
    await fake.wait_until_delivered()
    payloads = [
        *client.get_raw_events("GUILD_CREATE")[0]["channels"],
        *client.get_raw_events("CHANNEL_CREATE"),
        *client.get_raw_events("CHANNEL_UPDATE"),
    ]
    assert [payload["flags"] for payload in payloads] == [1 << 21, 1 << 21, 0]
    assert [created.name for created in client.get_events("guild_channel_create")] == ["plot"]
    with pytest.raises(ValueError, match="nsfw=True"):
        fake.set_nsfw(fake_guild.general)


async def test_category_overwrites_apply_only_to_synced_channels(fake, fake_guild, client):
    guild, read_only = fake_guild.guild, deny_permissions(Permission.SEND_MESSAGES)
    category = fake.add_channel(guild, "Topics", channel_type=ChannelType.CATEGORY)
    synced = fake.add_channel(guild, "synced", category=category)
    unsynced = fake.add_channel(guild, "unsynced", category=category, overwrites={fake_guild.member: read_only})
    fake.set_overwrite(category, guild.everyone, read_only)
    fake.add_channel(guild, "new", category=category)
    await fake.wait_until_delivered()
    children = client.get_channel(category.id).channels
    can_send = {child.name: child.permissions_for(child.guild.me).send_messages for child in children}
    assert can_send == {"synced": False, "unsynced": True, "new": False}
    fake.delete_channel(category)
    await fake.wait_until_delivered()
    assert [client.get_channel(channel.id).category_id for channel in (synced, unsynced)] == [None, None]


async def test_deleted_role_is_removed_from_members_and_overwrites(fake, fake_guild, client, channel):
    role = fake.add_role(fake_guild.guild, "cooks")
    fake.set_roles(fake_guild.guild, fake_guild.member, [role])
    fake.set_overwrite(fake_guild.general, role, deny_permissions(Permission.SEND_MESSAGES))
    fake.delete_role(role)
    await fake.wait_until_delivered()
    assert (channel.guild.get_role(role.id), channel.overwrites) == (None, {})
    assert fake_guild.guild.members[fake_guild.member] == ()


async def test_guild_emoji_are_cached_and_fetched(fake, fake_guild, connect_client):
    emojis = [fake.add_emoji(fake_guild.guild, "kekw")]
    guild = (await connect_client()).get_guild(fake_guild.guild.id)
    emojis.append(fake.add_emoji(fake_guild.guild, "party", animated=True))
    await fake.wait_until_delivered()
    expected = [emoji.mention for emoji in emojis]
    assert list(map(str, guild.emojis)) == list(map(str, await guild.fetch_emojis())) == expected


async def test_nicknames_are_in_messages_and_member_lookups(fake, fake_guild, client, channel):
    member, guild = fake_guild.member, channel.guild
    fake.set_nickname(fake_guild.guild, member, "Chef Ann")
    fake.set_nickname(fake_guild.guild, fake.bot, "Polly")
    fake.post_message(fake_guild.general, member, "hi")
    await fake.wait_until_delivered()
    assert (client.get_events("message")[0].author.display_name, guild.me.display_name) == ("Chef Ann", "Polly")
    assert (await guild.fetch_member(member.id)).nick == "Chef Ann"
    assert [result.id for result in await guild.query_members("chef")] == [member.id]
    assert [result.id for result in await guild.query_members(user_ids=[member.id, 1])] == [member.id]


async def test_gateway_outage_refuses_connections_and_loses_events(fake, fake_guild, client, monkeypatch):
    monkeypatch.setattr("discord.backoff.ExponentialBackoff.delay", lambda self: 0.01)
    fake.gateway.start_outage()
    fake.post_message(fake_guild.general, fake_guild.member, "missed")
    await fake.wait_until(lambda: sum(record.status == 503 for record in fake.request_log) >= 2)
    assert not fake.gateway.is_connected
    assert (await client.fetch_channel(fake_guild.general.id)).name == "general"
    fake.gateway.end_outage()
    await fake.wait_until_connected()
    fake.post_message(fake_guild.general, fake_guild.member, "received")
    await fake.wait_until_delivered()
    assert get_received_contents(client) == ["received"]


async def test_gateway_closes_with_the_given_code(fake, client):
    socket = await client.http.ws_connect(fake.gateway_url)
    await socket.receive()
    await client.shards[0].disconnect()
    _, frame = await asyncio.gather(fake.gateway.close_sockets(4014), socket.receive())
    assert frame.data == 4014


async def test_heartbeats_are_counted(fake, connect_client):
    fake.gateway.heartbeat_interval_ms = 20
    await connect_client()
    await fake.wait_until(lambda: fake.gateway.heartbeat_count >= 3)
    assert fake.gateway.identify_count == 1


async def test_guild_create_carries_2000_channels(fake, fake_guild, connect_client):
    for index in range(2000):
        fake.add_channel(fake_guild.guild, f"channel-{index}")
    assert len((await connect_client()).get_guild(fake_guild.guild.id).text_channels) == 2001
