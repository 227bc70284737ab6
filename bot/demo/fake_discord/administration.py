"""The administrative operations of the fake Discord: guilds, roles, members, emoji, channels and threads."""

from collections.abc import Iterable, Mapping

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.entities import Channel, ChannelType, Emoji, Guild, Overwrite, Role, User
from bot.demo.fake_discord.events import EventDispatcher
from bot.demo.fake_discord.message_store import MessageStore
from bot.demo.fake_discord.permissions import DEFAULT_EVERYONE_PERMISSIONS, INVITE_PERMISSIONS
from bot.demo.fake_discord.sessions import Intent
from bot.demo.fake_discord.state import ServerState


class Administration:
    """Each method changes the state immediately, and queues the events that a connected bot would receive."""

    def __init__(self, state: ServerState, events: EventDispatcher) -> None:
        self.state = state
        self._events = events
        self._messages = MessageStore(state, events)

    def add_user(self, name: str, *, user_id: int | None = None, bot: bool = False, webhook: bool = False) -> User:
        """Create a user or webhook that belongs to no guild."""
        return self.state.add_user(User(user_id or next(self.state.fixed_ids), name, bot=bot, webhook=webhook))

    def delete_account(self, user: User) -> None:
        """Remove `user` from every guild. Their messages remain, with `DELETED_USER_ID` as the author."""
        user.deleted = True
        for guild in self.state.guilds.values():
            if user in guild.members:
                self.remove_member(guild, user)

    def add_guild(
        self,
        name: str = "Guild",
        *,
        guild_id: int | None = None,
        everyone: int = DEFAULT_EVERYONE_PERMISSIONS,
        joined: bool = True,
    ) -> Guild:
        """Create a guild with an owner, an @everyone role, and a bot role with the invite link's permissions."""
        guild = Guild(guild_id or next(self.state.guild_ids), name, self.add_user("owner"))
        guild.members[guild.owner] = ()
        guild.roles[guild.id] = Role(guild.id, "@everyone", guild, int(everyone), 0)
        guild.bot_role = Role(next(self.state.fixed_ids), self.state.bot.name, guild, int(INVITE_PERMISSIONS), 1)
        guild.roles[guild.bot_role.id] = guild.bot_role
        self.state.guilds[guild.id] = guild
        if joined:
            self.add_bot(guild)
        return guild

    def add_bot(self, guild: Guild) -> None:
        guild.members[self.state.bot] = (guild.bot_role,)
        self._events.dispatch_guild_event("GUILD_CREATE", guild, payloads.serialize_gateway_guild(self.state, guild))

    def remove_bot(self, guild: Guild) -> None:
        self._events.dispatch_guild_event("GUILD_DELETE", guild, {"id": str(guild.id)})
        self.remove_member(guild, self.state.bot)

    def start_outage(self, guild: Guild) -> None:
        """Make one guild unavailable. `gateway.start_outage` stops the whole gateway."""
        self._events.dispatch_guild_event("GUILD_DELETE", guild, {"id": str(guild.id), "unavailable": True})
        guild.available = False

    def end_outage(self, guild: Guild) -> None:
        guild.available = True
        data = payloads.serialize_gateway_guild(self.state, guild) | {"unavailable": False}
        self._events.dispatch_guild_event("GUILD_CREATE", guild, data)

    def add_role(self, guild: Guild, name: str, permissions: int = 0, *, role_id: int | None = None) -> Role:
        role = Role(role_id or next(self.state.fixed_ids), name, guild, int(permissions), len(guild.roles))
        guild.roles[role.id] = role
        self._dispatch_role_event("GUILD_ROLE_CREATE", role)
        return role

    def set_permissions(self, role: Role, permissions: int) -> None:
        with self._events.track_visibility(role.guild):
            role.permissions = int(permissions)
            self._dispatch_role_event("GUILD_ROLE_UPDATE", role)

    def delete_role(self, role: Role) -> None:
        guild = role.guild
        with self._events.track_visibility(guild):
            del guild.roles[role.id]
            for user, roles in guild.members.items():
                guild.members[user] = tuple(other for other in roles if other is not role)
            data = {"guild_id": str(guild.id), "role_id": str(role.id)}
            self._events.dispatch_guild_event("GUILD_ROLE_DELETE", guild, data)
            for channel in guild.channels.values():
                if channel.overwrites.pop(role, None):
                    self._events.dispatch_channel_event("UPDATE", channel)

    def _dispatch_role_event(self, event_name: str, role: Role) -> None:
        data = {"guild_id": str(role.guild.id), "role": payloads.serialize_role(role)}
        self._events.dispatch_guild_event(event_name, role.guild, data)

    def add_member(
        self,
        guild: Guild,
        user: str | User,
        *,
        roles: Iterable[Role] = (),
        user_id: int | None = None,
        nickname: str | None = None,
    ) -> User:
        """Add `user` to `guild`. If `user` is a string, create a user with that name first."""
        member = self.add_user(user, user_id=user_id) if isinstance(user, str) else user
        guild.members[member] = tuple(roles)
        guild.nicknames[member] = nickname
        return member

    def remove_member(self, guild: Guild, user: User) -> None:
        """Remove `user` from `guild`. Without the members intent, the bot receives no event."""
        del guild.members[user]
        guild.nicknames.pop(user, None)

    def set_roles(self, guild: Guild, user: User, roles: Iterable[Role]) -> None:
        """Replace the roles of `user`. The bot always retains its managed role."""
        if user is not self.state.bot:
            guild.members[user] = tuple(roles)
            return
        with self._events.track_visibility(guild):
            guild.members[user] = tuple(dict.fromkeys([guild.bot_role, *roles]))
            self._dispatch_member_update(guild, user)

    def set_nickname(self, guild: Guild, user: User, nickname: str | None) -> None:
        guild.nicknames[user] = nickname
        self._dispatch_member_update(guild, user)

    def _dispatch_member_update(self, guild: Guild, user: User) -> None:
        # Without the members intent, a bot receives only its own updates.
        if user is self.state.bot:
            data = payloads.serialize_member(guild, user) | {"guild_id": str(guild.id)}
            self._events.dispatch_guild_event("GUILD_MEMBER_UPDATE", guild, data)

    def add_emoji(self, guild: Guild, name: str, *, animated: bool = False) -> Emoji:
        """Create a guild emoji. discord.py caches emoji only with the `expressions` intent."""
        emoji = Emoji(next(self.state.fixed_ids), name, animated)
        guild.emojis[emoji.id] = emoji
        data = {"guild_id": str(guild.id), "emojis": payloads.serialize_guild(guild)["emojis"]}
        self._events.dispatch_guild_event("GUILD_EMOJIS_UPDATE", guild, data, Intent.GUILD_EXPRESSIONS)
        return emoji

    def add_channel(
        self,
        guild: Guild,
        name: str,
        *,
        channel_type: ChannelType = ChannelType.TEXT,
        nsfw: bool = False,
        spoiler: bool = False,
        category: Channel | None = None,
        overwrites: Mapping[Role | User, Overwrite] | None = None,
        channel_id: int | None = None,
    ) -> Channel:
        """Create a channel or category. If `overwrites` is None, the channel copies those of `category`."""
        if overwrites is None:
            overwrites = category.overwrites if category else {}
        channel = Channel(channel_id or next(self.state.fixed_ids), name, channel_type, guild, category=category)
        channel.overwrites = dict(overwrites)
        _set_content_flags(channel, nsfw=nsfw, spoiler=spoiler)
        guild.channels[channel.id] = self.state.channels[channel.id] = channel
        self._events.dispatch_channel_event("CREATE", channel)
        return channel

    def set_overwrite(self, channel: Channel, target: Role | User, overwrite: Overwrite | None) -> None:
        """Replace the overwrite for `target`, or remove it if None. A category also updates its synced channels."""
        synced_channels = [child for child in _get_children(channel) if child.overwrites == channel.overwrites]
        with self._events.track_visibility(_get_guild(channel)):
            for updated_channel in (channel, *synced_channels):
                if overwrite is None:
                    del updated_channel.overwrites[target]
                else:
                    updated_channel.overwrites[target] = overwrite
                self._events.dispatch_channel_event("UPDATE", updated_channel)

    def set_nsfw(self, channel: Channel, *, nsfw: bool = True) -> None:
        _set_content_flags(channel, nsfw=nsfw, spoiler=channel.spoiler)
        self._events.dispatch_channel_event("UPDATE", channel)

    def set_spoiler(self, channel: Channel, *, spoiler: bool = True) -> None:
        _set_content_flags(channel, nsfw=channel.nsfw, spoiler=spoiler)
        self._events.dispatch_channel_event("UPDATE", channel)

    def set_category(self, channel: Channel, category: Channel | None) -> None:
        """Move `channel` into `category` without changing its overwrites."""
        channel.category = category
        self._events.dispatch_channel_event("UPDATE", channel)

    def add_thread(
        self,
        parent: Channel,
        name: str,
        *,
        private: bool = False,
        members: Iterable[User] = (),
        archived: bool = False,
        locked: bool = False,
        thread_id: int | None = None,
    ) -> Channel:
        """Create a thread owned by `members[0]`. The bot can view a private thread only if it is in `members`."""
        guild = _get_guild(parent)
        if private:
            thread_type = ChannelType.PRIVATE_THREAD
        elif parent.type is ChannelType.ANNOUNCEMENT:
            thread_type = ChannelType.ANNOUNCEMENT_THREAD
        else:
            thread_type = ChannelType.PUBLIC_THREAD
        thread = Channel(thread_id or self.state.snowflakes.generate_id(), name, thread_type, guild, parent=parent)
        thread.participants = tuple(members) or (guild.owner,)
        thread.archive_timestamp = self.state.generate_archive_timestamp()
        guild.threads[thread.id] = self.state.channels[thread.id] = thread
        if parent.type is ChannelType.FORUM:
            parent.history.last_message_id = max(parent.history.last_message_id, thread.id)
        self._events.dispatch_channel_event("CREATE", thread)
        if archived or locked:
            self.set_archived(thread, archived=archived, locked=locked)
        return thread

    def set_archived(self, thread: Channel, *, archived: bool = True, locked: bool = False) -> None:
        thread.locked = locked
        self._messages.set_archived(thread, archived=archived)

    def delete_channel(self, channel: Channel) -> None:
        """Delete a channel and its threads, with no events for threads or messages. A category's channels remain."""
        guild = _get_guild(channel)
        for child in _get_children(channel):
            self.set_category(child, None)
        self._events.dispatch_channel_event("DELETE", channel)
        for deleted in [channel, *(thread for thread in guild.threads.values() if thread.parent is channel)]:
            del self.state.channels[deleted.id]
            del (guild.threads if deleted.parent else guild.channels)[deleted.id]


def _get_guild(channel: Channel) -> Guild:
    if channel.guild is None:
        raise ValueError(f"Channel {channel.id} is a DM and has no guild.")
    return channel.guild


def _get_children(category: Channel) -> list[Channel]:
    if category.type is not ChannelType.CATEGORY:
        return []
    return [channel for channel in _get_guild(category).channels.values() if channel.category is category]


def _set_content_flags(channel: Channel, *, nsfw: bool, spoiler: bool) -> None:
    if spoiler and (nsfw or channel.type in (ChannelType.STAGE, ChannelType.CATEGORY)):
        raise ValueError(f"spoiler cannot be set on #{channel.name} (type {channel.type.name}, nsfw={nsfw}).")
    channel.nsfw, channel.spoiler = nsfw, spoiler
