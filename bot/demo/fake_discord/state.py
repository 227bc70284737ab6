"""The entities and application settings that the fake Discord holds in memory."""

import re
from itertools import count

from bot.demo.fake_discord.entities import Attachment, Channel, ChannelType, Guild, Json, User
from bot.demo.fake_discord.permissions import Permission, has_permission
from bot.demo.fake_discord.snowflakes import TIMESTAMP_SHIFT, Clock, SnowflakeGenerator

# Ids of guilds, channels, roles and users are the same in every run, and date from 2015, before any message.
BOT_ID = _FIRST_FIXED_ID = 10_000_000_000_000_000
# The multiplier is odd so that consecutive guilds belong to different shards.
_GUILD_ID_STEP = 1001 << TIMESTAMP_SHIFT


class ServerState:
    def __init__(self, clock: Clock, *, token: str, shards: int, message_content: bool) -> None:
        # Assign another clock to separate Discord's time from the bot's.
        self.clock = clock
        self.token = token
        self.shards = shards
        # The Message Content switch of the developer portal. REST reads it for each request, the gateway at IDENTIFY.
        self.message_content = message_content
        self.bot_public = False
        self.address = ""
        self.snowflakes = SnowflakeGenerator(lambda: self.clock())
        self.fixed_ids = count(BOT_ID + 1)
        self.guild_ids = count(2 * _FIRST_FIXED_ID, _GUILD_ID_STEP)
        self.users: dict[int, User] = {}
        self.guilds: dict[int, Guild] = {}
        self.channels: dict[int, Channel] = {}
        self.attachments: dict[int, Attachment] = {}
        # Slash commands by name; context menu commands by command type and name.
        self.commands: dict[str, Json] = {}
        self.context_menu_commands: dict[tuple[int, str], Json] = {}
        self._dm_channels: dict[User, Channel] = {}
        self._last_archive_timestamp = 0.0
        self.bot = self.add_user(User(BOT_ID, "Mimic", bot=True))
        self.operator = self.add_user(User(next(self.fixed_ids), "operator"))

    @property
    def gateway_url(self) -> str:
        return f"ws://{self.address}/gateway"

    def add_user(self, user: User) -> User:
        self.users[user.id] = user
        return user

    def add_attachment(self, filename: str, data: bytes) -> Attachment:
        """Store a file. As in Discord, spaces in `filename` become underscores and punctuation is removed."""
        attachment_id = self.snowflakes.generate_id()
        filename = re.sub(r"[^\w.-]", "", filename.replace(" ", "_"))
        attachment = Attachment(attachment_id, filename, f"http://{self.address}/attachments/{attachment_id}", data)
        self.attachments[attachment_id] = attachment
        return attachment

    def get_dm_channel(self, user: User) -> Channel:
        if user not in self._dm_channels:
            channel = Channel(self.snowflakes.generate_id(), user.name, ChannelType.DM, None, participants=(user,))
            self._dm_channels[user] = self.channels[channel.id] = channel
        return self._dm_channels[user]

    def generate_archive_timestamp(self) -> float:
        """Return a unique timestamp, because archived threads are paged by that value."""
        self._last_archive_timestamp = round(max(self.clock(), self._last_archive_timestamp + 0.001), 3)
        return self._last_archive_timestamp

    def get_joined_guilds(self) -> list[Guild]:
        return [guild for guild in self.guilds.values() if self.bot in guild.members]

    def has_bot_permission(self, permission: Permission, channel: Channel) -> bool:
        return has_permission(self.bot, permission, channel)

    def is_visible(self, channel: Channel) -> bool:
        """Return whether the bot can view `channel`."""
        return self.has_bot_permission(Permission.VIEW_CHANNEL, channel)

    def get_visible_channels(self, guild: Guild) -> list[Channel]:
        return [channel for channel in guild.channels.values() if self.is_visible(channel)]

    def get_active_threads(self, guild: Guild) -> list[Channel]:
        """Return the unarchived threads that the bot can view, newest first."""
        threads = (thread for thread in guild.threads.values() if not thread.archived and self.is_visible(thread))
        return sorted(threads, key=lambda thread: -thread.id)
