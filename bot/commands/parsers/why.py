"""The argument of `!why`."""

from bot.commands.arguments import UsageError
from bot.commands.parsers.message_links import parse_message_link


def parse_post_id(text: str) -> int | None:
    """Return the message id of the link `text`, or None if `text` has no letter or digit, as in `!why ??`."""
    if not any(map(str.isalnum, text)):
        return None
    if link := parse_message_link(text):
        return link.message_id
    raise UsageError
