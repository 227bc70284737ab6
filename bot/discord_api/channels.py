"""Channel types. A thread has no voice or settings of its own: it uses those of its parent channel."""

import discord

# These are unions and not `type` aliases, because `isinstance` rejects an alias.
ParentChannel = discord.TextChannel | discord.VoiceChannel | discord.StageChannel | discord.ForumChannel
MessageChannel = discord.TextChannel | discord.VoiceChannel | discord.StageChannel | discord.Thread

UNKNOWN_CHANNEL_CODE = 10003


def get_parent_channel(channel: object) -> ParentChannel | None:
    """Return the channel under which the messages of `channel` are stored, or None for DMs and private threads."""
    if isinstance(channel, discord.Thread):
        return None if channel.is_private() else channel.parent
    return channel if isinstance(channel, ParentChannel) else None


def get_parent_channel_id(channel: MessageChannel) -> int:
    """Return the id of the channel whose settings and voice apply in `channel`."""
    return channel.parent_id if isinstance(channel, discord.Thread) else channel.id


def list_parent_channels(guild: discord.Guild) -> list[ParentChannel]:
    return [channel for channel in guild.channels if isinstance(channel, ParentChannel)]


def list_message_channels(channel: ParentChannel) -> list[MessageChannel]:
    """Return `channel`, unless it is a forum, and its cached threads. Archived threads are not cached."""
    threads = channel.threads if isinstance(channel, discord.TextChannel | discord.ForumChannel) else []
    return [*([] if isinstance(channel, discord.ForumChannel) else [channel]), *threads]


def get_newest_message_id(guild: discord.Guild) -> int:
    """Return the newest message id in the cached channels and threads of `guild`, or the guild's own id."""
    channels = (*list_parent_channels(guild), *guild.threads)
    return max([guild.id, *(channel.last_message_id or 0 for channel in channels)])


def get_available_guild_ids(client: discord.Client) -> list[int]:
    return [guild.id for guild in client.guilds if not guild.unavailable]


async def fetch_public_threads(channel: ParentChannel) -> list[discord.Thread]:
    """Return the active and archived public threads of `channel`, by descending id."""
    if not isinstance(channel, discord.TextChannel | discord.ForumChannel):
        return []
    threads = {thread.id: thread for thread in channel.threads}
    threads |= {thread.id: thread async for thread in channel.archived_threads(limit=None)}
    return [thread for _, thread in sorted(threads.items(), reverse=True) if not thread.is_private()]


async def is_channel_deleted(client: discord.Client, channel_id: int) -> bool:
    """Return whether Discord reports the channel or thread as unknown. Missing access does not count."""
    try:
        await client.fetch_channel(channel_id)
    except (discord.NotFound, discord.Forbidden) as error:
        return error.code == UNKNOWN_CHANNEL_CODE
    return False
