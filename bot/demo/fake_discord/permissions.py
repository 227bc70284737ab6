"""Permission resolution, written independently of discord.py so that tests can compare the two."""

from enum import IntFlag

from bot.demo.fake_discord.entities import Channel, ChannelType, Guild, Overwrite, User


class Permission(IntFlag):
    ADMINISTRATOR = 1 << 3
    MANAGE_GUILD = 1 << 5
    ADD_REACTIONS = 1 << 6
    VIEW_CHANNEL = 1 << 10
    SEND_MESSAGES = 1 << 11
    MANAGE_MESSAGES = 1 << 13
    EMBED_LINKS = 1 << 14
    ATTACH_FILES = 1 << 15
    READ_MESSAGE_HISTORY = 1 << 16
    MENTION_EVERYONE = 1 << 17
    CONNECT = 1 << 20
    USE_APPLICATION_COMMANDS = 1 << 31
    MANAGE_THREADS = 1 << 34
    SEND_MESSAGES_IN_THREADS = 1 << 38


ALL_PERMISSIONS = (1 << 53) - 1
INVITE_PERMISSIONS = (
    Permission.VIEW_CHANNEL
    | Permission.SEND_MESSAGES
    | Permission.SEND_MESSAGES_IN_THREADS
    | Permission.READ_MESSAGE_HISTORY
    | Permission.EMBED_LINKS
    | Permission.ATTACH_FILES
)
DEFAULT_EVERYONE_PERMISSIONS = (
    INVITE_PERMISSIONS
    | Permission.ADD_REACTIONS
    | Permission.MENTION_EVERYONE
    | Permission.CONNECT
    | Permission.USE_APPLICATION_COMMANDS
)
_DM_PERMISSIONS = INVITE_PERMISSIONS | Permission.ADD_REACTIONS | Permission.USE_APPLICATION_COMMANDS


def allow_permissions(permissions: int) -> Overwrite:
    return Overwrite(allow=int(permissions))


def deny_permissions(permissions: int) -> Overwrite:
    return Overwrite(deny=int(permissions))


def get_guild_permissions(guild: Guild, user: User) -> int:
    """Return the permissions that the roles of `user` grant, before any channel overwrite."""
    if user not in guild.members:
        return 0
    granted = guild.everyone.permissions
    for role in guild.members[user]:
        granted |= role.permissions
    return ALL_PERMISSIONS if user is guild.owner or granted & Permission.ADMINISTRATOR.value else granted


def get_channel_permissions(channel: Channel, user: User) -> int:
    """Return the permissions of `user` in a channel or thread, or 0 if they cannot view it."""
    if channel.guild is None:
        return _DM_PERMISSIONS.value
    granted = get_guild_permissions(channel.guild, user)
    if granted == ALL_PERMISSIONS or user not in channel.guild.members:
        return granted
    for overwrite in _get_overwrites(channel.guild, channel.parent or channel, user):
        granted = granted & ~overwrite.deny | overwrite.allow
    is_excluded = channel.type is ChannelType.PRIVATE_THREAD and user not in channel.participants
    if is_excluded and not granted & Permission.MANAGE_THREADS.value:
        return 0
    return granted if granted & Permission.VIEW_CHANNEL.value else 0


def has_permission(user: User, permission: Permission, channel: Channel) -> bool:
    return get_channel_permissions(channel, user) & permission.value == permission.value


def _get_overwrites(guild: Guild, channel: Channel, user: User) -> list[Overwrite]:
    """Return the overwrites in order of application: @everyone, the union of the roles, the member."""
    if not channel.overwrites:
        return []
    empty_overwrite = Overwrite()
    allowed = denied = 0
    for role in guild.members[user]:
        overwrite = channel.overwrites.get(role, empty_overwrite)
        allowed |= overwrite.allow
        denied |= overwrite.deny
    return [
        channel.overwrites.get(guild.everyone, empty_overwrite),
        Overwrite(allowed, denied),
        channel.overwrites.get(user, empty_overwrite),
    ]
