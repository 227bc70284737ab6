"""Ingestion of messages from gateway events."""

import pytest

from bot.demo.fake_discord import ChannelType, MessageType
from models.text.tokens import HOLE_TOKEN
from tests.support import databases
from tests.support.harness import load_sample_messages, make_prefixed_messages

FIVE_MESSAGES = [
    "the cat sat on the mat all day",
    "my dog sat on the sofa last night",
    "we ate pizza on the sofa all evening",
    "the cat ate my homework last night",
    "a bird sat on my head all morning",
]


async def test_five_buffered_messages_are_available_to_next_command(harness):
    for text in FIVE_MESSAGES:
        harness.post_message(text)
    harness.post_message("!mimic")
    reply = (await harness.discord.wait_for_next_post()).content
    assert reply not in FIVE_MESSAGES
    assert set(reply.split()) <= set(" ".join(FIVE_MESSAGES).split())


async def test_buffered_word_is_available_as_topic(harness):
    await harness.train_channel(load_sample_messages())
    harness.post_message("i think the zeppelin is in the kitchen again")
    harness.post_message("!mimic zeppelin")
    assert "zeppelin" in (await harness.discord.wait_for_next_post()).content


async def test_channels_have_separate_voices(harness):
    games = harness.add_channel("games")
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.train_channel(make_prefixed_messages("bb"), games)
    for _ in range(10):
        for channel, prefix in ((harness.general, "aa"), (games, "bb")):
            [post] = await harness.send_message("!mimic", channel)
            assert {word[:2] for word in post.content.split()} == {prefix}


@pytest.mark.parametrize("ingestion_path", ["live", "history"])
async def test_only_user_messages_in_listened_channels_are_ingested(stopped_harness, ingestion_path):
    harness, discord = stopped_harness, stopped_harness.discord
    if ingestion_path == "live":
        await harness.start_bot()
    unlisted = harness.add_channel("unlisted")
    public = discord.add_thread(harness.general, "public")
    private = discord.add_thread(harness.general, "private", private=True, members=[harness.member, discord.bot])
    first = harness.post_message("an ordinary message")
    harness.post_message("a reply", reply_to=first)
    harness.post_message("in a thread", public)
    harness.post_message("...well")
    harness.post_message("?? what")
    with_holes = harness.post_message(
        "the ending is ||a ghost|| honestly https://example.com/a a@example.com ```code```"
    )
    harness.post_message(f"hey {discord.bot.name}, what about the printer")
    harness.post_message("in private", private)
    harness.post_message("by DM", discord.get_dm_channel(harness.member))
    harness.post_message("not listed", unlisted)
    harness.post_message("by a bot", by=discord.add_member(harness.guild, discord.add_user("robot", bot=True)))
    harness.post_message("by a webhook", by=discord.add_user("hook", webhook=True))
    harness.post_message("a system message", message_type=MessageType.PIN_NOTICE)
    harness.post_message("a forward", forward=first)
    harness.post_message(f"{discord.bot.mention} addressed to the bot")
    for command in ("!stats", "?ban someone", ".play song", "$x y", "https://example.com/only"):
        harness.post_message(command)
    if ingestion_path == "history":
        await harness.start_bot()
        await harness.send_as_admin("!train")
    await harness.wait_until_idle()
    expected_texts = ["...well", "?? what", "a reply", "an ordinary message", "in a thread"]
    expected_counts = await databases.compute_expected_counts(
        {harness.general.id: [*expected_texts, with_holes.content]}
    )
    assert harness.get_ngram_counts() == expected_counts
    assert harness.get_stored_texts() == [*expected_texts, f"the ending is {HOLE_TOKEN} honestly {HOLE_TOKEN}"]


async def test_forum_post_is_ingested_and_receives_replies(harness):
    forum = harness.add_channel("forum", channel_type=ChannelType.FORUM)
    post = harness.discord.add_forum_post(forum, harness.member, "title", "aafirst aapost").channel
    await harness.send_as_admin(f"!listen on {forum.mention}")
    for text in make_prefixed_messages("aa"):
        harness.post_message(text, post)
    [reply] = await harness.send_message("!mimic", post)
    assert reply.channel is post
    assert reply.content.startswith("aa")
    assert len(harness.get_stored_texts(forum)) == 40


async def test_messages_posted_while_listening_is_off_are_never_ingested(harness):
    harness.post_message("said before")
    await harness.send_as_admin("!listen off")
    harness.post_message("said between")
    await harness.restart_bot()
    harness.post_message("said between too")
    await harness.send_as_admin("!listen on")
    harness.post_message("said after")
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == ["said after", "said before"]


async def test_write_buffer_overflow_is_recovered_by_backfill(harness):
    harness.options["write_buffer_capacity"] = 10
    await harness.restart_bot()
    harness.clock.advance_time(120)
    for index in range(300):
        harness.post_message(f"message number {index}")
    await harness.wait_until_idle()
    await harness.advance_clock(120)
    assert len(harness.get_stored_texts()) == 300


async def test_each_shard_serves_its_own_guilds(stopped_harness):
    discord = stopped_harness.discord
    discord.state.shards = 2
    second_guild = discord.add_guild()
    other_channel = discord.add_channel(second_guild, "general")
    assert {(guild.id >> 22) % 2 for guild in (stopped_harness.guild, second_guild)} == {0, 1}
    stopped_harness.config["channels"].append({"id": other_channel.id})
    await stopped_harness.start_bot()
    assert len(stopped_harness.client.shards) == 2
    for first_text, second_text in zip(make_prefixed_messages("aa"), make_prefixed_messages("bb"), strict=True):
        stopped_harness.post_message(first_text)
        stopped_harness.post_message(second_text, other_channel, second_guild.owner)
    assert (await stopped_harness.send_as_member("!mimic")).startswith("aa")
    assert (await stopped_harness.send_as_member("!mimic", other_channel, second_guild.owner)).startswith("bb")

    await stopped_harness.stop_bot()
    stopped_harness.config["discord"] = {"shard_count": 2, "shard_ids": [(second_guild.id >> 22) % 2]}
    await stopped_harness.start_bot()
    assert [guild.id for guild in stopped_harness.client.guilds] == [second_guild.id]
    await stopped_harness.advance_clock(31 * 86400)
    assert len(stopped_harness.get_stored_texts()) == 40


async def test_message_update_respects_mute_and_retention(harness):
    old = harness.post_message("too old")
    await harness.wait_until_idle()
    await harness.advance_clock(3 * 86400)
    await harness.send_as_admin("!set retention_days 1 confirm")
    harness.discord.dispatch_message_update(old)
    edited, pinned = harness.post_message("before the mute"), harness.post_message("pinned")
    await harness.send_as_admin("!mute 1h")
    harness.discord.edit_message(edited, "written during the mute")
    harness.discord.dispatch_message_update(pinned)
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == ["pinned"]
