"""Log the actions of moderators and admins, to the operator's log and to each guild's `log_channel`."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import discord

from bot.access.visibility import VisibilityPolicy
from bot.discord_api.channels import MessageChannel, get_parent_channel_id
from bot.discord_api.sending import send_message
from bot.runtime.error_logging import NETWORK_ERRORS
from bot.services.shared.settings import SettingsService

log = logging.getLogger(__name__)
_MAX_LISTED_IDS = 20


@dataclass
class AuditEntry:
    """What a command adds to its log line. No field may hold text that a user typed.

    `keyword` comes from a fixed set, such as the names of the settings. `previous_log_channel_id` gets the line too.
    """

    keyword: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    channel_ids: list[int] = field(default_factory=list)
    member_ids: list[int] = field(default_factory=list)
    previous_log_channel_id: int | None = None
    is_skipped: bool = False

    def add_counts(self, **counts: int) -> None:
        self.counts.update(counts)

    def add_channels(self, channel_ids: Iterable[int]) -> None:
        self.channel_ids += channel_ids

    def add_members(self, member_ids: Iterable[int]) -> None:
        self.member_ids += member_ids

    def skip_entry(self) -> None:
        """Write no line when the command returns, because it has changed nothing. A button still writes its own."""
        self.is_skipped = True


class AuditLog:
    def __init__(self, settings: SettingsService) -> None:
        self._settings = settings

    async def record_action(
        self, command_name: str, user_id: int, channel: MessageChannel, entry: AuditEntry, *, has_failed: bool
    ) -> None:
        """Log that `user_id` ran a command in `channel`. A failure to post the line is logged, and not raised."""
        guild, action = channel.guild, f"{command_name} {entry.keyword}".strip()
        suffix = " (ended with an error)" if has_failed else ""
        details = _format_details(entry, str, str) + suffix
        log.info("Audit: %s by user %d in channel %d of server %d%s", action, user_id, channel.id, guild.id, details)
        for log_channel_id in {self._settings.get_settings(guild.id, 0).log_channel, entry.previous_log_channel_id}:
            log_channel = guild.get_channel(log_channel_id or 0)
            if not isinstance(log_channel, MessageChannel):
                continue
            format_channel = partial(_format_channel, log_channel)
            details = _format_details(entry, format_channel, _format_member) + suffix
            text = f"`{action}` by {_format_member(user_id)} in {format_channel(get_parent_channel_id(channel))}"
            try:
                await send_message(log_channel, text + details)
            except (discord.HTTPException, *NETWORK_ERRORS) as error:
                log.warning("Cannot post in the log_channel %d: %s.", log_channel.id, type(error).__name__)


def _format_channel(log_channel: MessageChannel, channel_id: int) -> str:
    """Mask a restricted channel only if @everyone can view `log_channel`.

    A staff role alone rarely grants access to every channel, so `VisibilityPolicy` would mask nearly all of them.
    """
    if log_channel.permissions_for(log_channel.guild.default_role).view_channel:
        return VisibilityPolicy(log_channel).format_channel(channel_id)
    return f"<#{channel_id}>"


def _format_member(member_id: int) -> str:
    return f"<@{member_id}> ({member_id})"


def _format_details(
    entry: AuditEntry, format_channel: Callable[[int], str], format_member: Callable[[int], str]
) -> str:
    fields = [
        ("for channels", _format_ids(entry.channel_ids, format_channel)),
        ("for members", _format_ids(entry.member_ids, format_member)),
        *((name.replace("_", " "), f"{count:d}") for name, count in entry.counts.items()),
    ]
    return "".join(f"; {name}: {value}" for name, value in fields if value)


def _format_ids(ids: list[int], format_id: Callable[[int], str]) -> str:
    text = ", ".join(dict.fromkeys(map(format_id, ids[:_MAX_LISTED_IDS])))
    return f"{text} and {len(ids) - _MAX_LISTED_IDS} more" if len(ids) > _MAX_LISTED_IDS else text
