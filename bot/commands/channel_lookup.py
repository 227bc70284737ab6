"""Look up the channels that an admin command names."""

from collections.abc import Sequence

import discord

from bot.access.levels import can_manage_channel
from bot.commands.context import CommandContext
from bot.discord_api.channels import ParentChannel, get_parent_channel
from models.errors import UserError


def get_managed_channels(ctx: CommandContext, channel_ids: Sequence[int]) -> list[ParentChannel]:
    """Return the parent channels of `channel_ids`, or of the command's channel. The admin must be able to view each."""
    guild = ctx.guild_channel.guild
    named_channels = [guild.get_channel_or_thread(channel_id) for channel_id in channel_ids] or [ctx.guild_channel]
    channels: dict[int, ParentChannel] = {}
    for channel in map(get_parent_channel, named_channels):
        if not (channel and isinstance(ctx.author, discord.Member) and can_manage_channel(ctx.author, channel)):
            raise UserError("That is no channel of this server that you can see, or it is a private thread.")
        channels[channel.id] = channel
    return list(channels.values())
