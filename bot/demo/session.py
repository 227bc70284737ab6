"""One run of the demo: start the fake Discord and the bot, then process input lines until the user exits."""

import asyncio
import logging
import sys
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from pathlib import Path

from bot.app import create_application
from bot.composition import ApplicationOptions
from bot.config.loader import parse_config
from bot.demo.fake_discord import FakeDiscord
from bot.demo.fixtures import DemoGuild
from bot.demo.history import ChannelHistory
from bot.demo.input import InputHandler
from bot.demo.output import DemoOutput
from bot.demo.prompt import read_interactive_lines, read_piped_lines
from bot.demo.renderer import TerminalRenderer
from bot.demo.sample_chat import load_untrained_history
from bot.runtime.log_setup import configure_logging
from models.errors import UserError
from models.storage.database import open_database

# How long the interactive prompt waits for the bot. Longer work, such as training, continues in the background.
_PROMPT_TIMEOUT_SECONDS = 1.0


async def run_demo(histories: Sequence[ChannelHistory], output: DemoOutput, seed: int | None) -> None:
    """Run the demo in a temporary database, starting in the first of `histories`. One untrained channel is added."""
    configure_logging(logging.WARNING)
    with tempfile.TemporaryDirectory(prefix="mimic-demo-") as directory:
        database_path = Path(directory, "demo.db")
        async with FakeDiscord() as discord:
            guild = DemoGuild(discord, [*histories, load_untrained_history()])
            async with open_database(database_path, create=True) as database:
                await guild.train_channels(database)
            endpoints = {"api_url": discord.api_url, "gateway_url": discord.gateway_url}
            config = parse_config({"discord": endpoints, "defaults": {"cooldown": 0}})
            options = ApplicationOptions(seed=seed, guild_ready_timeout=0.05)
            async with create_application(config, discord.token, database_path, options) as application:
                await discord.wait_until_connected()
                await application.client.wait_until_ready()
                await _process_input(guild, output, application.wait_until_idle)


async def _process_input(guild: DemoGuild, output: DemoOutput, wait_for_bot: Callable[[], Awaitable[None]]) -> None:
    renderer, input_handler = TerminalRenderer(guild, output), InputHandler(guild, output)
    is_interactive = sys.stdin.isatty() and sys.stdout.isatty()
    read_lines = read_interactive_lines if is_interactive else read_piped_lines

    async def wait_until_idle() -> None:
        await guild.discord.wait_until_delivered(timeout=None)
        await wait_for_bot()

    async def render_continuously() -> None:
        while await guild.discord.wait_until(renderer.has_updates, timeout=None):
            renderer.render_updates()

    await wait_until_idle()
    async with asyncio.TaskGroup() as tasks, aclosing(read_lines(guild, output)) as lines:
        tasks.create_task(render_continuously())
        async for line in lines:
            if line == ":quit":
                break
            try:
                await input_handler.handle_line(line)
            except UserError as error:
                output.print_stderr(str(error))
            idle_task = tasks.create_task(wait_until_idle())
            await asyncio.wait([idle_task], timeout=_PROMPT_TIMEOUT_SECONDS if is_interactive else None)
            renderer.render_updates()
        tasks.cancel()
