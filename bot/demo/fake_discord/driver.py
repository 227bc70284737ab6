"""The public interface of the fake Discord: members' actions, and waiting for the bot's responses."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from typing import Self

from bot.demo.fake_discord import invocations
from bot.demo.fake_discord.administration import Administration
from bot.demo.fake_discord.commands import is_visible_to
from bot.demo.fake_discord.entities import (
    NON_TEXT_CHANNEL_TYPES,
    Attachment,
    Channel,
    Json,
    Message,
    MessageFlag,
    MessageType,
    User,
)
from bot.demo.fake_discord.events import EventDispatcher
from bot.demo.fake_discord.gateway import Gateway
from bot.demo.fake_discord.history_loader import HistoryEntry, HistoryLoader
from bot.demo.fake_discord.interactions import Interaction, InteractionRegistry, InteractionType
from bot.demo.fake_discord.invocations import OptionValue
from bot.demo.fake_discord.mentions import ALLOW_ALL_MENTIONS, get_mentioned_ids
from bot.demo.fake_discord.message_store import Reaction
from bot.demo.fake_discord.request_log import RequestLog
from bot.demo.fake_discord.rest.account import AccountRoutes
from bot.demo.fake_discord.rest.guilds import GuildRoutes
from bot.demo.fake_discord.rest.messages import MessageRoutes
from bot.demo.fake_discord.rest.reactions import ReactionRoutes
from bot.demo.fake_discord.rest.responses import ResponseRoutes
from bot.demo.fake_discord.server import API_PATH, HttpServer
from bot.demo.fake_discord.snowflakes import Clock
from bot.demo.fake_discord.state import ServerState
from bot.demo.fake_discord.waiting import ActivityNotifier, MessagePredicate

# Has the format of a real token, whose first part is the bot's id in Base64.
TOKEN = "MTAwMDAwMDAwMDAwMDAwMDA.local0.for-the-local-discord-only-0"
DEFAULT_TIMEOUT_SECONDS = 10.0


class FakeDiscord(Administration):
    """Use as `async with FakeDiscord() as discord`, and configure the client with `api_url` and `gateway_url`.

    Members' actions queue their events in order. Members' permissions are not enforced, so that tests can exercise
    the bot's own checks. Each `wait_*` method raises TimeoutError after `timeout` seconds; None disables the timeout.
    """

    def __init__(
        self, clock: Clock = time.time, *, token: str = TOKEN, shards: int = 1, message_content: bool = True
    ) -> None:
        state = ServerState(clock, token=token, shards=shards, message_content=message_content)
        self._notifier = ActivityNotifier()
        self.gateway = Gateway(state, self._notifier)
        super().__init__(state, EventDispatcher(state, self.gateway))
        self._interactions = InteractionRegistry(state, self._events)
        self._history_loader = HistoryLoader(state)
        routes = [
            *AccountRoutes(state).get_routes(),
            *GuildRoutes(state).get_routes(),
            *MessageRoutes(state, self._messages).get_routes(),
            *ReactionRoutes(state, self._messages).get_routes(),
            *ResponseRoutes(state, self._messages, self._interactions).get_routes(),
        ]
        self.server = HttpServer(state, self.gateway, self._notifier, routes)

    async def __aenter__(self) -> Self:
        await self.server.start_listening()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.server.stop_listening()

    @property
    def api_url(self) -> str:
        return f"http://{self.state.address}{API_PATH}"

    @property
    def gateway_url(self) -> str:
        return self.state.gateway_url

    @property
    def token(self) -> str:
        return self.state.token

    @property
    def bot(self) -> User:
        return self.state.bot

    @property
    def posts(self) -> list[Message]:
        """Every message that the bot has posted, in its current state."""
        return self._messages.bot_posts.messages

    @property
    def edits(self) -> list[Message]:
        """A snapshot of the message after each edit by the bot."""
        return self._messages.bot_edits.messages

    @property
    def deletions(self) -> list[Message]:
        """Every message that the bot has deleted."""
        return self._messages.bot_deletions

    @property
    def reactions(self) -> list[Reaction]:
        """Every reaction that the bot has added, including those that it removed later."""
        return self._messages.bot_reactions

    @property
    def request_log(self) -> RequestLog:
        return self.server.request_log

    def get_dm_channel(self, user: User) -> Channel:
        return self.state.get_dm_channel(user)

    def create_attachment(self, filename: str, data: bytes) -> Attachment:
        """Create the value of an attachment option."""
        return self.state.add_attachment(filename, data)

    def load_history(
        self, channel: Channel, entries: Iterable[HistoryEntry | tuple[User, str]], *, interval_seconds: float = 0
    ) -> list[Message]:
        """Add messages without events. Entries with no id or timestamp are `interval_seconds` apart, ending 1 h ago."""
        return self._history_loader.load_history(channel, entries, interval_seconds)

    def post_message(
        self,
        channel: Channel,
        author: User,
        content: str = "",
        *,
        reply_to: Message | None = None,
        ping: bool = True,
        forward: Message | None = None,
        files: Mapping[str, bytes] | None = None,
        message_type: MessageType = MessageType.DEFAULT,
    ) -> Message:
        """Post as `author`. `ping` sets whether a reply mentions the author of `reply_to`."""
        if channel.id not in self.state.channels or channel.type in NON_TEXT_CHANNEL_TYPES:
            raise ValueError(f"Cannot post in #{channel.name}: it is deleted, a forum or a category.")
        message = Message(self.state.snowflakes.generate_id(), channel, author, content, type=message_type)
        if reply_to:
            message.type, message.reply_to = MessageType.REPLY, reply_to
        if forward:
            message.flags, message.forwarded = MessageFlag.HAS_SNAPSHOT, copy(forward)
        if files:
            message.files = tuple(self.create_attachment(filename, data) for filename, data in files.items())
        message.mentioned_ids = get_mentioned_ids(message, ALLOW_ALL_MENTIONS | {"replied_user": ping})
        self._messages.publish_message(message)
        return message

    def add_forum_post(self, forum: Channel, author: User, title: str, content: str) -> Message:
        """Create a thread in `forum` and return its first message, which has the same id as the thread."""
        thread = self.add_thread(forum, title, members=[author])
        message = Message(thread.id, thread, author, content)
        message.mentioned_ids = get_mentioned_ids(message)
        self._messages.publish_message(message)
        return message

    def edit_message(self, message: Message, content: str) -> None:
        message.content, message.edited_at = content, self.state.clock()
        message.mentioned_ids = get_mentioned_ids(message)
        self.dispatch_message_update(message)

    def dispatch_message_update(self, message: Message) -> None:
        """Dispatch MESSAGE_UPDATE without changing the message, as Discord does for a pin or a link preview."""
        self._events.dispatch_message_event("MESSAGE_UPDATE", message)

    def delete_message(self, message: Message) -> None:
        self._messages.delete_message(message)

    def bulk_delete_messages(self, messages: Sequence[Message]) -> None:
        """Delete `messages`, which belong to one channel, with a single event."""
        channel = messages[0].channel
        for message in messages:
            channel.history.remove_message(message)
            message.deleted = True
        self._events.dispatch_bulk_delete(channel, messages)

    def get_visible_commands(self, channel: Channel, user: User) -> set[str]:
        """Return the commands that the client lists for `user`: `/name` for slash commands, else the menu label.

        Invoking a command does not enforce `default_member_permissions`, because a guild can override them.
        """
        commands = [(f"/{name}", command) for name, command in self.state.commands.items()]
        commands += [(name, command) for (_, name), command in self.state.context_menu_commands.items()]
        return {name for name, command in commands if is_visible_to(command, channel, user)}

    def invoke_slash_command(self, channel: Channel, user: User, name: str, /, **options: OptionValue) -> Interaction:
        """Invoke a command such as `train stop`. Raise ValueError for input that Discord's client would reject."""
        data = invocations.build_slash_command_data(self.state, channel, user, name, options)
        return self._interactions.create_interaction(InteractionType.COMMAND, channel, user, data)

    def invoke_context_menu(self, channel: Channel, user: User, name: str, target: User | Message) -> Interaction:
        """Invoke the user command or message command `name`, according to the type of `target`."""
        data = invocations.build_context_menu_data(self.state, channel, user, name, target)
        return self._interactions.create_interaction(InteractionType.COMMAND, channel, user, data, target)

    async def request_autocomplete(
        self, channel: Channel, user: User, name: str, focused_option: str, query: str, /, **options: OptionValue
    ) -> list[str]:
        """Return the values that the bot suggests for `query` in `focused_option`."""
        values = options | {focused_option: query}
        data = invocations.build_slash_command_data(self.state, channel, user, name, values, focused_option)
        interaction = self._interactions.create_interaction(InteractionType.AUTOCOMPLETE, channel, user, data)
        await self._notifier.wait_until(lambda: interaction.acknowledged, DEFAULT_TIMEOUT_SECONDS, "autocomplete")
        return [str(choice["value"]) for choice in interaction.choices]

    async def click_button(self, message: Message, user: User, label: str) -> Interaction:
        """Click the button whose label, emoji or custom id is `label`."""
        return await self._use_component(message, user, lambda: invocations.build_button_data(message, label))

    async def select_options(self, message: Message, user: User, *selections: str) -> Interaction:
        """Select options of a string select menu, each by its label or value."""
        return await self._use_component(message, user, lambda: invocations.build_select_data(message, selections))

    async def _use_component(self, message: Message, user: User, build_data: Callable[[], Json]) -> Interaction:
        # discord.py registers a view a few event loop iterations after the response to its post. A test can be faster.
        for _ in range(3):
            await self.wait_until_delivered()
        if not message.is_visible_to(user):
            raise ValueError(f"Message {message.id} is not visible to {user.name}.")
        data = build_data()
        return self._interactions.create_interaction(InteractionType.COMPONENT, message.channel, user, data, message)

    def take_posts(self) -> list[Message]:
        """Take all of the bot's posts that have not been taken yet, without waiting."""
        return self._messages.bot_posts.take_all()

    async def wait_for_next_post(
        self, predicate: MessagePredicate | None = None, *, timeout: float | None = DEFAULT_TIMEOUT_SECONDS
    ) -> Message:
        """Take the bot's oldest post that matches `predicate` and has not been taken yet."""
        return await self._notifier.wait_until(
            lambda: self._messages.bot_posts.take_first(predicate), timeout, "a post"
        )

    async def wait_for_next_edit(
        self, predicate: MessagePredicate | None = None, *, timeout: float | None = DEFAULT_TIMEOUT_SECONDS
    ) -> Message:
        """Take the bot's oldest edit that matches `predicate` and has not been taken yet."""
        edits = self._messages.bot_edits
        return await self._notifier.wait_until(lambda: edits.take_first(predicate), timeout, "an edit")

    async def wait_for_post(
        self, predicate: MessagePredicate, *, timeout: float | None = DEFAULT_TIMEOUT_SECONDS
    ) -> Message:
        """Return a post that matches `predicate`, now or after an edit, whether or not it has been taken."""
        return await self._notifier.wait_until(lambda: next(filter(predicate, self.posts), None), timeout, "a post")

    async def wait_until[T](
        self, condition: Callable[[], T | None], *, timeout: float | None = DEFAULT_TIMEOUT_SECONDS
    ) -> T:
        """Return the first truthy result of `condition`, which is called after each request by the bot."""
        return await self._notifier.wait_until(condition, timeout, "a condition")

    async def wait_until_connected(self, *, timeout: float | None = DEFAULT_TIMEOUT_SECONDS) -> None:
        """Wait until every shard has a session and has read its guilds. The client's `on_ready` runs later."""
        await self._notifier.wait_until(lambda: self.gateway.is_connected, timeout, "the bot to connect")
        await self.wait_until_delivered(timeout=timeout)

    async def wait_until_delivered(self, *, timeout: float | None = DEFAULT_TIMEOUT_SECONDS) -> None:
        """Wait until the client has read every queued event. Its handlers may still be running."""
        await self.gateway.wait_until_delivered(timeout)
