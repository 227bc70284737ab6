"""`!mimic` and its arguments."""

import pytest

from tests.support.harness import load_sample_messages, make_prefixed_messages


@pytest.fixture
async def harness(harness):
    await harness.train_channel(load_sample_messages())
    return harness


async def test_prefix_and_slash_commands_reply_with_one_new_sentence(harness):
    for [post] in (
        await harness.send_message("!mimic"),
        await harness.send_message("!MIMIC"),
        await harness.invoke_slash_command("mimic"),
    ):
        assert post.content not in load_sample_messages()
        assert set(post.content.split()) <= set(" ".join(load_sample_messages()).split())


async def test_commands_suggest_training_when_no_message_is_stored(harness):
    await harness.send_as_admin("!forget all confirm")
    for command in ("!mimic", "!quiz", "!next the", "!stats", harness.discord.bot.mention):
        assert "`!train`" in await harness.send_as_member(command)


async def test_empty_channel_falls_back_to_guild_voice(harness):
    [post] = await harness.send_message("!mimic", harness.add_channel("bot-commands"))
    assert set() < set(post.content.split()) <= set(" ".join(load_sample_messages()).split())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("can't", "can't"),
        ("can’t", "can't"),
        ('"goose', "goose"),
        ("PRINTER!", "printer"),
        ("printers", "printer"),
        ("coffee machine", "coffee machine"),
        ("xyzzy the goose", "goose"),
    ],
)
async def test_topic_matches_regardless_of_case_and_punctuation(harness, arguments, expected):
    assert expected in (await harness.send_as_member(f"!mimic {arguments}")).lower()


async def test_unknown_topic_is_not_echoed(harness):
    reply = await harness.send_as_member("!mimic xyzzy")
    assert "don't know" in reply
    assert "xyzzy" not in reply


async def test_options_combine_in_prefix_and_slash_commands(harness):
    prefix_reply = await harness.send_as_member(f"!mimic {harness.member.mention} cat chaos:1 words:8-12 start:the")
    [slash_post] = await harness.invoke_slash_command(
        "mimic", topic="cat", member=harness.member, chaos=1, words="8-12", start="the"
    )
    for text in (prefix_reply, slash_post.content):
        sentence, attribution = text.split("\n")
        assert sentence.lower().startswith("the ")
        assert "cat" in sentence
        assert 8 <= len(sentence.split()) <= 12
        assert attribution == f"-# an imitation of {harness.member.mention}"


async def test_sentences_option_generates_paragraph(harness):
    assert len((await harness.send_as_member("!mimic sentences:4 words:10")).split()) == 40


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("chaos=11", "`chaos:11`"),
        ("word:5", "Did you mean `words:5`?"),
        ("from:nothing", "!stats"),
        ("<#1>", "can't use"),
        ("<@1>", "learned nothing"),
    ],
)
async def test_invalid_argument_names_cause(harness, arguments, expected):
    assert expected in await harness.send_as_member(f"!mimic {arguments}")


async def test_member_voice_uses_only_own_messages_and_blend_weights_members_equally(harness):
    await harness.train_channel(make_prefixed_messages("zz"), harness.add_channel("games"), harness.other_member)
    sentence, _ = (await harness.send_as_member(f"!mimic {harness.other_member.mention}")).split("\n")
    assert {word[:2] for word in sentence.split()} == {"zz"}
    blends = [
        await harness.send_as_member(f"!mimic {harness.member.mention} {harness.other_member.mention}")
        for _ in range(40)
    ]
    assert 10 <= sum(text.startswith("zz") for text in blends) <= 30
    await harness.send_as_admin("!set member_voices off")
    assert "turned off" in await harness.send_as_member(f"!mimic {harness.other_member.mention}")


async def test_mentions_and_emoji_stay_intact_without_notifying(harness):
    pings = f"@everyone {harness.other_member.mention} {harness.admin_role.mention}"
    for emoji in ("<a:party:123456789012345678>", "👩‍👩‍👧"):
        harness.post_message(f"hurray {pings} {emoji} the cat is in the kitchen with a sandwich and a hat")
        posts = await harness.send_message(f"!mimic {emoji}")
        posts += await harness.invoke_slash_command("mimic", topic=harness.admin_role.mention)
        assert emoji in posts[0].content
        assert harness.admin_role.mention in posts[1].content
        assert not any(post.notified_ids for post in posts)


async def test_long_token_never_exceeds_message_length_limit(harness):
    harness.post_message(f"the cat is {'x' * 3950} in the kitchen")
    for command in (f"!mimic {'x' * 3950}", "!mimic sentences:8 words:60-100", "!next the cat is"):
        assert 0 < len(await harness.send_as_member(command)) <= 2000


async def test_rate_limit_applies_per_member_and_per_channel(harness):
    await harness.send_as_admin("!set cooldown 2")
    assert [len(await harness.send_message("!mimic")) for _ in range(2)] == [1, 0]
    assert (await harness.invoke_slash_command("mimic"))[0].ephemeral
    await harness.advance_clock(60)
    for index in range(40):
        harness.post_message("!mimic", by=harness.discord.add_member(harness.guild, f"member{index}"))
    assert len(await harness.wait_until_idle()) == 30


async def test_me_and_context_menu_select_member_voice(harness):
    await harness.train_channel(make_prefixed_messages("zz", 100), by=harness.other_member)
    posts = await harness.send_message("!mimic me", by=harness.other_member)
    harness.discord.invoke_context_menu(harness.general, harness.member, "Mimic", harness.other_member)
    posts += await harness.wait_until_idle()
    assert len(posts) == 2
    for post in posts:
        assert post.content.startswith("zz")
        assert post.content.endswith(f"\n-# an imitation of {harness.other_member.mention}")


@pytest.mark.parametrize(
    ("command", "expected"),
    [("!set cooldown 60", "quick"), ("!mute 1h", "muted"), ("!set member_voices off", "turned off")],
)
async def test_context_menu_has_checks_of_command(harness, command, expected):
    await harness.send_as_admin(command)
    await harness.send_message("!mimic")
    harness.discord.invoke_context_menu(harness.general, harness.member, "Mimic", harness.member)
    [reply] = await harness.wait_until_idle()
    assert reply.ephemeral
    assert expected in reply.content


async def test_short_word_range_gives_phrase_of_three_members_only(harness):
    for member in (harness.member, harness.other_member, harness.admin):
        harness.post_message("gm frens", by=member)
    for member in (harness.member, harness.other_member) * 3:
        harness.post_message("gn frens", by=member)
    assert await harness.send_as_member("!mimic frens words:1-3") == "gm frens"
    assert len((await harness.send_as_member("!mimic")).split()) > 3


async def test_topic_finds_guild_emoji_by_name_and_by_mention(harness):
    emoji = harness.discord.add_emoji(harness.guild, "kekw").mention
    harness.post_message(f"{emoji} the cat is in the kitchen with a sandwich and a hat")
    harness.post_message(f"the printer is on the floor {emoji} and it is not my fault")
    for topic in (":kekw:", emoji):
        assert emoji in await harness.send_as_member(f"!mimic {topic}")


async def test_output_never_begins_with_mention_or_command(harness):
    channel, mention = harness.add_channel("games"), harness.other_member.mention
    texts = load_sample_messages(limit=200)
    await harness.train_channel(
        [f"{mention} {text}" for text in texts[:120]] + [f"{text} ?ban it" for text in texts[120:]], channel
    )
    for text in ("!mimic", "!mimic chaos:10", f"{harness.discord.bot.mention} the cat", "!mimic ?ban") * 4:
        assert not (await harness.send_as_member(text, channel)).startswith(("<@", "?"))


async def test_longest_code_block_and_imitation_note_are_complete(harness):
    code = "\n\n".join(
        f"total_{'x' * 30}{index % 7} = parse(``{text}``) + offset"
        for index, text in enumerate(make_prefixed_messages("a" * 12, 200))
    )
    await harness.send_as_admin("!train as:code", files={"sample.py": code.encode()})
    block = await harness.send_as_member("!mimic from:code sentences:8")
    assert block.startswith("```\n")
    assert block.endswith("\n```")
    members = [harness.discord.add_member(harness.guild, f"m{index}", user_id=10**18 + index) for index in range(5)]
    for member in members:
        harness.load_history(make_prefixed_messages("z" * 30, 60), by=member)
    await harness.train_channel([])
    mentions = [member.mention for member in members]
    paragraph = await harness.send_as_member(f"!mimic {' '.join(mentions)} sentences:8")
    assert len(paragraph) > 1500
    assert paragraph.endswith(f"\n-# an imitation of {' + '.join(mentions)}")


async def test_advice_omits_training_where_it_would_not_help(harness):
    harness.post_message("hello there", by=harness.other_member)
    assert await harness.send_as_member("!mimic me", by=harness.other_member) == (
        f"I have too few messages from {harness.other_member.mention} for a new sentence."
    )
    await harness.send_as_admin("!forget all confirm")
    channel = harness.add_channel("links")
    await harness.train_channel(["https://example.com/a", "?ban"], channel)
    replies = [await harness.send_as_member(command, channel) for command in ("!mimic", "!stats", "!quiz", "!next a")]
    harness.post_message("hello there", channel)
    for reply in [*replies, await harness.send_as_member("!mimic", channel)]:
        assert "whole history" in reply
        assert "!train" not in reply
