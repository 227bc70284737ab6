"""The permission level of each command, as a prefix command and as a slash command."""

import asyncio
import re

import pytest
from discord.ext import commands

from bot.demo.fake_discord import Permission
from tests.support.harness import make_prefixed_messages

CHAT_INPUT = 1
MEMBER_COMMANDS = {"mimic", "convo", "quiz", "why", "next", "stats", "help", "privacy", "optout", "optin", "mydata"}
MODERATOR_COMMANDS = {"block", "unblock", "ignore", "unignore", "undo", "mute"}
DM_COMMANDS = {"help", "privacy", "optout", "optin", "mydata"}


def list_command_names(harness):
    names = {name for name, command in harness.discord.state.commands.items() if command["type"] == CHAT_INPUT}
    assert names > MODERATOR_COMMANDS | DM_COMMANDS
    return names


async def read_state(harness):
    """Return what admin and moderator commands can change, as the owner sees it."""
    texts = ("!stats", "!settings", "!autopost list", "!block", "!ignore", "!train status")
    replies = [await harness.send_as_member(text, by=harness.guild.owner) for text in texts]
    return replies, harness.get_ngram_counts()


async def list_example_arguments(harness, name):
    reply = await harness.send_as_member(f"!help {name}", by=harness.guild.owner)
    examples = re.findall(rf"`!{name}\b ?([^`]*)`", reply)
    assert examples
    return {"", *examples}


@pytest.mark.parametrize("is_moderator", [False, True])
async def test_commands_above_permission_level_are_refused_and_change_nothing(harness, is_moderator):
    await harness.train_channel(make_prefixed_messages("aa"))
    role = harness.discord.add_role(harness.guild, "role", Permission.MANAGE_MESSAGES if is_moderator else 0)
    harness.discord.set_roles(harness.guild, harness.member, [role])
    registered = harness.discord.state.commands
    restricted_names = list_command_names(harness) - MEMBER_COMMANDS - (MODERATOR_COMMANDS if is_moderator else set())
    assert restricted_names >= {"train", "listen", "autopost", "set", "settings", "forget"}
    initial_state = await read_state(harness)
    for name in restricted_names:
        first_option, *_ = registered[name]["options"] or [{}]
        for arguments in await list_example_arguments(harness, name):
            assert "That command is for" in await harness.send_as_member(
                f"!{name} {arguments}", files={"a.txt": b"some text"}
            )
            value = first_option["choices"][0]["value"] if first_option.get("choices") else arguments
            [refusal] = await harness.invoke_slash_command(name, **({first_option["name"]: value} if value else {}))
            assert "That command is for" in refusal.content
            assert refusal.ephemeral
    assert await read_state(harness) == initial_state


async def test_manage_messages_grants_moderator_level(harness):
    role = harness.discord.add_role(harness.guild, "moderators", Permission.MANAGE_MESSAGES)
    harness.discord.set_roles(harness.guild, harness.member, [role])
    assert "Blocked" in await harness.send_as_member("!block word")
    assert "neither speak" in (await harness.invoke_slash_command("mute", duration="1h"))[0].content
    assert "`!mute`" in await harness.send_as_member("!help")
    assert "`!train`" not in await harness.send_as_member("!help")


async def test_configured_admin_role_grants_admin_level(stopped_harness):
    role = stopped_harness.discord.add_role(stopped_harness.guild, "helpers")
    stopped_harness.discord.set_roles(stopped_harness.guild, stopped_harness.member, [role])
    stopped_harness.config["discord"] = {"admin_roles": [str(role.id)], "prefix": "m?"}
    await stopped_harness.start_bot()
    assert "`m?set NAME VALUE`" in await stopped_harness.send_as_member("m?settings")
    assert "chaos" in (await stopped_harness.invoke_slash_command("settings"))[0].content
    assert await stopped_harness.send_message("!settings") == []


async def test_dm_allows_only_privacy_commands_and_help(harness):
    dm = harness.discord.get_dm_channel(harness.admin)
    for name in list_command_names(harness):
        assert ("not in a DM" in await harness.send_as_admin(f"!{name}", dm)) is (name not in DM_COMMANDS), name


async def test_unknown_command_gets_no_reply(harness):
    assert await harness.send_message("!ban someone") == []


async def test_confirmation_requires_invoking_user_with_current_admin_level(harness):
    await harness.train_channel(make_prefixed_messages("aa"))
    [prompt] = await harness.send_message("!forget all", by=harness.admin)
    assert (await harness.click_button(prompt, "Erase", harness.guild.owner))[0].ephemeral
    harness.discord.set_roles(harness.guild, harness.admin, [])
    assert "for admins" in (await harness.click_button(prompt, "Erase", harness.admin))[0].content
    assert len(harness.get_stored_texts()) == 40


async def test_command_without_metadata_is_refused_even_for_the_owner(harness):
    contexts = []

    async def record_context(ctx):
        contexts.append(ctx)

    harness.client.add_command(commands.Command(record_context, name="unlabelled"))
    assert "nobody may use it" in await harness.send_as_member("!unlabelled", by=harness.guild.owner)
    assert contexts == []


async def test_can_run_spends_no_cooldown(harness):
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.send_as_admin("!set cooldown 600")
    pending_message = asyncio.ensure_future(harness.client.wait_for("message", timeout=20))
    harness.post_message("an ordinary message")
    ctx = await harness.client.get_context(await pending_message)
    for _ in range(3):
        assert await harness.client.get_command("mimic").can_run(ctx)
    assert await harness.send_message("!mimic")
    assert await harness.send_message("!mimic") == []
