"""Format text for Discord messages."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import discord

MAX_MESSAGE_LENGTH = 2000


@dataclass(frozen=True)
class CommandFormatter:
    """Formats commands with the configured prefix."""

    prefix: str

    def format_command(self, command: str) -> str:
        """Return `command` with its prefix, as inline code."""
        return f"`{self.prefix}{command}`"


def truncate_message(text: str) -> str:
    """Shorten `text` to `MAX_MESSAGE_LENGTH` characters, at a line break if there is one."""
    if len(text) <= MAX_MESSAGE_LENGTH:
        return text
    head = text[: MAX_MESSAGE_LENGTH - 2]
    return f"{head.rpartition('\n')[0] or head}\n…"


def format_code_block(text: str) -> str:
    """Wrap `text` in a code block. Zero-width spaces keep its backticks from closing the block."""
    return "```\n" + text.replace("``", "`\u200b`\u200b") + "\n```"


def escape_markdown(text: str) -> str:
    """Escape the Markdown of `text`. Mentions and custom emoji are left intact."""
    return re.sub(r"(<a?:\w+:[0-9]+>)|[\\*_~|`\[]", lambda match: match[1] or f"\\{match[0]}", text)


def format_mentions(member_ids: Iterable[int], separator: str = ", ") -> str:
    return separator.join(f"<@{member_id}>" for member_id in member_ids)


def format_message_link(guild_id: int, channel_id: int, message_id: int) -> str:
    return f"https://discord.com/channels/{guild_id}/{channel_id}/{message_id}"


def format_plain_text(guild: discord.Guild, text: str) -> str:
    """Replace mentions and custom emoji by names, for code blocks and images, where Discord does not render them."""

    def format_member_mention(match: re.Match[str]) -> str:
        member = guild.get_member(int(match[1]))
        return f"@{member.display_name if member else 'member'}"

    text = re.sub(r"<@([0-9]{1,19})>", format_member_mention, text)
    text = re.sub(r"<@&[0-9]+>", "@role", re.sub(r"<#[0-9]+>", "#channel", text))
    return re.sub(r"<a?(:\w+:)[0-9]+>", r"\1", text)
