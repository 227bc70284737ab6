"""The sample chat, the user's files, and the guild that is built from them."""

import time
from collections import defaultdict
from itertools import pairwise

import pytest

from bot.demo.fake_discord import FakeDiscord
from bot.demo.fake_discord.snowflakes import snowflake_to_timestamp
from bot.demo.fixtures import DemoGuild
from bot.demo.history import Author, ChannelHistory, PastMessage
from bot.demo.sample_chat import load_trained_histories, load_untrained_history
from bot.demo.suggestions import build_suggestions


def make_guild(messages):
    return DemoGuild(FakeDiscord(), [ChannelHistory("general", messages)])


@pytest.fixture(scope="module")
def sample_guild():
    return DemoGuild(FakeDiscord(), [*load_trained_histories(), load_untrained_history()])


def test_sample_chat_has_common_phrases_from_three_members(sample_guild):
    authors_by_text = defaultdict(set)
    for message in sample_guild.current_channel.history:
        authors_by_text[message.content.lower()].add(message.author)
    phrases = ["gm", "gn", "lol", "hi", "hello", "good morning", "good night", "thanks", "no problem", "same", "😂"]
    assert [phrase for phrase in phrases if len(authors_by_text[phrase]) < 3] == []


def test_sample_chat_has_realistic_times_and_replies(sample_guild):
    messages = list(sample_guild.current_channel.history)
    assert [message.content for message in messages] == [
        message.text for message in load_trained_histories()[0].messages
    ]
    timestamps = [snowflake_to_timestamp(message.id) for message in messages]
    assert timestamps[-1] < time.time()
    assert {later - earlier > 3600 for earlier, later in pairwise(timestamps)} == {True, False}
    replies = [message for message in messages if message.reply_to]
    assert len(replies) > 100
    assert all(
        0 < snowflake_to_timestamp(reply.id) - snowflake_to_timestamp(reply.reply_to.id) < 300 for reply in replies
    )
    assert ("gm", "gm") in {(reply.reply_to.content, reply.content) for reply in replies}


def test_suggestions_use_a_topic_of_the_sample_chat(sample_guild):
    assert {"!mimic printer", "hey Mimic, how are you?", "#games"} <= build_suggestions(sample_guild).keys()


def test_times_outside_the_range_of_discord_ids_retain_their_order():
    timestamps = [0, 1_100_000_000, 1_100_000_000, 1_600_000_000, 4_000_000_000, 4_000_000_001]
    guild = make_guild(
        [PastMessage(Author("ann"), str(index), timestamp) for index, timestamp in enumerate(timestamps)]
    )
    messages = list(guild.current_channel.history)
    assert [message.content for message in messages] == list("012345")
    assert messages[0].id > 0
    assert snowflake_to_timestamp(messages[3].id) == 1_600_000_000
    assert snowflake_to_timestamp(messages[-1].id) < time.time()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@Anna Lee pizza", "<Anna Lee> pizza"),
        ("@anna lee, @Anna Leeds!", "<Anna Lee>, <Anna Leeds>!"),
        ("@Anna", "@Anna"),
        ("@иван о погоде", "<Иван Петров> о погоде"),
        ("@小明 @मोहन", "<小明> <मोहन>"),
        ("@Zoe\u0308", "<Zoë>"),
        ("@+1 555 0100 hi", "<\u202a+1 555\xa00100\u202c> hi"),
        ("@Mum ❤️ hi", "<Mum ❤️> hi"),
        ("@You 2 @Zoëy a@Zoë", "<You> @Zoëy a@Zoë"),
    ],
)
def test_mentions_resolve_names_with_spaces_and_other_scripts(text, expected):
    names = [
        "Anna Lee",
        "Anna Leeds",
        "Иван Петров",
        "小明",
        "मोहन",
        "Zoë",
        "\u202a+1 555\xa00100\u202c",
        "Mum ❤️",
        "You",
    ]
    guild = make_guild([PastMessage(Author(name), name) for name in names])
    for message in guild.current_channel.history:
        expected = expected.replace(f"<{message.content}>", message.author.mention)
    assert guild.resolve_mentions(text) == expected
