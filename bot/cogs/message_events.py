"""Listeners for the creation, edit and deletion of messages."""

import discord
from discord.ext import commands

from bot.discord_api.messages import is_user_message
from bot.runtime.metrics import Metrics
from bot.services.ingestion.downtime import DowntimeService
from bot.services.ingestion.live_ingestion import LiveIngestionService
from bot.services.posting.replies import ReplyService
from bot.services.posting.scheduler import Scheduler
from models.text.cleanup import is_command


class MessageEventsCog(commands.Cog):
    """`dispatcher` is used only to parse and invoke prefix commands."""

    def __init__(
        self,
        dispatcher: commands.AutoShardedBot,
        ingestion: LiveIngestionService,
        downtime: DowntimeService,
        replies: ReplyService,
        scheduler: Scheduler,
        prefix: str,
        metrics: Metrics,
    ) -> None:
        self._dispatcher = dispatcher
        self._ingestion = ingestion
        self._downtime = downtime
        self._replies = replies
        self._scheduler = scheduler
        self._prefix = prefix
        self._metrics = metrics

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        """Ingest `message`, then respond to it. Separate listeners would run as separate tasks, in no fixed order."""
        self._metrics.messages_received.inc()
        self._downtime.record_message(message)
        self._ingestion.handle_new_message(message)
        if not is_user_message(message):
            return
        self._scheduler.record_activity(message)
        if message.content.startswith(self._prefix) and (ctx := await self._dispatcher.get_context(message)).valid:
            await self._dispatcher.invoke(ctx)
        elif not is_command(message.content, self._prefix):
            await self._replies.handle_message(message)

    @commands.Cog.listener()
    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self._downtime.record_interaction(interaction)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        self._ingestion.handle_edit(event.message)

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self._ingestion.handle_deletion(event.guild_id, event.channel_id, [event.message_id])

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        self._ingestion.handle_deletion(event.guild_id, event.channel_id, event.message_ids)

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        self._ingestion.handle_thread_deletion(event.guild_id, event.parent_id, event.thread_id)
