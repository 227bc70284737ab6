"""The real bot, connected to the fake Discord, with one guild that has a listened channel and three members."""

import asyncio
import time
from contextlib import AsyncExitStack
from pathlib import Path

from bot.app import create_application
from bot.composition import ApplicationOptions
from bot.config.loader import parse_config
from bot.demo.fake_discord import Permission, allow_permissions, deny_permissions
from models.message import timestamp_to_snowflake
from models.storage import verification
from models.storage.message_filter import MessageFilter
from tests.support import databases

READ = Permission.VIEW_CHANNEL | Permission.READ_MESSAGE_HISTORY


def load_sample_messages(name="general", limit=None):
    """Return the texts of one of the demo's channels."""
    lines = (Path(__file__).parents[2] / f"bot/demo/sample/{name}.txt").read_text("utf-8").splitlines()
    return [line.split(": ", 1)[1] for line in lines[:limit]]


def make_prefixed_messages(prefix, message_count=40):
    """Return sample chat in which every word starts with `prefix`, so that a test can detect it in any output."""
    return [
        " ".join(f"{prefix}{word}" for word in text.lower().split() if word.isalpha())
        for text in load_sample_messages(limit=message_count)
    ]


class AdjustableClock:
    """The system clock plus an offset."""

    def __init__(self):
        self._offset = 0.0

    def __call__(self):
        return time.time() + self._offset

    def advance_time(self, seconds):
        self._offset += seconds

    def set_time(self, timestamp):
        self._offset = timestamp - time.time()


class BotHarness:
    """Change `config`, `options` (the fields of `ApplicationOptions`) or `key` before `start_bot`."""

    def __init__(self, discord, clock, database_path):
        self.discord, self.clock, self.database_path = discord, clock, database_path
        self.guild = discord.add_guild()
        self.general = discord.add_channel(self.guild, "general")
        self.admin_role = discord.add_role(self.guild, "admins", Permission.MANAGE_GUILD)
        self.admin = discord.add_member(self.guild, "admin", roles=[self.admin_role])
        self.member = discord.add_member(self.guild, "member")
        self.other_member = discord.add_member(self.guild, "other")
        self.config = {"defaults": {"cooldown": 0}, "channels": [{"id": self.general.id}]}
        # With the default `progress_notice_delay`, a slow machine would send notices between the expected replies.
        self.options = {"seed": 1, "guild_ready_timeout": 0.02, "progress_notice_delay": 30, "max_typing_seconds": 0}
        # Without an interval, `wait_until_idle` also waits for the recheck.
        self.options["background_request_interval"] = 0
        self.key = None
        self.application = None
        self._exit_stack = AsyncExitStack()

    @property
    def client(self):
        return self.application and self.application.client

    @property
    def components(self):
        return self.application.components

    @property
    def database(self):
        return self.components.database

    @property
    def reader(self):
        return self.database.reader

    def add_channel(self, name, **options):
        return self.discord.add_channel(self.guild, name, **options)

    def add_staff_channel(self, name="staff"):
        overwrites = {
            self.guild.everyone: deny_permissions(READ),
            self.admin_role: allow_permissions(READ),
            self.guild.bot_role: allow_permissions(READ),
        }
        return self.add_channel(name, overwrites=overwrites)

    def load_history(self, texts, channel=None, by=None):
        return self.discord.load_history(channel or self.general, [(by or self.member, text) for text in texts])

    def build_config(self):
        endpoints = {"api_url": self.discord.api_url, "gateway_url": self.discord.gateway_url}
        return self.config | {"discord": self.config.get("discord", {}) | endpoints}

    async def start_bot(self, *, wait_until_idle=True):
        config, options = parse_config(self.build_config()), ApplicationOptions(clock=self.clock, **self.options)
        self.application = await self._exit_stack.enter_async_context(
            create_application(config, self.discord.token, self.database_path, options, key=self.key)
        )
        self.client.before_identify_hook = _skip_identify_delay
        await self.discord.wait_until(lambda: self.client.user)
        await asyncio.wait_for(self.client.wait_until_ready(), 30)
        return await self.wait_until_idle() if wait_until_idle else []

    async def stop_bot(self):
        await self._exit_stack.aclose()
        self.application = None

    async def restart_bot(self):
        await self.stop_bot()
        return await self.start_bot()

    async def wait_until_idle(self):
        """Wait until the bot has processed every event, and return its new posts."""
        async with asyncio.timeout(60):
            await self.discord.wait_until_delivered()
            await self.application.wait_until_idle()
        return self.discord.take_posts()

    def post_message(self, text, channel=None, by=None, **options):
        return self.discord.post_message(channel or self.general, by or self.member, text, **options)

    async def send_message(self, text, channel=None, by=None, **options):
        """Post `text`, and return the bot's resulting posts, of which there can be none."""
        await self.wait_until_idle()
        self.post_message(text, channel, by, **options)
        return await self.wait_until_idle()

    async def send_as_member(self, text, channel=None, by=None, **options):
        """Post `text`, and return the joined content of the bot's replies. Fail if there is no reply."""
        posts = await self.send_message(text, channel, by, **options)
        assert posts, f"no reply to {text!r}"
        return "\n".join(post.content for post in posts)

    async def send_as_admin(self, text, channel=None, **options):
        return await self.send_as_member(text, channel, self.admin, **options)

    async def invoke_slash_command(self, command, channel=None, by=None, /, **options):
        await self.wait_until_idle()
        self.discord.invoke_slash_command(channel or self.general, by or self.member, command, **options)
        return await self.wait_until_idle()

    async def click_button(self, post, label, by=None):
        await self.discord.click_button(post, by or self.member, label)
        return await self.wait_until_idle()

    async def train_channel(self, texts, channel=None, by=None):
        messages = self.load_history(texts, channel, by)
        assert "Training is done" in await self.send_as_admin("!train", channel)
        return messages

    async def advance_clock(self, seconds):
        """Advance the clock, run the scheduler and the maintenance once, and return the bot's new posts."""
        self.clock.advance_time(seconds)
        # Deletions by age also need an id that shows Discord's time.
        self.components.discord_clock.observe_live_id(timestamp_to_snowflake(self.discord.state.clock()))
        await self.components.scheduler.start_due_posts()
        await self.components.maintenance.run_maintenance()
        return await self.wait_until_idle()

    def get_stored_texts(self, channel=None):
        return databases.read_texts(self.reader, MessageFilter(channel_id=(channel or self.general).id))

    def get_ngram_counts(self):
        assert not list(verification.find_inconsistencies(self.reader))
        return databases.read_ngram_counts(self.reader)


async def _skip_identify_delay(shard_id, *, initial=False):
    """Replace discord.py's 5-second delay between two IDENTIFY requests."""
