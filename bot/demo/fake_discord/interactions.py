"""Creation of interactions, and the response state of each."""

import secrets
import time
from dataclasses import dataclass, field
from enum import IntEnum

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.commands import GUILD_INSTALL, get_interaction_context
from bot.demo.fake_discord.entities import Channel, Json, Message, User
from bot.demo.fake_discord.events import EventDispatcher
from bot.demo.fake_discord.message_body import MAX_FILE_BYTES
from bot.demo.fake_discord.permissions import get_channel_permissions
from bot.demo.fake_discord.snowflakes import SnowflakeGenerator
from bot.demo.fake_discord.state import ServerState


class InteractionType(IntEnum):
    COMMAND = 2
    COMPONENT = 3
    AUTOCOMPLETE = 4


@dataclass(eq=False)
class Interaction:
    """`replies` holds the response and the follow-ups; `original_response` is the message behind `@original`."""

    id: int
    type: InteractionType
    channel: Channel
    user: User
    # The message that holds the component, or the target of a context menu command.
    target: Message | User | None = None
    token: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)
    # In `time.monotonic` seconds. Reduce it to make the interaction expire.
    created_at: float = field(default_factory=time.monotonic)
    acknowledged: bool = False
    original_response: Message | None = None
    replies: list[Message] = field(default_factory=list)
    choices: list[Json] = field(default_factory=list)

    @property
    def age_seconds(self) -> float:
        return time.monotonic() - self.created_at

    @property
    def target_message(self) -> Message | None:
        return self.target if isinstance(self.target, Message) else None


class InteractionRegistry:
    def __init__(self, state: ServerState, events: EventDispatcher) -> None:
        self._state = state
        self._events = events
        # discord.py computes expiry from the id and the system time, so these ids ignore `state.clock`.
        self._snowflakes = SnowflakeGenerator(time.time)
        self.by_token: dict[str, Interaction] = {}

    def create_interaction(
        self,
        interaction_type: InteractionType,
        channel: Channel,
        user: User,
        data: Json,
        target: Message | User | None = None,
    ) -> Interaction:
        if channel.guild and not (user in channel.guild.members and self._state.bot in channel.guild.members):
            raise ValueError(f"{user.name} and the bot must both be members of {channel.guild.name}.")
        interaction = Interaction(self._snowflakes.generate_id(), interaction_type, channel, user, target)
        self.by_token[interaction.token] = interaction
        self._events.dispatch_interaction(channel, self._serialize_interaction(interaction) | {"data": data})
        return interaction

    def _serialize_interaction(self, interaction: Interaction) -> Json:
        channel = interaction.channel
        payload = {
            "id": str(interaction.id),
            "application_id": str(self._state.bot.id),
            "type": interaction.type,
            "token": interaction.token,
            "version": 1,
            "channel": payloads.serialize_channel(channel),
            "context": get_interaction_context(channel),
            "locale": "en-US",
            "app_permissions": str(get_channel_permissions(channel, self._state.bot)),
            "attachment_size_limit": MAX_FILE_BYTES,
            "entitlements": [],
            "authorizing_integration_owners": {str(GUILD_INSTALL): str(channel.guild.id) if channel.guild else "0"},
            **payloads.serialize_location(channel),
            **_serialize_invoking_user(channel, interaction.user),
        }
        if interaction.type is InteractionType.COMPONENT and interaction.target_message:
            payload["message"] = payloads.serialize_message(self._state, interaction.target_message)
        return payload


def _serialize_invoking_user(channel: Channel, user: User) -> Json:
    if channel.guild is None:
        return {"user": payloads.serialize_user(user)}
    permissions = str(get_channel_permissions(channel, user))
    return {
        "member": payloads.serialize_member(channel.guild, user) | {"permissions": permissions},
        "guild": {"id": str(channel.guild.id), "locale": "en-US", "features": []},
        "guild_locale": "en-US",
    }
