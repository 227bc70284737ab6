"""`!ignore` and `!unignore`."""

import pytest

from tests.support.exports import make_export_attachment
from tests.support.harness import make_prefixed_messages
from tests.support.moderators import add_guild_moderator, is_generated_sentence, is_private_post


async def ignore_member(harness):
    assert "no longer learn" in await harness.send_as_admin(f"!ignore {harness.member.mention}")


async def test_ignored_member_is_learned_by_no_route(harness):
    messages = harness.load_history(["an old message"])
    harness.load_history(["by someone else"], by=harness.other_member)
    await ignore_member(harness)
    messages.append(harness.post_message("a live message"))
    harness.discord.edit_message(messages[-1], "an edited message")
    await harness.wait_until_idle()
    await harness.stop_bot()
    messages.append(harness.post_message("a missed message"))
    await harness.start_bot()
    await harness.send_as_admin("!train")
    for include_ids in (True, False):
        await harness.send_as_admin("!train", files=make_export_attachment(messages, include_ids=include_ids))
    await harness.send_as_admin("!train as:chat confirm", files=make_export_attachment(messages))
    assert harness.get_stored_texts() == ["by someone else"]
    assert not harness.components.voices.get_styles(harness.guild.id)


async def test_stored_messages_stay_and_only_those_sent_while_ignored_stay_excluded(harness):
    await harness.send_message("stored before")
    harness.load_history(["unread history"])
    await ignore_member(harness)
    await harness.send_message("said while ignored")
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == ["stored before"]
    await harness.invoke_slash_command("unignore", None, harness.admin, member=harness.member)
    await harness.send_message("said afterwards")
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == ["said afterwards", "stored before", "unread history"]


async def test_ignored_member_gets_answers_only_to_privacy_commands(harness):
    await harness.train_channel(make_prefixed_messages("aa"), by=harness.other_member)
    await harness.send_as_admin("!set reply_chance 100")
    [post] = await harness.send_message("!mimic")
    await ignore_member(harness)
    for text in ("!mimic", "!quiz", "!stats", "!why", "!help", "!train", "hello there", harness.discord.bot.mention):
        assert await harness.send_message(text) == [], text
    harness.discord.invoke_context_menu(harness.general, harness.member, "Why", post)
    refusals = await harness.wait_until_idle() + await harness.invoke_slash_command("mimic")
    assert [(refusal.ephemeral, "ignore you" in refusal.content) for refusal in refusals] == [(True, True)] * 2
    for text in ("!privacy", "!mydata", "!optout confirm", "!optin"):
        assert await harness.send_message(text), text
    await harness.send_message("opting in does not end it")
    assert len(harness.get_stored_texts()) == 40


async def test_ignored_member_is_not_imitated_or_quizzed(harness):
    await harness.train_channel(make_prefixed_messages("zz"))
    await harness.train_channel(make_prefixed_messages("aa"), by=harness.other_member)
    member, other = harness.member.mention, harness.other_member.mention
    await harness.send_as_admin(f"!autopost every 1h {member} always")
    await ignore_member(harness)
    for command in (f"mimic {member}", f"mimic {other} {member}", f"quiz {member}", f"convo {member} {other}"):
        assert "don't imitate" in await harness.send_as_admin(f"!{command}"), command
    assert "zz" not in await harness.send_as_admin(f"!next {member}")
    assert await harness.advance_clock(3601) == []


async def test_ignore_applies_to_one_guild(harness):
    other_guild = harness.discord.add_guild()
    channel = harness.discord.add_channel(other_guild, "general")
    harness.discord.add_member(other_guild, harness.member)
    await ignore_member(harness)
    harness.load_history(make_prefixed_messages("aa"), channel)
    await harness.send_message("!train", channel, other_guild.owner)
    assert is_generated_sentence(await harness.send_as_member(f"!mimic {harness.member.mention}", channel))


async def test_ignored_admin_keeps_admin_commands(harness):
    await harness.send_as_member(f"!ignore {harness.admin.id}", by=add_guild_moderator(harness))
    assert await harness.send_message("!mimic", by=harness.admin) == []
    assert "no longer ignore" in await harness.send_as_admin(f"!unignore {harness.admin.id}")


async def test_ignored_members_are_listed_privately(harness):
    await harness.send_as_admin(f"!ignore {harness.member.mention}, {harness.other_member.id}")
    listing, notice = await harness.send_message("!ignore", by=harness.admin)
    assert is_private_post(listing)
    assert harness.member.mention in listing.content
    assert harness.other_member.mention in listing.content
    assert "<@" not in notice.content


@pytest.mark.parametrize("arguments", ["{member} 1h", "{member} spamming", "bob", "{channel}", "<@&{role}>", "{bot}"])
async def test_invalid_arguments_ignore_nobody(harness, arguments):
    mentions = {"member": harness.member, "channel": harness.general, "bot": harness.discord.bot}
    values = {name: entity.mention for name, entity in mentions.items()}
    await harness.send_as_admin("!ignore " + arguments.format(role=harness.admin_role.id, **values))
    assert harness.components.ignores.list_member_ids(harness.guild.id) == []


async def test_unignore_of_member_who_is_not_ignored_changes_nothing(harness):
    await ignore_member(harness)
    assert "already" in await harness.send_as_admin(f"!ignore {harness.member.mention}")
    reply = await harness.send_as_admin(f"!unignore {harness.member.mention} {harness.other_member.mention}")
    assert f"don't ignore {harness.other_member.mention}" in reply
    assert harness.components.ignores.list_member_ids(harness.guild.id) == [harness.member.id]
