"""Users, guilds, channels and messages. Entities compare by identity."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from bot.demo.fake_discord.history import MessageHistory

type Json = dict[str, Any]

# Discord reports this author for the messages of every deleted account.
DELETED_USER_ID = 456226577798135808
NO_IDS: frozenset[int] = frozenset()


class MessageFlag(IntEnum):
    SUPPRESS_EMBEDS = 1 << 2
    EPHEMERAL = 1 << 6
    LOADING = 1 << 7
    SUPPRESS_NOTIFICATIONS = 1 << 12
    HAS_SNAPSHOT = 1 << 14


class ChannelType(IntEnum):
    TEXT = 0
    DM = 1
    VOICE = 2
    CATEGORY = 4
    ANNOUNCEMENT = 5
    ANNOUNCEMENT_THREAD = 10
    PUBLIC_THREAD = 11
    PRIVATE_THREAD = 12
    STAGE = 13
    FORUM = 15


VOICE_CHANNEL_TYPES = (ChannelType.VOICE, ChannelType.STAGE)
NON_TEXT_CHANNEL_TYPES = (ChannelType.CATEGORY, ChannelType.FORUM)


class MessageType(IntEnum):
    DEFAULT = 0
    PIN_NOTICE = 6
    MEMBER_JOINED = 7
    REPLY = 19
    SLASH_COMMAND = 20
    CONTEXT_MENU_COMMAND = 23


class ComponentType(IntEnum):
    BUTTON = 2
    STRING_SELECT = 3


@dataclass(eq=False, slots=True)
class User:
    id: int
    name: str
    bot: bool = False
    webhook: bool = False
    global_name: str | None = None
    dms_open: bool = True
    deleted: bool = False

    @property
    def mention(self) -> str:
        return f"<@{self.id}>"


@dataclass(eq=False, slots=True)
class Role:
    id: int
    name: str
    guild: Guild = field(repr=False)
    permissions: int
    position: int

    @property
    def mention(self) -> str:
        return f"<@&{self.id}>"


class Emoji(NamedTuple):
    id: int
    name: str
    animated: bool

    @property
    def mention(self) -> str:
        return f"<{'a' if self.animated else ''}:{self.name}:{self.id}>"


class Overwrite(NamedTuple):
    allow: int = 0
    deny: int = 0


@dataclass(eq=False, slots=True)
class Guild:
    id: int
    name: str
    owner: User
    available: bool = True
    roles: dict[int, Role] = field(default_factory=dict, repr=False)
    members: dict[User, tuple[Role, ...]] = field(default_factory=dict, repr=False)
    nicknames: dict[User, str | None] = field(default_factory=dict, repr=False)
    emojis: dict[int, Emoji] = field(default_factory=dict, repr=False)
    channels: dict[int, Channel] = field(default_factory=dict, repr=False)
    threads: dict[int, Channel] = field(default_factory=dict, repr=False)
    bot_role: Role = field(init=False, repr=False)

    @property
    def everyone(self) -> Role:
        return self.roles[self.id]

    def search_members(self, prefix: str) -> list[User]:
        """Return the members whose username or nickname starts with `prefix`, ignoring case."""
        return [
            user
            for user in self.members
            if any(name.lower().startswith(prefix.lower()) for name in (user.name, self.nicknames.get(user)) if name)
        ]


@dataclass(eq=False, slots=True)
class Channel:
    """A guild channel, a category, a thread (`parent` is set) or a DM (`guild` is None)."""

    id: int
    name: str
    type: ChannelType
    guild: Guild | None = field(repr=False)
    nsfw: bool = False
    spoiler: bool = False
    overwrites: dict[Role | User, Overwrite] = field(default_factory=dict, repr=False)
    history: MessageHistory[Message] = field(default_factory=MessageHistory, repr=False)
    category: Channel | None = field(default=None, repr=False)
    parent: Channel | None = field(default=None, repr=False)
    # The members of a thread, owner first, or the recipient of a DM.
    participants: tuple[User, ...] = ()
    archived: bool = False
    locked: bool = False
    archive_timestamp: float = 0.0

    @property
    def mention(self) -> str:
        return f"<#{self.id}>"


@dataclass(eq=False, slots=True)
class Attachment:
    id: int
    filename: str
    url: str
    data: bytes = field(repr=False)


class Button(NamedTuple):
    label: str
    custom_id: str | None
    disabled: bool


class SelectMenu(NamedTuple):
    """A string select menu. `labels` maps the value of each option to its label."""

    custom_id: str
    placeholder: str
    labels: dict[str, str]
    min_values: int
    max_values: int
    disabled: bool


class InteractionMetadata(NamedTuple):
    """The interaction that a message responds to."""

    id: int
    type: int
    user: User


@dataclass(eq=False, slots=True)
class Message:
    """`mentioned_ids` and `notified_ids` hold user and role ids, and the guild id for @everyone and @here."""

    id: int
    channel: Channel = field(repr=False)
    author: User = field(repr=False)
    content: str
    mentioned_ids: frozenset[int] = field(default=NO_IDS, repr=False)
    notified_ids: frozenset[int] = field(default=NO_IDS, repr=False)
    type: MessageType = field(default=MessageType.DEFAULT, repr=False)
    flags: int = field(default=0, repr=False)
    reply_to: Message | None = field(default=None, repr=False)
    forwarded: Message | None = field(default=None, repr=False)
    interaction_metadata: InteractionMetadata | None = field(default=None, repr=False)
    files: tuple[Attachment, ...] = field(default=(), repr=False)
    components: tuple[Json, ...] = field(default=(), repr=False)
    embeds: tuple[Json, ...] = field(default=(), repr=False)
    # The bot's current reactions: Unicode emoji, or `name:id` for a guild emoji.
    reactions: tuple[str, ...] = field(default=(), repr=False)
    nonce: str | int | None = field(default=None, repr=False)
    edited_at: float | None = field(default=None, repr=False)
    deleted: bool = field(default=False, repr=False)

    @property
    def ephemeral(self) -> bool:
        return bool(self.flags & MessageFlag.EPHEMERAL)

    @property
    def buttons(self) -> list[Button]:
        return [
            Button(
                button.get("label") or button.get("emoji", {}).get("name", ""),
                button.get("custom_id"),
                button.get("disabled", False),
            )
            for button in self._get_components(ComponentType.BUTTON)
        ]

    @property
    def select_menus(self) -> list[SelectMenu]:
        return [
            SelectMenu(
                menu["custom_id"],
                menu.get("placeholder", ""),
                {option["value"]: option["label"] for option in menu["options"]},
                menu.get("min_values", 1),
                menu.get("max_values", 1),
                menu.get("disabled", False),
            )
            for menu in self._get_components(ComponentType.STRING_SELECT)
        ]

    @property
    def link(self) -> str:
        guild = self.channel.guild
        return f"https://discord.com/channels/{guild.id if guild else '@me'}/{self.channel.id}/{self.id}"

    def is_visible_to(self, user: User) -> bool:
        """Return False if the message is deleted, or is an ephemeral response to another user."""
        metadata = self.interaction_metadata
        return not self.deleted and not (self.ephemeral and metadata and metadata.user is not user)

    def _get_components(self, component_type: ComponentType) -> list[Json]:
        return [item for row in self.components for item in row["components"] if item["type"] == component_type]
