"""Export one member's stored messages, for `!mydata`."""

import asyncio
import gzip
from dataclasses import dataclass
from functools import partial
from itertools import batched

from bot.services.shared.write_buffer import WriteBuffer
from models.errors import UserError
from models.operations.export import export_messages
from models.storage.connection import ReadConnection
from models.storage.database import Database
from models.storage.message_filter import MessageFilter

# A file is closed at the first batch that exceeds this size, which keeps it below Discord's attachment limit.
_TARGET_FILE_BYTES = 8_000_000
_LINES_PER_BATCH = 100


@dataclass(frozen=True)
class MemberExport:
    message_count: int
    files: dict[str, bytes]


class MemberExportService:
    def __init__(self, database: Database, write_buffer: WriteBuffer) -> None:
        self._database = database
        self._write_buffer = write_buffer
        self._active_member_ids: set[int] = set()

    async def export_messages(self, member_id: int) -> MemberExport:
        """Build the files in another thread. A member can have one export in progress."""
        if member_id in self._active_member_ids:
            raise UserError("I am still gathering your messages. They will be with you in a moment.")
        self._active_member_ids.add(member_id)
        try:
            await self._write_buffer.flush_channels()
            return await asyncio.to_thread(
                self._database.reader.run_on_new_connection, partial(_build_export, member_id)
            )
        finally:
            self._active_member_ids.discard(member_id)


def _build_export(member_id: int, reader: ReadConnection) -> MemberExport:
    message_count, chunks = 0, [bytearray()]
    for lines in batched(export_messages(reader, MessageFilter(author_id=member_id)), _LINES_PER_BATCH, strict=False):
        message_count += len(lines)
        if len(chunks[-1]) > _TARGET_FILE_BYTES:
            chunks.append(bytearray())
        chunks[-1] += "".join(lines).encode()
    if len(chunks) > 1:
        files = {f"messages-{number}.jsonl.gz": gzip.compress(chunk, 3) for number, chunk in enumerate(chunks, 1)}
    else:
        files = {"messages.jsonl": bytes(chunks[0])} if message_count else {}
    return MemberExport(message_count, files)
