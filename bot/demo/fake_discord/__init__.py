"""A fake Discord gateway and REST API on loopback, for the demo, the tests and the benchmarks."""

from bot.demo.fake_discord.driver import FakeDiscord
from bot.demo.fake_discord.entities import (
    DELETED_USER_ID,
    Attachment,
    Channel,
    ChannelType,
    Emoji,
    Guild,
    Message,
    MessageType,
    Role,
    User,
)
from bot.demo.fake_discord.errors import ErrorCode
from bot.demo.fake_discord.history_loader import HistoryEntry
from bot.demo.fake_discord.interactions import Interaction
from bot.demo.fake_discord.permissions import Permission, allow_permissions, deny_permissions

__all__ = [
    "DELETED_USER_ID",
    "Attachment",
    "Channel",
    "ChannelType",
    "Emoji",
    "ErrorCode",
    "FakeDiscord",
    "Guild",
    "HistoryEntry",
    "Interaction",
    "Message",
    "MessageType",
    "Permission",
    "Role",
    "User",
    "allow_permissions",
    "deny_permissions",
]
