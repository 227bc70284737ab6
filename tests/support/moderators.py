"""Create moderators, and recognize the bot's kinds of output."""

from bot.demo.fake_discord import Permission, allow_permissions


def add_guild_moderator(harness):
    role = harness.discord.add_role(harness.guild, "moderators", Permission.MANAGE_MESSAGES)
    return harness.discord.add_member(harness.guild, "moderator", roles=[role], user_id=412345678901234567)


def add_channel_moderator(harness):
    """Return a member who has Manage Messages in #general only."""
    user = harness.discord.add_member(harness.guild, "helper", user_id=512345678901234567)
    harness.discord.set_overwrite(harness.general, user, allow_permissions(Permission.MANAGE_MESSAGES))
    return user


def is_generated_sentence(text, prefix="aa"):
    """Tell a sentence of `make_prefixed_messages(prefix)` from an error message."""
    return bool(text) and all(word.startswith(prefix) for word in text.split("\n-#")[0].split())


def is_private_post(post):
    return post.ephemeral or not post.channel.guild
