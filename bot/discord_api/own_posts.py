"""Recognize the bot's own messages."""

import discord

from bot.discord_api.channels import MessageChannel


async def is_bot_post(channel: MessageChannel, message_id: int) -> bool:
    """Return whether Discord shows `message_id` as the bot's message. False if the bot cannot read the history."""
    bot_member = channel.guild.me
    if not channel.permissions_for(bot_member).read_message_history:
        return False
    try:
        return (await channel.fetch_message(message_id)).author.id == bot_member.id
    except discord.NotFound, discord.Forbidden:
        return False
