"""Read the messages of one channel or thread that the gateway did not deliver."""

from functools import partial

import discord

from bot.discord_api.channels import MessageChannel, get_parent_channel_id
from bot.discord_api.retry import retry_with_backoff
from bot.services.ingestion.history_sync import HistoryPage, HistorySynchronizer, PageRequest, PageResult
from bot.services.ingestion.opt_outs import OptOutService
from models.errors import UserError
from models.message import MAX_ID
from models.storage.database import Database, Transaction
from models.storage.repositories import channels


class MissedHistoryReader:
    def __init__(self, database: Database, history: HistorySynchronizer, opt_outs: OptOutService) -> None:
        self._reader = database.reader
        self._history = history
        self._opt_outs = opt_outs

    async def read_messages_after(self, source: MessageChannel, start_id: int) -> None:
        """Replay the opt-outs after `start_id`, and learn the messages if the bot listens there. Newest first."""
        before_id = MAX_ID
        while before_id > start_id:
            page = await retry_with_backoff(partial(self._read_page, source, before_id))
            for message in page.messages:
                if message.id > start_id and self._opt_outs.is_opt_out_command(message):
                    await retry_with_backoff(partial(self._opt_outs.replay_missed_opt_out, message))
            before_id = page.min_id

    async def _read_page(self, source: MessageChannel, before_id: int) -> HistoryPage:
        channel_id = get_parent_channel_id(source)
        thread_id = 0 if source.id == channel_id else source.id
        state = channels.get_listening_state(self._reader, channel_id)
        if state is None or (isinstance(source, discord.Thread) and source.is_private()):
            return await self._history.fetch_page(PageRequest(channel_id, thread_id, before_id))

        async def require_listening(tx: Transaction, _result: PageResult) -> None:
            # `mimic forget` can erase the channel from another process.
            if not channels.get_listening_state(tx.reader, channel_id):
                raise UserError(f"The backfill of channel {channel_id} ends, because listening was turned off.")

        request = PageRequest(channel_id, thread_id, before_id, min_new_id=state.start_id)
        return (await self._history.synchronize_page(request, require_listening)).page
