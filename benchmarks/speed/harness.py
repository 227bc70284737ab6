"""Run `mimic run` as a subprocess against a fake Discord in this process, and time its replies."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import tomlkit

from benchmarks.speed.corpus import CHANNEL_ID, Corpus, Shape
from benchmarks.speed.databases import open_reader
from benchmarks.speed.processes import build_mimic_command, get_process_tree, get_resident_megabytes
from bot.demo.fake_discord import Channel, FakeDiscord, Guild, HistoryEntry, User
from models.message import Message
from models.storage.sources import get_channel_sources

TIMEOUT_SECONDS = 600
_MAX_GUILD_COUNT = 200
_IDLE_WINDOW_SECONDS = 2
_MAX_IDLE_CPU_PERCENT = 20
# An idle bot still rechecks stored messages, at about one request a second.
_MAX_IDLE_REQUEST_COUNT = 3


class BenchmarkHarness:
    """The guilds and channels of one `Shape`. Commands default to the first channel and its guild's owner."""

    def __init__(self, discord: FakeDiscord, database_path: Path, channel_count: int) -> None:
        self.discord = discord
        self.database_path = database_path
        self.config_path = database_path.with_suffix(".toml")
        self.log_path = database_path.with_suffix(".log")
        guilds = [discord.add_guild() for _ in range(min(_MAX_GUILD_COUNT, channel_count))]
        self.listened_channels = [
            discord.add_channel(guilds[index % len(guilds)], "chat", channel_id=CHANNEL_ID + index)
            for index in range(channel_count)
        ]
        self.guild, self.channel = guilds[0], self.listened_channels[0]
        self._process = psutil.Process()

    def get_user(self, user_id: int | None) -> User:
        return self.discord.state.users.get(user_id or 0) or self.discord.add_user("member", user_id=user_id)

    def add_member(self, user_id: int) -> User:
        return self.discord.add_member(self.guild, self.get_user(user_id))

    def load_history(self, channel: Channel, messages: Iterable[Message]) -> None:
        entries = (
            HistoryEntry(self.get_user(message.author_id), message.text, message.message_id) for message in messages
        )
        self.discord.load_history(channel, entries)

    def write_config(self) -> None:
        discord = self.discord
        config = {
            "discord": {"token": discord.token, "api_url": discord.api_url, "gateway_url": discord.gateway_url},
            "defaults": {"cooldown": 0},
            "channels": [{"id": channel.id} for channel in self.listened_channels],
        }
        self.config_path.write_text(tomlkit.dumps(config), "utf-8")

    @asynccontextmanager
    async def run_bot(self, *, wait_for_notices: bool = True) -> AsyncIterator[None]:
        """Run the bot. On its first start it posts a notice in each listened channel."""
        self.write_config()
        command = build_mimic_command(self.database_path, "--config", self.config_path, "run")
        with self.log_path.open("w") as log_file:
            process = await asyncio.create_subprocess_exec(*command, stderr=log_file)
        self._process = psutil.Process(process.pid)
        try:
            await self.discord.wait_until_connected(timeout=60)
            for _ in self.listened_channels if wait_for_notices else ():
                await self.discord.wait_for_next_post(timeout=TIMEOUT_SECONDS)
            yield
        except Exception as error:
            error.add_note(f"The end of the bot's log:\n{self.log_path.read_text('utf-8')[-2000:]}")
            raise
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()

    def get_bot_megabytes(self) -> float:
        return get_resident_megabytes(get_process_tree(self._process.pid))

    def count_stored_messages(self) -> int:
        with open_reader(self.database_path) as reader:
            return sum(source.message_count for source in get_channel_sources(reader, [self.channel.id]))

    async def time_until_stored(self, expected_count: int) -> float:
        """Return the seconds until the first channel has exactly `expected_count` stored messages."""
        start_time = time.perf_counter()
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while self.count_stored_messages() != expected_count:  # noqa: ASYNC110 (another process changes it)
                await asyncio.sleep(0.01)
        return time.perf_counter() - start_time

    async def wait_until_idle(self) -> None:
        """Wait for a window in which the bot makes few requests and uses little CPU. Discard its posts."""
        requests = self.discord.request_log
        self._process.cpu_percent()
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while True:
                requests.clear()
                await asyncio.sleep(_IDLE_WINDOW_SECONDS)
                if self._process.cpu_percent() <= _MAX_IDLE_CPU_PERCENT and len(requests) <= _MAX_IDLE_REQUEST_COUNT:
                    break
        self.discord.take_posts()

    async def time_reply(self, send: Callable[[], object], channel: Channel) -> float:
        """Call `send`, and return the milliseconds until the bot answers in `channel` or in a DM.

        A progress notice, such as "Counting…", is not an answer.
        """
        start_time = time.perf_counter()
        send()
        await self.discord.wait_for_next_post(
            lambda post: (post.channel is channel or not post.channel.guild) and not _is_progress_notice(post.content),
            timeout=TIMEOUT_SECONDS,
        )
        return (time.perf_counter() - start_time) * 1000

    async def time_command(self, text: str, channel: Channel | None = None, user: User | None = None) -> float:
        channel = channel or self.channel
        author = user or get_guild(channel).owner
        return await self.time_reply(lambda: self.discord.post_message(channel, author, text), channel)


@asynccontextmanager
async def open_harness(corpus: Corpus, shape: Shape, *, load_history: bool = True) -> AsyncIterator[BenchmarkHarness]:
    """Yield a harness on a fresh copy of the database of `shape`. The bot is not started."""
    database_path = corpus.copy_database(shape)
    async with FakeDiscord() as discord:
        harness = BenchmarkHarness(discord, database_path, shape.channel_count)
        if load_history:
            for index, channel in enumerate(harness.listened_channels):
                harness.load_history(channel, corpus.get_channel_messages(shape, index))
        yield harness


def get_guild(channel: Channel) -> Guild:
    assert channel.guild
    return channel.guild


def _is_progress_notice(content: str) -> bool:
    return content.startswith(("Counting…", "Erasing…", "I am gathering"))
