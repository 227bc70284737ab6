import asyncio
import io

import aiohttp
import discord
import pytest

from bot.demo.fake_discord import (
    DELETED_USER_ID,
    ChannelType,
    ErrorCode,
    FakeDiscord,
    HistoryEntry,
    Permission,
    deny_permissions,
)
from tests.support.faults import FaultInjector


async def get_error_code(request):
    with pytest.raises(discord.HTTPException) as error_info:
        await request
    return error_info.value.code


async def read_history(channel, **options):
    return [message.content async for message in channel.history(**options)]


async def test_history_pages_in_both_directions(fake, fake_guild, channel):
    contents = [str(index) for index in range(250)]
    messages = fake.load_history(fake_guild.general, [(fake_guild.member, content) for content in contents])
    assert await read_history(channel, limit=None) == contents[::-1]
    assert await read_history(channel, limit=None, after=messages[20]) == contents[21:]
    assert await read_history(channel, limit=3, before=messages[20]) == ["19", "18", "17"]
    assert await read_history(channel, limit=3, around=messages[20]) == ["21", "20", "19"]
    assert (await channel.fetch_message(messages[7].id)).content == "7"


async def test_history_keeps_given_ids_and_times(fake, fake_guild, channel):
    fake.load_history(
        fake_guild.general,
        [
            HistoryEntry(fake_guild.member, "dated", timestamp=1_700_000_000),
            HistoryEntry(fake_guild.member, "numbered", message_id=99),
        ],
    )
    dated, numbered = [message async for message in channel.history()]
    assert (dated.created_at.timestamp(), numbered.id) == (1_700_000_000, 99)


def test_ids_follow_the_injected_clock():
    fake = FakeDiscord(lambda: 1_600_000_000)
    member = fake.add_user("ann")
    first, second = (fake.post_message(fake.get_dm_channel(member), member, "hi") for _ in range(2))
    assert first.id < second.id
    assert discord.utils.snowflake_time(second.id).timestamp() == 1_600_000_000


async def test_each_missing_permission_has_its_own_error_code(fake, fake_guild, channel):
    message = channel.get_partial_message(fake.post_message(fake_guild.general, fake_guild.member, "hi").id)
    assert await get_error_code(message.delete()) == 50013
    assert await get_error_code(message.edit(content="mine")) == 50005
    fake.set_overwrite(fake_guild.general, fake.bot, deny_permissions(Permission.READ_MESSAGE_HISTORY))
    assert await read_history(channel) == []
    assert await get_error_code(message.reply("hi")) == 160002
    fake.set_overwrite(fake_guild.general, fake.bot, deny_permissions(Permission.SEND_MESSAGES))
    assert await get_error_code(channel.send("hi")) == 50013
    fake.set_overwrite(fake_guild.general, fake.bot, deny_permissions(Permission.VIEW_CHANNEL))
    assert await get_error_code(read_history(channel)) == 50001
    fake.delete_channel(fake_guild.general)
    assert await get_error_code(channel.send("hi")) == 10003


async def test_empty_and_oversized_messages_are_rejected(channel):
    assert len((await channel.send("é" * 2000)).content) == 2000
    assert await get_error_code(channel.send("x" * 2001)) == 50035
    assert await get_error_code(channel.send(" ")) == 50006
    assert await get_error_code(channel.send(file=discord.File(io.BytesIO(bytes(10 * 2**20 + 1)), "big"))) == 40005


async def test_a_post_records_whom_it_would_notify(fake, fake_guild, channel):
    role = fake.add_role(fake_guild.guild, "cooks")
    target = channel.get_partial_message(fake.post_message(fake_guild.general, fake_guild.member, "hi").id)
    text = f"@everyone {role.mention} {fake_guild.guild.owner.mention}"
    await target.reply(text)
    await target.reply(text, allowed_mentions=discord.AllowedMentions.none())
    assert (await fake.wait_for_next_post()).notified_ids == {
        fake_guild.guild.id,
        role.id,
        fake_guild.guild.owner.id,
        fake_guild.member.id,
    }
    assert not (await fake.wait_for_next_post()).notified_ids


async def test_a_post_is_echoed_and_can_be_edited_and_deleted(fake, client, channel):
    await channel.typing()
    sent = await channel.send("one", file=discord.File(io.BytesIO(b"data"), "a.txt"), suppress_embeds=True)
    edited = await sent.edit(content="two", suppress=True)
    await sent.delete()
    await fake.wait_until_delivered()
    post = await fake.wait_for_post(lambda post: post.content == "two")
    assert [(file.filename, file.data) for file in post.files] == [("a.txt", b"data")]
    assert post.deleted and edited.flags.suppress_embeds
    assert (await fake.wait_for_next_edit()).content == "two"
    assert [message.content for message in client.get_events("message")] == ["one"]


async def test_a_repeated_nonce_posts_once(fake, channel):
    first, second = await channel.send("a", nonce="n"), await channel.send("b", nonce="n")
    assert first.id == second.id and len(fake.take_posts()) == 1


async def test_archived_threads_are_paged_newest_first(fake, fake_guild, channel):
    threads = [fake.add_thread(fake_guild.general, str(index), archived=True) for index in range(130)]
    fake.add_thread(fake_guild.general, "private", private=True, archived=True)
    active = fake.add_thread(fake_guild.general, "active")
    assert [entity.id async for entity in channel.archived_threads(limit=None)] == [
        entity.id for entity in threads[::-1]
    ]
    assert [entity.id for entity in await channel.guild.active_threads()] == [active.id]


async def test_posting_reopens_an_archived_thread_unless_it_is_locked(fake, fake_guild, client):
    thread = fake.add_thread(fake_guild.general, "old", archived=True)
    fetched = await client.fetch_channel(thread.id)
    sent = await fetched.send("hello")
    assert not thread.archived
    fake.set_archived(thread, locked=True)
    assert await get_error_code(sent.edit(content="again")) == 50083
    assert await get_error_code(fetched.send("again")) == 160005


async def test_forum_rejects_messages(fake, fake_guild, client):
    forum = fake.add_channel(fake_guild.guild, "ideas", channel_type=ChannelType.FORUM)
    assert await get_error_code(client.get_partial_messageable(forum.id).send("hi")) == 50008


async def test_closed_dms_are_refused(fake, fake_guild, client):
    dm = await client.create_dm(discord.Object(fake_guild.member.id))
    await dm.send("hi")
    assert (await fake.wait_for_next_post()).channel is fake.get_dm_channel(fake_guild.member)
    fake_guild.member.dms_open = False
    assert await get_error_code(dm.send("hi")) == 50007


async def test_guilds_can_be_inspected_without_the_gateway(fake, fake_guild, client):
    assert [guild.id async for guild in client.fetch_guilds()] == [fake_guild.guild.id]
    guild = await client.fetch_guild(fake_guild.guild.id)
    assert [entity.name for entity in await guild.fetch_channels()] == ["general"]
    assert [entity.name for entity in await guild.fetch_roles()] == ["@everyone", "Mimic"]
    assert (await guild.fetch_member(fake_guild.member.id)).name == "ann"
    assert await get_error_code(guild.fetch_member(fake.add_user("stranger").id)) == 10007
    assert client.application.flags.gateway_message_content_limited


async def test_an_unknown_route_is_recorded(fake, channel):
    with pytest.raises(discord.NotFound):
        await channel.invites()
    assert fake.server.unknown_routes.pop() == f"GET /channels/{channel.id}/invites"


async def test_a_rate_limit_is_retried_and_other_faults_are_raised(fake, channel):
    faults = FaultInjector(fake)
    fault = faults.fail_requests("POST /channels/*/messages", 429, times=2)
    await channel.send("through")
    assert fault.remaining == 0
    for status, error in ((503, discord.DiscordServerError), (403, discord.Forbidden)):
        faults.fail_requests("POST /channels/*/messages", status)
        with pytest.raises(error):
            await channel.send("lost")
    assert [post.content for post in fake.posts] == ["through"]


async def test_a_held_page_contains_a_message_deleted_after_the_request(fake, fake_guild, channel):
    message = fake.post_message(fake_guild.general, fake_guild.member, "stale")
    fault = FaultInjector(fake).hold_response("GET /channels/*/messages")
    page = asyncio.create_task(read_history(channel))
    await fault.wait_until_triggered()
    fake.delete_message(message)
    fault.release_response()
    assert await page == ["stale"]
    assert await read_history(channel) == []


async def test_history_has_intervals_reply_references_and_edit_times(fake, fake_guild, channel):
    member = fake_guild.member
    entries = [(member, "question"), HistoryEntry(member, "answer", reply_to=0, edited_at=1_700_000_000)]
    question, answer = fake.load_history(fake_guild.general, entries, interval_seconds=90)
    second, first = [message async for message in channel.history()]
    assert (second.created_at - first.created_at).total_seconds() == pytest.approx(90, abs=0.002)
    assert (second.type, second.reference.resolved.content) == (discord.MessageType.reply, "question")
    assert (first.edited_at, second.edited_at.timestamp()) == (None, 1_700_000_000)
    fake.delete_message(question)
    reference = (await channel.fetch_message(answer.id)).reference
    assert isinstance(reference.resolved, discord.DeletedReferencedMessage)


async def test_history_of_100000_messages_can_be_paged_at_any_depth(fake, fake_guild, channel):
    entries = ((fake_guild.member, str(index)) for index in range(100_000))
    messages = fake.load_history(fake_guild.general, entries, interval_seconds=30)
    assert await read_history(channel, limit=2, before=messages[50_000]) == ["49999", "49998"]


async def test_history_reports_deleted_accounts_under_one_id(fake, fake_guild, client, channel):
    member = fake_guild.member
    fake.post_message(fake_guild.general, member, "hi")
    assert (await client.fetch_user(member.id)).name == "ann"
    fake.delete_account(member)
    [message] = [message async for message in channel.history()]
    assert (message.author.id, message.content) == (DELETED_USER_ID, "hi")
    assert await get_error_code(channel.guild.fetch_member(member.id)) == 10013


async def test_history_content_is_empty_without_the_intent(fake, fake_guild, channel):
    fake.load_history(fake_guild.general, [(fake_guild.member, "hidden"), (fake.bot, "own")])
    fake.state.message_content = False
    assert await read_history(channel) == ["own", ""]


async def test_fetch_message_distinguishes_deletion_from_missing_access(fake, fake_guild, client, channel):
    thread = fake.add_thread(fake_guild.general, "thread")
    message = fake.post_message(fake_guild.general, fake_guild.member, "hi")
    fake.delete_message(message)
    assert await get_error_code(channel.fetch_message(message.id)) == 10008
    fake.set_overwrite(fake_guild.general, fake.bot, deny_permissions(Permission.READ_MESSAGE_HISTORY))
    assert await get_error_code(channel.fetch_message(message.id)) == 50001
    fake.delete_channel(thread)
    assert await get_error_code(client.get_partial_messageable(thread.id).fetch_message(message.id)) == 10003
    fake.remove_bot(fake_guild.guild)
    assert await get_error_code(read_history(channel)) == 50001


@pytest.mark.parametrize("channel_type", [ChannelType.VOICE, ChannelType.STAGE])
async def test_voice_and_stage_history_requires_connect(fake, fake_guild, client, channel_type):
    voice_channel = fake.add_channel(fake_guild.guild, "voice", channel_type=channel_type)
    channel = await client.fetch_channel(voice_channel.id)
    await channel.send("hi")
    assert await read_history(channel) == ["hi"]
    fake.set_overwrite(voice_channel, fake.bot, deny_permissions(Permission.CONNECT))
    assert await get_error_code(read_history(channel)) == 50001


async def test_reply_to_a_deleted_message_depends_on_fail_if_not_exists(fake, fake_guild, channel):
    message = fake.post_message(fake_guild.general, fake_guild.member, "hi")
    target = channel.get_partial_message(message.id)
    await target.reply("first")
    fake.delete_message(message)
    assert await get_error_code(target.reply("second")) == 50035
    await channel.send("third", reference=target.to_reference(fail_if_not_exists=False))
    assert [(post.content, post.reply_to) for post in fake.posts] == [("first", message), ("third", None)]


async def test_bot_deletes_its_own_post_once(fake, channel):
    message = await channel.send("hi")
    await message.delete()
    assert fake.deletions == fake.posts
    assert await get_error_code(message.delete()) == 10008


async def test_bot_adds_and_removes_reactions(fake, fake_guild, client, channel):
    emoji = fake.add_emoji(fake_guild.guild, "kekw")
    message = fake.post_message(fake_guild.general, fake_guild.member, "hi")
    target = channel.get_partial_message(message.id)
    for reaction in ("⏳", "⏳", "1️⃣", emoji.mention):
        await target.add_reaction(reaction)
    await target.remove_reaction("1️⃣", client.user)
    await fake.wait_until_delivered()
    assert [str(reaction) for reaction in (await target.fetch()).reactions] == ["⏳", emoji.mention]
    assert len(fake.reactions) == len(client.get_events("raw_reaction_add")) == 3
    assert await get_error_code(target.add_reaction("hourglass")) == 10014
    fake.set_overwrite(fake_guild.general, fake.bot, deny_permissions(Permission.ADD_REACTIONS))
    assert await get_error_code(target.add_reaction("✅")) == 50013


async def test_request_log_gives_rates_and_refused_requests(fake, fake_guild, channel):
    fake.request_log.clear()
    for timestamp in (100, 100.5, 100.9, 101.5, 110):
        fake.state.clock = lambda timestamp=timestamp: timestamp
        await read_history(channel, limit=7)
    fake.set_overwrite(fake_guild.general, fake.bot, deny_permissions(Permission.SEND_MESSAGES))
    await get_error_code(channel.send("hi"))
    assert fake.request_log.get_peak_count("GET /channels/*/messages", window_seconds=1) == 3
    assert [record.query["limit"] for record in fake.request_log.find_requests("GET *")] == ["7"] * 5
    refused = [(record.route, record.status) for record in fake.request_log.find_refused_requests()]
    assert refused == [(f"POST /channels/{channel.id}/messages", 403)]


async def test_429_without_via_is_raised_with_retry_after(fake, channel):
    FaultInjector(fake).ban_requests("POST /channels/*/messages", retry_after=3600)
    with pytest.raises(discord.HTTPException) as error_info:
        await channel.send("hi")
    assert (error_info.value.status, error_info.value.response.headers["Retry-After"]) == (429, "3600")
    assert len(fake.request_log.find_refused_requests()) == 1


async def test_any_error_code_can_be_injected(fake, channel):
    FaultInjector(fake).fail_requests("GET /channels/*/messages", ErrorCode.MISSING_ACCESS)
    assert await get_error_code(read_history(channel)) == 50001


async def test_dropped_response_follows_a_successful_post(fake, channel):
    FaultInjector(fake).drop_responses("POST /channels/*/messages")
    with pytest.raises(aiohttp.ClientError):
        await channel.send("hi")
    assert [post.content for post in fake.posts] == ["hi"]
