"""Dispatch of gateway events to the sessions whose shard, intents and permissions allow them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.entities import Channel, Guild, Json, Message
from bot.demo.fake_discord.gateway import Gateway
from bot.demo.fake_discord.sessions import Intent, Session
from bot.demo.fake_discord.state import ServerState


class EventDispatcher:
    def __init__(self, state: ServerState, gateway: Gateway) -> None:
        self._state = state
        self._gateway = gateway

    def dispatch_guild_event(self, event_name: str, guild: Guild, data: Json, intent: Intent = Intent.GUILDS) -> None:
        for session in self._get_subscribed_sessions(guild, intent):
            session.dispatch_event(event_name, data)

    def dispatch_channel_event(self, action: Literal["CREATE", "UPDATE", "DELETE"], channel: Channel) -> None:
        """Dispatch CHANNEL_* or THREAD_*. The bot receives events for hidden channels, but not for hidden threads."""
        if channel.guild is None:
            return
        data = payloads.serialize_gateway_channel(self._state, channel)
        if channel.parent is None:
            self.dispatch_guild_event(f"CHANNEL_{action}", channel.guild, data)
        elif self._state.is_visible(channel):
            if action == "CREATE":
                data["newly_created"] = True
            elif action == "DELETE":
                data = {key: data[key] for key in ("id", "guild_id", "parent_id", "type")}
            self.dispatch_guild_event(f"THREAD_{action}", channel.guild, data)

    def dispatch_message_event(self, event_name: str, message: Message) -> None:
        if message.ephemeral:
            return
        for session in self._get_message_sessions(message.channel):
            content_intent = bool(session.intents & Intent.MESSAGE_CONTENT)
            data = payloads.serialize_gateway_message(self._state, message, content_intent=content_intent)
            session.dispatch_event(event_name, data)

    def dispatch_message_delete(self, message: Message) -> None:
        data = {"id": str(message.id)} | payloads.serialize_location(message.channel)
        for session in self._get_message_sessions(message.channel):
            session.dispatch_event("MESSAGE_DELETE", data)

    def dispatch_bulk_delete(self, channel: Channel, messages: Sequence[Message]) -> None:
        data = {"ids": [str(message.id) for message in messages]} | payloads.serialize_location(channel)
        for session in self._get_message_sessions(channel):
            session.dispatch_event("MESSAGE_DELETE_BULK", data)

    def dispatch_reaction_event(self, action: Literal["ADD", "REMOVE"], message: Message, emoji: str) -> None:
        """Dispatch a change to one of the bot's own reactions."""
        guild = message.channel.guild
        data = payloads.serialize_message_reference(message) | {
            "user_id": str(self._state.bot.id),
            "emoji": payloads.serialize_reaction_emoji(emoji),
            "burst": False,
            "type": 0,
        }
        intent = Intent.GUILD_MESSAGE_REACTIONS if guild else Intent.DIRECT_MESSAGE_REACTIONS
        for session in self._get_subscribed_sessions(guild, intent):
            session.dispatch_event(f"MESSAGE_REACTION_{action}", data)

    def dispatch_interaction(self, channel: Channel, data: Json) -> None:
        """Dispatch INTERACTION_CREATE, which needs neither an intent nor permission to view `channel`."""
        for session in self._gateway.get_sessions(channel.guild):
            session.dispatch_event("INTERACTION_CREATE", data)

    @contextmanager
    def track_visibility(self, guild: Guild) -> Iterator[None]:
        """Wrap a permission change, then dispatch the channels and threads whose visibility to the bot changed."""
        previous_threads = set(self._state.get_active_threads(guild))
        previous_channels = set(self._state.get_visible_channels(guild))
        yield
        for channel in previous_channels.symmetric_difference(self._state.get_visible_channels(guild)):
            self.dispatch_channel_event("UPDATE", channel)
        threads = self._state.get_active_threads(guild)
        if parents := {thread.parent for thread in threads if thread.parent and thread not in previous_threads}:
            data = {
                "guild_id": str(guild.id),
                "channel_ids": [str(parent.id) for parent in parents],
                "threads": [payloads.serialize_channel(thread) for thread in threads if thread.parent in parents],
                "members": [],
            }
            self.dispatch_guild_event("THREAD_LIST_SYNC", guild, data)

    def _get_message_sessions(self, channel: Channel) -> list[Session]:
        if not self._state.is_visible(channel):
            return []
        intent = Intent.GUILD_MESSAGES if channel.guild else Intent.DIRECT_MESSAGES
        return self._get_subscribed_sessions(channel.guild, intent)

    def _get_subscribed_sessions(self, guild: Guild | None, intent: Intent) -> list[Session]:
        if guild and not (guild.available and self._state.bot in guild.members):
            return []
        return [session for session in self._gateway.get_sessions(guild) if session.intents & intent]
