"""Post the one-time messages that tell members what the bot does."""

import logging
from contextlib import suppress
from functools import partial

import discord

from bot.access.bot_permissions import format_missing_permissions, get_missing_permissions
from bot.discord_api.channels import MessageChannel, ParentChannel
from bot.discord_api.formatting import CommandFormatter
from bot.discord_api.retry import retry_with_backoff
from bot.discord_api.send_permissions import get_missing_send_permissions
from bot.discord_api.sending import send_message
from bot.runtime.clock import Clock
from bot.runtime.error_logging import log_exception
from bot.runtime.tasks import TaskOwner
from models.storage.database import Database
from models.storage.repositories import channels

log = logging.getLogger(__name__)
_RETRY_INTERVAL_SECONDS = 60


class NoticeService(TaskOwner):
    def __init__(self, database: Database, formatter: CommandFormatter, clock: Clock) -> None:
        super().__init__()
        self._database = database
        self._formatter = formatter
        self._clock = clock
        self._last_retry_times: dict[int, float] = {}

    async def send_notice(self, channel: ParentChannel, active_channel: MessageChannel | None = None) -> None:
        """Announce that the bot learns from `channel`, if it can post there.

        A forum cannot hold messages, so its notice goes to `active_channel`, or else to its newest thread.
        """
        if isinstance(channel, MessageChannel):
            destination: MessageChannel | None = channel
        else:
            destination = active_channel or max(channel.threads, key=lambda thread: thread.id, default=None)
        if destination is None:
            return
        if missing_permissions := get_missing_send_permissions(destination):
            if not active_channel:
                cause = format_missing_permissions(missing_permissions, f"#{channel.name} ({channel.id})")
                log.warning("The notice about learning is not posted. %s", cause)
            return
        format_command = self._formatter.format_command
        text = (
            "I learn from this channel and its public threads, to make up new sentences in its style. "
            f"{format_command('optout')} erases your messages and keeps me from learning them; "
            f"{format_command('privacy')} says what I store."
        )
        try:
            await send_message(destination, text, nonce=f"n{channel.id}")
        except discord.HTTPException as error:
            log_exception(error)
        else:
            await retry_with_backoff(partial(self._mark_notice_sent, channel.id))

    def retry_notice(self, channel: ParentChannel, active_channel: MessageChannel) -> None:
        """Try an unsent notice again after a message in `active_channel`, at most once a minute."""
        now = self._clock()
        if abs(now - self._last_retry_times.get(channel.id, 0)) > _RETRY_INTERVAL_SECONDS:
            self._last_retry_times[channel.id] = now
            self.tasks.start_task(self.send_notice(channel, active_channel))

    async def send_welcome_message(self, guild: discord.Guild) -> None:
        format_command = self._formatter.format_command
        text = (
            "Hello! I learn how a channel talks and say new things in its voice. To begin, an admin runs "
            f"{format_command('train')} in a channel, or {format_command('train all')}; then anyone can try "
            f"{format_command('mimic')}. "
            f"I learn only where I am told to. See also {format_command('help')} and {format_command('privacy')}."
        )
        for channel in filter(None, [guild.system_channel, *guild.text_channels]):
            if not get_missing_send_permissions(channel):
                with suppress(discord.Forbidden):
                    await send_message(channel, text)
                return

    async def _mark_notice_sent(self, channel_id: int) -> None:
        async with self._database.open_transaction() as tx:
            await channels.mark_notice_sent(tx, channel_id)
        self._last_retry_times.pop(channel_id, None)


def get_missing_notice_permissions(channel: ParentChannel) -> list[str]:
    """Return the permissions that the bot lacks for the notice, which in a forum goes to a thread."""
    if isinstance(channel, MessageChannel):
        return get_missing_send_permissions(channel)
    return get_missing_permissions(channel, channel.guild.me, {"send_messages_in_threads": "Send Messages in Threads"})
