"""When the bot answers: `speak`, `required_role`, the cooldown, and missing permissions."""

import pytest

from bot.demo.fake_discord import Permission, deny_permissions
from bot.services.posting.posting_policy import COOLDOWN_EMOJI
from tests.support.harness import make_prefixed_messages
from tests.support.moderators import is_generated_sentence

MEMBER_COMMANDS = ("!mimic", "!quiz", "!next aathe", "!why", "!stats", "!help")


@pytest.fixture(autouse=True)
async def train_general(harness):
    await harness.train_channel(make_prefixed_messages("aa"))


async def test_speak_off_learns_and_answers_only_privacy_moderator_and_admin_commands(harness):
    thread = harness.discord.add_thread(harness.general, "thread")
    for command in ("!autopost every 1h always", "!set reply_chance 100", "!set speak off", "!block word", "!settings"):
        await harness.send_as_admin(command)
    for text in (*MEMBER_COMMANDS, harness.discord.bot.mention, "still learned"):
        assert await harness.send_message(text) == [], text
    assert await harness.send_message("!mimic", thread) == []
    assert await harness.advance_clock(3601) == []
    [refusal] = await harness.invoke_slash_command("mimic")
    assert refusal.ephemeral
    assert "What I store" in await harness.send_as_member("!privacy")
    assert "still learned" in harness.get_stored_texts()
    assert await harness.send_message("!mimic", harness.add_channel("games"))


async def test_only_members_with_required_role_make_the_bot_speak(harness):
    role = harness.discord.add_role(harness.guild, "Regular Members", role_id=812345678901234567)
    harness.discord.set_roles(harness.guild, harness.other_member, [role])
    await harness.send_as_admin("!set required_role regular members server")
    await harness.send_as_admin("!set reply_chance 100")
    for text in ("!mimic", "!quiz", "!next aathe", harness.discord.bot.mention, "aathe aacat"):
        assert await harness.send_message(text) == [], text
        assert await harness.send_message(text, by=harness.other_member), text
    [refusal] = await harness.invoke_slash_command("mimic")
    assert refusal.ephemeral
    assert f"<@&{role.id}>" in refusal.content
    assert await harness.send_message("!privacy")
    harness.discord.delete_role(role)
    assert await harness.send_message("!mimic", by=harness.other_member) == []
    assert "nobody can make me speak" in await harness.send_as_admin("!settings")
    await harness.send_as_admin("!set required_role none server")
    assert is_generated_sentence(await harness.send_as_member("!mimic"))


@pytest.mark.parametrize("is_mention", [False, True])
async def test_requests_within_cooldown_get_one_reaction(harness, is_mention):
    await harness.send_as_admin("!set cooldown 600")
    text = harness.discord.bot.mention if is_mention else "!mimic"
    assert await harness.send_message(text)
    messages = [harness.post_message(text) for _ in range(4)]
    assert await harness.wait_until_idle() == []
    assert [list(message.reactions) for message in messages] == [[COOLDOWN_EMOJI], [], [], []]


async def test_ordinary_message_within_cooldown_gets_no_reaction(harness):
    await harness.send_as_admin("!set cooldown 600")
    await harness.send_as_admin("!set reply_chance 100")
    await harness.send_message("!mimic")
    await harness.send_message("just talking")
    assert harness.discord.reactions == []


@pytest.mark.parametrize("permission", [Permission.ADD_REACTIONS, Permission.READ_MESSAGE_HISTORY])
async def test_no_reaction_is_requested_without_permission(harness, permission):
    await harness.send_as_admin("!set cooldown 600")
    harness.discord.set_overwrite(harness.general, harness.discord.bot, deny_permissions(permission))
    for _ in range(2):
        await harness.send_message("!mimic")
    assert harness.discord.request_log.find_requests("PUT */reactions/*") == []


@pytest.mark.parametrize("location", ["channel", "thread", "locked thread"])
async def test_no_command_makes_a_request_that_discord_refuses(harness, location):
    await harness.send_as_admin("!set reply_chance 100")
    channel = harness.general if location == "channel" else harness.discord.add_thread(harness.general, "thread")
    if location == "locked thread":
        harness.discord.set_archived(channel, archived=False, locked=True)
    else:
        permission = Permission.SEND_MESSAGES if location == "channel" else Permission.SEND_MESSAGES_IN_THREADS
        harness.discord.set_overwrite(harness.general, harness.discord.bot, deny_permissions(permission))
    texts = [f"!{name}" for name in harness.client.all_commands] + ["!forget all", harness.discord.bot.mention, "aacat"]
    for user in (harness.other_member, harness.admin):
        for text in texts:
            assert not [post for post in await harness.send_message(text, channel, user) if post.channel is channel]
    assert harness.discord.request_log.find_refused_requests() == []


async def test_slash_command_needs_no_send_permission(harness):
    harness.discord.set_overwrite(harness.general, harness.discord.bot, deny_permissions(Permission.SEND_MESSAGES))
    [post] = await harness.invoke_slash_command("mimic")
    assert is_generated_sentence(post.content)
