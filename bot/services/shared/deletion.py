"""Delete stored messages while the bot runs."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from bot.services.shared.write_buffer import WriteBuffer
from models.operations.delete import DeletionRequest, delete_messages
from models.storage import deletion
from models.storage.database import Database


class DeletionService:
    """Orders deletions after the buffered writes. If a reader blocks the WAL truncation, maintenance retries it."""

    def __init__(self, database: Database, write_buffer: WriteBuffer) -> None:
        self._database = database
        self._write_buffer = write_buffer

    async def count_messages(self, requests: Iterable[DeletionRequest]) -> int:
        """Return how many messages `requests` would delete. The queries run in another thread."""
        await self._write_buffer.flush_channels()
        return await asyncio.to_thread(
            self._database.reader.run_on_new_connection,
            lambda reader: sum(request.count_messages(reader) for request in requests),
        )

    async def delete_messages(
        self, request: DeletionRequest, stop_writers: Callable[[], Awaitable[None]] | None = None
    ) -> int:
        """Apply `request`, and return the number of deleted messages.

        `stop_writers` must end the tasks that could still store matching messages.
        """

        async def drain_writers() -> None:
            if stop_writers:
                await stop_writers()
            await self._write_buffer.flush_channels()

        result = await delete_messages(self._database, request, drain_writers=drain_writers, timeout=0)
        return result.message_count

    async def complete_pending_deletions(self) -> None:
        """Delete the messages that another transaction has queued."""
        await deletion.complete_pending_deletions(self._database, timeout=0)
