"""Serialization of entities to Discord's JSON objects. Purely cosmetic fields are omitted."""

import mimetypes
from datetime import UTC, datetime

from bot.demo.fake_discord.entities import (
    DELETED_USER_ID,
    VOICE_CHANNEL_TYPES,
    Attachment,
    Channel,
    Emoji,
    Guild,
    Json,
    Message,
    Role,
    User,
)
from bot.demo.fake_discord.permissions import Permission
from bot.demo.fake_discord.snowflakes import snowflake_to_timestamp
from bot.demo.fake_discord.state import BOT_ID, ServerState

_APPLICATION_MESSAGE_CONTENT_FLAG = 1 << 19
_CHANNEL_OBFUSCATED_FLAG = 1 << 17
_CHANNEL_SPOILER_FLAG = 1 << 21
_JOINED_AT = "2020-01-01T00:00:00.000000+00:00"


def format_timestamp(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="microseconds")


def serialize_user(user: User) -> Json:
    if user.deleted:
        return serialize_user(User(DELETED_USER_ID, "Deleted User")) | {"discriminator": "0000"}
    return {
        "id": str(user.id),
        "username": user.name,
        "global_name": user.global_name,
        "discriminator": "0000" if user.webhook else "0",
        "avatar": None,
        "public_flags": 0,
        "flags": 0,
        "primary_guild": None,
        "bot": user.bot or user.webhook,
    }


def serialize_application(state: ServerState) -> Json:
    return {
        "id": str(state.bot.id),
        "name": state.bot.name,
        "description": "",
        "icon": None,
        "bot_public": state.bot_public,
        "bot_require_code_grant": False,
        "owner": serialize_user(state.operator),
        "team": None,
        "verify_key": "0" * 64,
        "flags": _APPLICATION_MESSAGE_CONTENT_FLAG if state.message_content else 0,
        "approximate_guild_count": len(state.get_joined_guilds()),
    }


def serialize_partial_member(guild: Guild, user: User) -> Json:
    """Serialize a member without the `user` field, as in messages and resolved options."""
    return {
        "roles": [str(role.id) for role in guild.members[user]],
        "nick": guild.nicknames.get(user),
        "joined_at": _JOINED_AT,
        "flags": 0,
        "deaf": False,
        "mute": False,
    }


def serialize_member(guild: Guild, user: User) -> Json:
    return serialize_partial_member(guild, user) | {"user": serialize_user(user)}


def serialize_role(role: Role) -> Json:
    is_managed = role is role.guild.bot_role
    return {
        "id": str(role.id),
        "name": role.name,
        "permissions": str(role.permissions),
        "position": role.position,
        "color": 0,
        "colors": {"primary_color": 0, "secondary_color": None, "tertiary_color": None},
        "hoist": False,
        "managed": is_managed,
        "mentionable": False,
        "icon": None,
        "unicode_emoji": None,
        "flags": 0,
        **({"tags": {"bot_id": str(BOT_ID)}} if is_managed else {}),
    }


def serialize_emoji(emoji: Emoji) -> Json:
    return {
        "id": str(emoji.id),
        "name": emoji.name,
        "animated": emoji.animated,
        "roles": [],
        "require_colons": True,
        "managed": False,
        "available": True,
    }


def serialize_reaction_emoji(emoji: str) -> Json:
    """Serialize `emoji`, which is a Unicode emoji or `name:id`."""
    name, _, emoji_id = emoji.partition(":")
    return {"name": name, "id": emoji_id or None}


def serialize_guild(guild: Guild) -> Json:
    return {
        "id": str(guild.id),
        "name": guild.name,
        "icon": None,
        "owner_id": str(guild.owner.id),
        "roles": [serialize_role(role) for role in guild.roles.values()],
        "emojis": [serialize_emoji(emoji) for emoji in guild.emojis.values()],
        "stickers": [],
        "features": [],
        "preferred_locale": "en-US",
        "premium_tier": 0,
        "system_channel_id": None,
    }


def serialize_gateway_guild(state: ServerState, guild: Guild) -> Json:
    """Serialize the data of GUILD_CREATE. Without the presence intent, `members` holds only the bot."""
    return serialize_guild(guild) | {
        "joined_at": _JOINED_AT,
        "large": False,
        "member_count": len(guild.members),
        "members": [serialize_member(guild, state.bot)],
        "channels": [serialize_gateway_channel(state, channel) for channel in guild.channels.values()],
        "threads": [serialize_channel(thread) for thread in state.get_active_threads(guild)],
    }


def serialize_channel(channel: Channel) -> Json:
    last_message_id = channel.history.last_message_id
    payload = {
        "id": str(channel.id),
        "type": channel.type,
        "flags": _CHANNEL_SPOILER_FLAG if channel.spoiler else 0,
        "last_message_id": str(last_message_id) if last_message_id else None,
    }
    if channel.guild is None:
        return payload | {"recipients": [serialize_user(user) for user in channel.participants]}
    fields = _get_thread_fields(channel, channel.parent) if channel.parent else _get_guild_channel_fields(channel)
    return payload | {"guild_id": str(channel.guild.id), "name": channel.name, "rate_limit_per_user": 0} | fields


def serialize_gateway_channel(state: ServerState, channel: Channel) -> Json:
    """Serialize a channel for an event, obfuscating it if the bot cannot view it."""
    if channel.parent or channel.guild is None or state.is_visible(channel):
        return serialize_channel(channel)
    overwrite = {"id": str(channel.guild.id), "type": 0, "allow": "0", "deny": str(int(Permission.VIEW_CHANNEL))}
    return serialize_channel(channel) | {
        "name": "___hidden___",
        "flags": _CHANNEL_OBFUSCATED_FLAG,
        "nsfw": False,
        "last_message_id": None,
        "permission_overwrites": [overwrite],
    }


def _get_guild_channel_fields(channel: Channel) -> Json:
    return {
        "position": 0,
        "parent_id": str(channel.category.id) if channel.category else None,
        "nsfw": channel.nsfw,
        "permission_overwrites": [
            {"id": str(target.id), "type": int(isinstance(target, User)), "allow": str(allow), "deny": str(deny)}
            for target, (allow, deny) in channel.overwrites.items()
        ],
        **({"bitrate": 64000, "user_limit": 0} if channel.type in VOICE_CHANNEL_TYPES else {}),
    }


def _get_thread_fields(thread: Channel, parent: Channel) -> Json:
    return {
        "parent_id": str(parent.id),
        "owner_id": str(thread.participants[0].id),
        "message_count": len(thread.history),
        "total_message_sent": len(thread.history),
        "member_count": len(thread.participants),
        "thread_metadata": {
            "archived": thread.archived,
            "locked": thread.locked,
            "auto_archive_duration": 1440,
            "archive_timestamp": format_timestamp(thread.archive_timestamp),
            "create_timestamp": format_timestamp(snowflake_to_timestamp(thread.id)),
        },
    }


def serialize_attachment(attachment: Attachment) -> Json:
    return {
        "id": str(attachment.id),
        "filename": attachment.filename,
        "size": len(attachment.data),
        "url": attachment.url,
        "proxy_url": attachment.url,
        "content_type": mimetypes.guess_file_type(attachment.filename)[0],
    }


def serialize_message(state: ServerState, message: Message, *, content_intent: bool = True) -> Json:
    payload = _get_message_fields(state, message, content_intent=content_intent)
    if target := message.reply_to:
        payload["referenced_message"] = (
            None if target.deleted else _get_message_fields(state, target, content_intent=content_intent)
        )
    return payload


def serialize_gateway_message(state: ServerState, message: Message, *, content_intent: bool) -> Json:
    """Serialize a message for an event, which adds the guild id and the member objects of author and mentions."""
    payload = serialize_message(state, message, content_intent=content_intent)
    if guild := message.channel.guild:
        payload["guild_id"] = str(guild.id)
        if message.author in guild.members:
            payload["member"] = serialize_partial_member(guild, message.author)
        for mention in payload["mentions"]:
            if (user := state.users.get(int(mention["id"]))) in guild.members:
                mention["member"] = serialize_partial_member(guild, user)
    return payload


def _get_message_fields(state: ServerState, message: Message, *, content_intent: bool) -> Json:
    payload = _get_snapshot_fields(state, message)
    payload.update(id=str(message.id), channel_id=str(message.channel.id), author=serialize_user(message.author))
    payload.update(_get_optional_message_fields(state, message), pinned=False, tts=False)
    if not (content_intent or _is_exempt_from_content_intent(state, message)):
        payload.update(content="", attachments=[], embeds=[], components=[], message_snapshots=[])
    return payload


def _is_exempt_from_content_intent(state: ServerState, message: Message) -> bool:
    return message.channel.guild is None or message.author is state.bot or state.bot.id in message.mentioned_ids


def _get_snapshot_fields(state: ServerState, message: Message) -> Json:
    """Return the fields that a forward copies."""
    guild, mentioned_ids = message.channel.guild, message.mentioned_ids
    roles = guild.roles if guild else {}
    everyone_id = guild.id if guild else None
    return {
        "type": message.type,
        "content": message.content,
        "timestamp": format_timestamp(snowflake_to_timestamp(message.id)),
        "edited_timestamp": format_timestamp(message.edited_at) if message.edited_at else None,
        "flags": message.flags,
        "mentions": [serialize_user(state.users[user_id]) for user_id in mentioned_ids if user_id in state.users],
        "mention_roles": [str(role_id) for role_id in mentioned_ids if role_id in roles and role_id != everyone_id],
        "mention_everyone": everyone_id in mentioned_ids,
        "attachments": [serialize_attachment(attachment) for attachment in message.files],
        "embeds": message.embeds,
        "components": message.components,
    }


def _get_optional_message_fields(state: ServerState, message: Message) -> Json:
    fields: Json = {}
    if message.nonce is not None:
        fields["nonce"] = message.nonce
    if message.author.webhook:
        fields["webhook_id"] = str(message.author.id)
    if message.reactions:
        fields["reactions"] = [
            {"emoji": serialize_reaction_emoji(emoji), "count": 1, "me": True} for emoji in message.reactions
        ]
    if message.reply_to:
        fields["message_reference"] = serialize_message_reference(message.reply_to) | {"type": 0}
    if message.forwarded:
        fields["message_reference"] = serialize_message_reference(message.forwarded) | {"type": 1}
        fields["message_snapshots"] = [{"message": _get_snapshot_fields(state, message.forwarded)}]
    if metadata := message.interaction_metadata:
        fields["webhook_id"] = fields["application_id"] = str(state.bot.id)
        fields["interaction_metadata"] = {
            "id": str(metadata.id),
            "type": metadata.type,
            "user": serialize_user(metadata.user),
        }
    return fields


def serialize_message_reference(message: Message) -> Json:
    return {"message_id": str(message.id)} | serialize_location(message.channel)


def serialize_location(channel: Channel) -> Json:
    return {"channel_id": str(channel.id)} | ({"guild_id": str(channel.guild.id)} if channel.guild else {})
