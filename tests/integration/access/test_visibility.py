"""No command reveals text of a source channel to members who cannot read that channel."""

import json

import pytest

from bot.demo.fake_discord import ChannelType, Permission, allow_permissions, deny_permissions
from tests.support.harness import READ, make_prefixed_messages

VIEW, HISTORY = Permission.VIEW_CHANNEL, Permission.READ_MESSAGE_HISTORY
PUBLIC = {}
STAFF = {"everyone": deny_permissions(VIEW), "staff": allow_permissions(VIEW)}
MEMBERS = {"members": allow_permissions(READ)}

# The source's layout, the destination's layout, and whether the source is visible from the destination.
CHANNEL_PAIRS = {
    "public to public": (PUBLIC, PUBLIC, True),
    "public to staff": (PUBLIC, STAFF, True),
    "staff to staff": (STAFF, STAFF, True),
    "read-only to public": ({"everyone": deny_permissions(Permission.SEND_MESSAGES)}, PUBLIC, True),
    "both hidden from a muted role": ({"muted": deny_permissions(VIEW)}, {"muted": deny_permissions(VIEW)}, True),
    "staff and members to staff": (STAFF | MEMBERS, STAFF, True),
    "ordinary to age-restricted": (PUBLIC, {"nsfw": True}, True),
    "age-restricted to age-restricted": ({"nsfw": True}, {"nsfw": True}, True),
    "public to a public thread": (PUBLIC, {"thread": True}, True),
    "closed server, members to members": (MEMBERS, MEMBERS | {"closed": True}, True),
    "closed server, members to welcome": (MEMBERS, {"everyone": allow_permissions(READ), "closed": True}, False),
    "closed server, staff to members": ({"staff": allow_permissions(READ)}, MEMBERS | {"closed": True}, False),
    "staff to public": (STAFF, PUBLIC, False),
    "staff to a public thread": (STAFF, {"thread": True}, False),
    "staff to staff and members": (STAFF, STAFF | MEMBERS, False),
    "staff to staff and one guest": (STAFF, STAFF | {"guest": allow_permissions(VIEW)}, False),
    "hidden from a role to public": ({"muted": deny_permissions(VIEW)}, PUBLIC, False),
    "hidden from one member to public": ({"guest": deny_permissions(VIEW)}, PUBLIC, False),
    "no history to public": ({"everyone": deny_permissions(HISTORY)}, PUBLIC, False),
    "age-restricted to ordinary": ({"nsfw": True}, PUBLIC, False),
    "age-restricted to an ordinary thread": ({"nsfw": True}, {"thread": True}, False),
    "public to spoiler": (PUBLIC, {"spoiler": True}, True),
    "spoiler to ordinary": ({"spoiler": True}, PUBLIC, False),
    "spoiler to another spoiler": ({"spoiler": True}, {"spoiler": True}, False),
    "another server": ({"foreign": True}, PUBLIC, False),
}


def create_channel(harness, name, layout, targets):
    discord = harness.discord
    guild = discord.add_guild() if layout.get("foreign") else harness.guild
    overwrites = {
        targets[target_name]: overwrite for target_name, overwrite in layout.items() if target_name in targets
    }
    overwrites[guild.bot_role] = allow_permissions(READ | Permission.SEND_MESSAGES)
    flags = {flag: layout.get(flag, False) for flag in ("nsfw", "spoiler")}
    channel = discord.add_channel(guild, name, overwrites=overwrites, **flags)
    return discord.add_thread(channel, name) if layout.get("thread") else channel


async def collect_replies(harness, source, destination, author):
    """Run every command that emits stored text, as the owner, who can read all channels. Return replies by command."""
    owner, replies = harness.guild.owner, {}
    for command in (
        *("!mimic", "!mimic from:server", "!mimic zzprinter", "!mimic start:zzthe", "!mimic chaos:10"),
        *(f"!mimic {voice}" for voice in (source.mention, author.mention, f"{author.mention} {source.mention}")),
        *(
            "!next zzthe",
            f"!next {source.mention}",
            "!quiz",
            f"!quiz {source.mention}",
            f"{harness.discord.bot.mention} zzcat",
        ),
    ):
        replies[command] = await harness.send_as_member(command, destination, owner)
    [post] = await harness.invoke_slash_command("mimic", destination, owner, topic=source.mention)
    replies["/mimic"] = post.content
    for command in ("!why", "!stats"):
        replies[command] = await harness.send_as_member(command, destination, owner)
    return replies


def reveals_source(text, source):
    return "zz" in text or str(source.id) in text


@pytest.mark.parametrize("pair", CHANNEL_PAIRS)
async def test_text_reaches_destination_only_if_source_is_visible_to_its_audience(harness, pair):
    source_layout, destination_layout, is_visible = CHANNEL_PAIRS[pair]
    discord, guild = harness.discord, harness.guild
    targets = {name: discord.add_role(guild, name) for name in ("staff", "members", "muted")}
    targets |= {"everyone": guild.everyone, "guest": harness.other_member}
    if destination_layout.get("closed"):
        discord.set_permissions(guild.everyone, 0)
    source = create_channel(harness, "source", source_layout, targets)
    destination = create_channel(harness, "destination", destination_layout, targets)
    harness.load_history(make_prefixed_messages("zz"), source)
    await harness.send_message("!train", source, source.guild.owner)

    replies = await collect_replies(harness, source, destination, harness.member)
    if not destination.parent:
        await harness.send_message(f"!autopost every 1h {source.mention}", destination, guild.owner)
        replies["autopost"] = "".join(post.content for post in await harness.advance_clock(3600))
    actual = {command: reveals_source(text, source) for command, text in replies.items()}
    assert actual == dict.fromkeys(replies, is_visible)


async def test_visibility_is_checked_at_each_request(harness):
    source = harness.add_channel("source")
    await harness.train_channel(make_prefixed_messages("zz"), source)
    await harness.send_as_admin("!autopost every 1h from:server always")
    await harness.send_as_admin(f"!set voice {source.mention}")
    [earlier_post] = await harness.send_message(f"!mimic {harness.member.mention}")
    harness.discord.set_overwrite(source, harness.other_member, deny_permissions(VIEW))
    replies = await collect_replies(harness, source, harness.general, harness.member)
    replies["why"] = await harness.send_as_member("!why", reply_to=earlier_post)
    replies["admin"] = await harness.send_as_admin("!settings") + await harness.send_as_admin("!autopost list")
    assert not [text for text in replies.values() if reveals_source(text, source)]
    assert await harness.advance_clock(3600) == []
    harness.discord.set_overwrite(source, harness.other_member, None)
    assert (await harness.send_as_member("!mimic")).startswith("zz")
    harness.discord.set_nsfw(source, nsfw=True)
    assert not reveals_source(await harness.send_as_member("!mimic"), source)


async def test_word_of_hidden_channel_gets_same_reply_as_unknown_word(harness):
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.train_channel(make_prefixed_messages("zz"), harness.add_staff_channel())
    for command in ("!mimic {} from:server", "!next {} from:server", "!mimic start:{}"):
        assert await harness.send_as_member(command.format("zzthe")) == await harness.send_as_member(
            command.format("qqthe")
        )


async def test_training_report_in_public_channel_omits_hidden_channel(harness):
    staff = harness.add_staff_channel()
    harness.load_history(make_prefixed_messages("zz"), staff)
    posts = await harness.send_message(f"!train {staff.mention}", by=harness.admin)
    assert not any(
        reveals_source(post.content, staff) or "40" in post.content for post in posts if post.channel is not staff
    )
    assert len(harness.get_stored_texts(staff)) == 40


async def read_guild_state(harness):
    settings, schedules = await harness.send_as_admin("!settings"), await harness.send_as_admin("!autopost list")
    return harness.get_ngram_counts(), settings, schedules


async def test_admin_of_another_guild_cannot_read_or_change_state(harness):
    messages = await harness.train_channel(make_prefixed_messages("zz"))
    await harness.send_as_admin("!train as:poems", files={"poems.txt": b"zzone zztwo"})
    await harness.send_as_admin("!autopost every 1h")
    await harness.send_as_admin("!block zzcat")
    other_guild = harness.discord.add_guild()
    other_channel = harness.discord.add_channel(other_guild, "general")
    initial_state = await read_guild_state(harness)
    mention, link = harness.general.mention, messages[0].link
    forged_link = link.replace(str(harness.guild.id), str(other_guild.id))
    selectors = [mention, harness.member.mention, link, forged_link, '"zzthe"']
    selectors += ["since:9d", "file:poems.txt", "from:poems", "all"]
    for command in (
        *(f"!train {mention}", f"!train stop {mention}", "!train status", f"!listen off {mention}"),
        *(f"!set chaos 9 {mention}", f"!set voice {mention}", "!mute 1h all"),
        *("!autopost list", "!autopost off", f"!autopost every 1h {mention}"),
        *("!block", "!unblock zzcat", "!stats", "!mimic from:poems"),
        *(f"!forget {selector} confirm" for selector in selectors),
    ):
        posts = await harness.send_message(command, other_channel, other_guild.owner)
        assert not any(reveals_source(post.content, harness.general) for post in posts), command
    await harness.send_message("!block zzthe", other_channel, other_guild.owner)
    await harness.send_as_admin("!train")
    assert await read_guild_state(harness) == initial_state
    assert "zzthe" in await harness.send_as_member("!mimic zzthe")
    assert "zzcat" not in await harness.send_as_member("!mimic zzcat")


async def test_destination_hidden_from_bot_gets_only_public_sources(harness):
    staff = harness.add_staff_channel()
    await harness.train_channel(make_prefixed_messages("zz"), staff)
    await harness.train_channel(make_prefixed_messages("aa"))
    lounge = harness.add_channel(
        "lounge", overwrites={harness.guild.everyone: deny_permissions(VIEW), harness.member: allow_permissions(VIEW)}
    )
    replies = [
        (await harness.invoke_slash_command(command, lounge))[0].content
        for command in ("mimic", "mimic", "stats", "quiz")
    ]
    assert replies[0].startswith("aa")
    assert not any(reveals_source(text, staff) for text in replies)


async def test_source_hidden_from_bot_is_unused_but_can_be_forgotten(harness):
    adults = harness.add_channel("adults", nsfw=True)
    await harness.train_channel(make_prefixed_messages("zz"), adults)
    harness.discord.set_overwrite(adults, harness.discord.bot, deny_permissions(VIEW))
    private = harness.add_channel(
        "private",
        overwrites={harness.guild.everyone: deny_permissions(VIEW), harness.guild.bot_role: allow_permissions(VIEW)},
    )
    assert not reveals_source(await harness.send_as_member("!mimic", private, harness.guild.owner), adults)
    assert "Erased 40" in await harness.send_as_admin(f"!forget {adults.mention} confirm")


async def test_voice_channel_chat_is_a_source_only_if_everyone_can_connect(harness):
    voice = harness.add_channel("voice", channel_type=ChannelType.VOICE)
    await harness.train_channel(make_prefixed_messages("zz"), voice)
    assert reveals_source(await harness.send_as_member("!mimic"), voice)
    harness.discord.set_overwrite(voice, harness.other_member, deny_permissions(Permission.CONNECT))
    assert not reveals_source(await harness.send_as_member("!mimic"), voice)


@pytest.mark.parametrize("route", ["channel update", "guild create"])
async def test_spoiler_flag_is_tracked_in_both_directions(harness, route):
    source = harness.add_channel("source")
    await harness.train_channel(make_prefixed_messages("zz"), source)
    for is_spoiler in (True, False):
        if route == "guild create":
            await harness.stop_bot()
        harness.discord.set_spoiler(source, spoiler=is_spoiler)
        if route == "guild create":
            await harness.start_bot()
        assert reveals_source(await harness.send_as_member("!mimic from:server"), source) is not is_spoiler
        assert reveals_source(await harness.send_as_member("!mimic", source), source)


async def is_style_available(harness, channel):
    """Return whether the style `zzstyle` is used, listed and completed in `channel`. All of these must agree."""
    owner = harness.guild.owner
    commands = ("!mimic from:zzstyle", "!next from:zzstyle", "!quiz from:zzstyle", "!stats", "!set voice zzstyle")
    outputs = {command: await harness.send_as_member(command, channel, owner) for command in commands}
    await harness.send_message("!set voice default", channel, owner)
    for command in ("mimic", "quiz", "next", "autopost", "forget"):
        outputs[command] = " ".join(await harness.discord.request_autocomplete(channel, owner, command, "from", "z"))
    results = {command: "zz" in text for command, text in outputs.items()}
    assert len(set(results.values())) == 1, results
    return results["mimic"]


async def test_style_is_available_only_where_its_origin_channel_is_visible(harness):
    staff, source = harness.add_staff_channel(), harness.add_channel("source")
    records = [{"channel": source.id, "text": text} for text in make_prefixed_messages("zz")]
    files = {"renamed.jsonl": "\n".join(map(json.dumps, records)).encode()}
    await harness.send_as_admin("!train as:zzstyle", staff, files=files)
    assert await is_style_available(harness, harness.general)
    harness.discord.set_overwrite(source, harness.other_member, deny_permissions(VIEW))
    assert not await is_style_available(harness, harness.general)
    assert await is_style_available(harness, source)
    assert "Erased 40" in await harness.send_as_admin("!forget from:zzstyle confirm")
