"""Classify and convert Discord's messages."""

import discord

from models.message import Message, timestamp_to_snowflake

_USER_MESSAGE_TYPES = (discord.MessageType.default, discord.MessageType.reply)


def is_user_message(message: discord.Message) -> bool:
    """Return whether a person wrote `message`, and not a bot, a webhook or Discord itself."""
    return message.type in _USER_MESSAGE_TYPES and not message.author.bot and not message.webhook_id


def is_addressed_to_bot(message: discord.Message) -> bool:
    """Return whether a guild message mentions the bot or replies to it."""
    if message.guild is None:
        return False
    bot_id = message.guild.me.id
    referenced_message = message.reference and message.reference.resolved
    if isinstance(referenced_message, discord.Message) and referenced_message.author.id == bot_id:
        return True
    if "<@" not in message.content:
        return False
    # Discord's autocomplete offers the bot's role under the same name as the bot.
    role = message.guild.self_role
    return bot_id in message.raw_mentions or bool(role and role.id in message.raw_role_mentions)


def has_content(message: discord.Message) -> bool:
    """Return whether `message` has one of the fields that Discord leaves empty without the Message Content intent."""
    return bool(message.content or message.attachments or message.embeds or message.poll or message.message_snapshots)


def get_edit_id(message: discord.Message) -> int:
    """Return the time of the last edit as a snowflake, or 0 if `message` was not edited."""
    return timestamp_to_snowflake(message.edited_at.timestamp()) if message.edited_at else 0


def convert_message(message: discord.Message, parent_channel_id: int) -> Message:
    """Convert `message` for ingestion. The text is empty if the message must not be learned."""
    is_learnable = is_user_message(message) and not message.flags.forwarded and not is_addressed_to_bot(message)
    is_reply = message.type is discord.MessageType.reply
    return Message(
        message.content if is_learnable else "",
        message.id,
        message.author.id,
        thread_id=None if message.channel.id == parent_channel_id else message.channel.id,
        reply_to_id=message.reference.message_id if is_reply and message.reference else None,
        is_edited=message.edited_at is not None,
    )
