"""A new operator's path through the terminal commands, each a real process, on a server with 40 channels."""

import asyncio
import json
from pathlib import Path

from bot.config.paths import AppPaths
from bot.config.writer import edit_config
from bot.demo.fake_discord import ChannelType, Permission, deny_permissions
from bot.runtime.status_file import read_bot_status
from tests.support.harness import make_prefixed_messages
from tests.support.installations import find_plaintext_files
from tests.support.terminal import invoke_cli, run_cli, spawn_cli, wait_for_exit


def populate_guild(harness):
    """Add channels with history, and return the number of messages that the bot can read."""
    discord, texts = harness.discord, make_prefixed_messages("zqxj", 20)
    text_channels = [harness.general, *(harness.add_channel(f"channel-{index}") for index in range(36))]
    threads = [discord.add_thread(text_channels[index], "thread", archived=bool(index)) for index in range(2)]
    forum = harness.add_channel("forum", channel_type=ChannelType.FORUM)
    discord.add_forum_post(forum, harness.member, "post", texts[0])
    hidden_channel, unreadable_channel = harness.add_channel("hidden"), harness.add_channel("unreadable")
    discord.set_overwrite(hidden_channel, discord.bot, deny_permissions(Permission.VIEW_CHANNEL))
    discord.set_overwrite(unreadable_channel, discord.bot, deny_permissions(Permission.READ_MESSAGE_HISTORY))
    for channel in (*text_channels, *threads, hidden_channel, unreadable_channel):
        harness.load_history(texts, channel)
    return len(texts) * (len(text_channels) + len(threads)) + 1


def count_stored_messages():
    return sum(channel["messages"] for channel in json.loads(invoke_cli("stats", "--json").stdout)["channels"])


async def wait_until(predicate):
    async with asyncio.timeout(60):
        while not predicate():  # noqa: ASYNC110
            await asyncio.sleep(0.2)


async def send_command(harness, command, *expected_texts):
    """Post `command` as the admin, and wait for a new post that contains all `expected_texts`."""
    message = harness.post_message(command, by=harness.admin)
    await harness.discord.wait_for_post(
        lambda post: post.id > message.id and all(text in post.content for text in expected_texts), timeout=30
    )


async def test_init_run_train_all_schedule_back_up_and_restore(stopped_harness, monkeypatch):
    harness, discord = stopped_harness, stopped_harness.discord
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name)
    expected_count = populate_guild(harness)
    assert (await run_cli("init", stdin=discord.token.encode()))[0] == 0
    paths = AppPaths()
    with edit_config(paths.config_path) as document:
        document["discord"].update(api_url=discord.api_url, gateway_url=discord.gateway_url)

    process = await spawn_cli("run")
    try:
        await wait_until(lambda: not read_bot_status(paths.database_path).problems)
        harness.post_message("!train all confirm", by=harness.admin)
        await wait_until(lambda: count_stored_messages() == expected_count)
        await send_command(harness, "!autopost daily 9:00", "9:00")
        await send_command(harness, "!autopost weekly mon 18:30", "18:30")
        await send_command(harness, "!autopost list", "9:00", "18:30")
        await wait_until(paths.backup_directory.list_backups)
        assert (await run_cli("backup"))[0] == 0
        status, output, _ = await run_cli("status", "--json")
        assert (status, json.loads(output)["servers"]) == (0, 1)
        assert json.loads(output)["last_backup"]
        backup_path = paths.backup_directory.list_backups()[-1].path
        assert "A bot is running" in (await run_cli("restore", backup_path, "--yes"))[2]
    finally:
        process.terminate()
        status, _, log = await wait_for_exit(process)
    assert (status, "ERROR" in log) == (0, False)

    paths.database_path.unlink()
    assert (await run_cli("restore", backup_path, "--yes"))[0] == 0
    assert count_stored_messages() == expected_count
    assert find_plaintext_files(Path()) == []
