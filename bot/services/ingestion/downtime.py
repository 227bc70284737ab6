"""Record up to which message the bot has handled each guild's events, and so where a downtime starts."""

from collections.abc import Iterable

import discord

from bot.discord_api.channels import get_newest_message_id, list_parent_channels
from bot.discord_api.preprocessors import get_bot_names
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.opt_outs import OptOutService
from bot.services.shared.discord_clock import DiscordClock
from models.storage.database import Database, Transaction
from models.storage.repositories import guilds

# A crash loses the positions of this period, whose messages the next start then reads again.
_SAVE_INTERVAL_SECONDS = 10


class DowntimeService(TaskOwner):
    """A guild is online from the commit of its last downtime until its events may be lost."""

    def __init__(self, database: Database, opt_outs: OptOutService, clock: DiscordClock) -> None:
        super().__init__()
        self._database = database
        self._opt_outs = opt_outs
        self._clock = clock
        self._online_guild_ids: set[int] = set()
        self._unsaved_event_ids: dict[int, int] = {}

    def start_periodic_tasks(self) -> None:
        self.tasks.start_periodic_task(self.save_positions, _SAVE_INTERVAL_SECONDS)

    def is_online(self, guild_id: int) -> bool:
        return guild_id in self._online_guild_ids

    def mark_offline(self, guild_ids: Iterable[int]) -> None:
        self._online_guild_ids.difference_update(guild_ids)

    def record_message(self, message: discord.Message) -> None:
        self._clock.observe_live_id(message.id)
        self._opt_outs.track_live_message(message)
        if message.guild and self.is_online(guild_id := message.guild.id):
            self._unsaved_event_ids[guild_id] = max(message.id, self._unsaved_event_ids.get(guild_id, 0))

    def record_interaction(self, interaction: discord.Interaction) -> None:
        self._clock.observe_live_id(interaction.id)

    async def end_downtime(self, guild: discord.Guild) -> None:
        """Register `guild` and its channels, give each channel a gap for the downtime, and mark the guild online."""
        async with self._database.open_transaction() as tx:
            await self._write_positions(tx, {guild.id: self._unsaved_event_ids.get(guild.id, 0)})
            await guilds.register_guild(tx, guild.id, [channel.id for channel in list_parent_channels(guild)])
            await guilds.set_bot_names(tx, guild.id, get_bot_names(guild))
            await guilds.record_downtime(tx, guild.id)
            await guilds.advance_last_event_ids(tx, {guild.id: get_newest_message_id(guild)})
        self._online_guild_ids.add(guild.id)

    async def save_positions(self) -> None:
        if self._unsaved_event_ids:
            async with self._database.open_transaction() as tx:
                saved_ids = await self._write_positions(tx, dict(self._unsaved_event_ids))
            self._unsaved_event_ids = dict(self._unsaved_event_ids.items() - saved_ids.items())

    async def _write_positions(self, tx: Transaction, event_ids: dict[int, int]) -> dict[int, int]:
        """Write and return the positions. None passes an unhandled `!optout`, so a restart still finds that command."""
        for command_id, guild_id in self._opt_outs.get_unhandled_commands().items():
            if guild_id in event_ids:
                event_ids[guild_id] = min(event_ids[guild_id], command_id - 1)
        await guilds.advance_last_event_ids(tx, event_ids)
        return event_ids
