"""Resolution of the mentions in a message."""

import re

from bot.demo.fake_discord.entities import NO_IDS, Json, Message
from bot.demo.fake_discord.permissions import Permission, has_permission

_USER_MENTION = re.compile(r"<@!?([0-9]{1,20})>")
_ROLE_MENTION = re.compile(r"<@&([0-9]{1,20})>")
_EVERYONE_MENTION = re.compile(r"@(?:everyone|here)")

ALLOW_ALL_MENTIONS: Json = {"parse": ["users", "roles", "everyone"], "replied_user": True}
ALLOW_USER_MENTIONS: Json = {"parse": ["users"]}


def get_mentioned_ids(message: Message, allowed_mentions: Json = ALLOW_ALL_MENTIONS) -> frozenset[int]:
    """Return the ids that the content and the reply reference mention, restricted to `allowed_mentions`."""
    if "@" not in message.content and message.reply_to is None:
        return NO_IDS
    mentioned_ids = _find_allowed_ids(_USER_MENTION, message.content, allowed_mentions, "users")
    if message.reply_to and allowed_mentions.get("replied_user"):
        mentioned_ids.add(message.reply_to.author.id)
    guild = message.channel.guild
    if guild and has_permission(message.author, Permission.MENTION_EVERYONE, message.channel):
        mentioned_ids |= _find_allowed_ids(_ROLE_MENTION, message.content, allowed_mentions, "roles")
        if "everyone" in (allowed_mentions.get("parse") or ()) and _EVERYONE_MENTION.search(message.content):
            mentioned_ids.add(guild.id)
    return frozenset(mentioned_ids)


def _find_allowed_ids(pattern: re.Pattern[str], content: str, allowed_mentions: Json, mention_type: str) -> set[int]:
    ids = set(map(int, pattern.findall(content)))
    if mention_type in (allowed_mentions.get("parse") or ()):
        return ids
    return ids & set(map(int, allowed_mentions.get(mention_type) or ()))
