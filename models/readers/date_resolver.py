"""Set the timestamps of a file's messages. One unambiguous date determines the day and month order of the others."""

from collections.abc import Iterator
from datetime import UTC, datetime

from models.errors import UserError
from models.readers.document import Document, FileMessage, TruncatedInputError
from models.readers.localized_timestamps import parse_localized_timestamp
from models.readers.timestamps import MAX_DATE_LENGTH, Readings, parse_timestamp

# The timestamps that `datetime` can represent in every time zone.
VALID_TIMESTAMPS = range(
    int(datetime(1, 1, 3, tzinfo=UTC).timestamp()), int(datetime(9999, 12, 30, tzinfo=UTC).timestamp())
)

_MAX_BUFFERED_BYTES = 32 * 2**20
_MESSAGE_OVERHEAD_BYTES = 500
_UNREADABLE_DATE = "kept without a date, because it is unreadable; write dates like 2024-01-31T18:04:05Z"
_AMBIGUOUS_DATE = "kept without a date, because nothing in the file shows whether it is day first or month first"


class DateResolver:
    """Assigns the timestamps of one file. An unreadable or ambiguous date is reported, and its message is kept."""

    def __init__(self, document: Document, record_unit: str = "line") -> None:
        self._document = document
        self._record_unit = record_unit
        # The indices into `Readings` for which the file has an unambiguous date. With both, the order is unknown.
        self._observed_orders: set[int] = set()
        self._pending: list[tuple[FileMessage, Readings, int]] = []

    def assign_value(self, message: FileMessage, value: object, record_number: int) -> None:
        """Set the timestamp of `message` from the value of a date field."""
        if value is None or not (text := str(value).strip()[:MAX_DATE_LENGTH]):
            return
        readings = day_first, month_first = parse_timestamp(text)
        if day_first is None or month_first is None or day_first == month_first:
            message.timestamp = month_first if day_first is None else day_first
        if message.timestamp is None or message.timestamp not in VALID_TIMESTAMPS:
            message.freeze_identity()
            message.timestamp = None
            if day_first is None and month_first is None:
                readings = parse_localized_timestamp(text)
        elif day_first == month_first:
            return
        self.assign_readings(message, readings, record_number)

    def assign_readings(self, message: FileMessage, readings: Readings, record_number: int) -> None:
        """Set the timestamp of `message`, or defer that until the order of day and month is known."""
        day_first, month_first = readings
        if day_first is not None and month_first is not None and day_first != month_first:
            if len(self._observed_orders) == 1:
                message.timestamp = readings[1 in self._observed_orders]
            else:
                self._pending.append((message, readings, record_number))
            return
        timestamp = month_first if day_first is None else day_first
        if timestamp is None or timestamp not in VALID_TIMESTAMPS:
            self._document.add_problem(_UNREADABLE_DATE, f"{self._record_unit} {record_number:,}")
            return
        message.timestamp = timestamp
        if day_first != month_first:
            self._observed_orders.add(day_first is None)

    def resolve_order(self, messages: Iterator[FileMessage]) -> Iterator[FileMessage]:
        """Yield `messages` in order, buffering them from an ambiguous date to the next unambiguous one."""
        buffer: list[FileMessage] = []
        buffered_bytes, pending = 0, self._pending
        try:
            for message in messages:
                if not pending:
                    yield message
                    continue
                buffer.append(message)
                buffered_bytes += len(message.text) + _MESSAGE_OVERHEAD_BYTES
                if self._observed_orders or buffered_bytes > _MAX_BUFFERED_BYTES:
                    yield from self._resolve_pending(buffer)
                    buffer, buffered_bytes = [], 0
        except TruncatedInputError, UserError:
            yield from self._resolve_pending(buffer)
            raise
        yield from self._resolve_pending(buffer)

    def _resolve_pending(self, buffer: list[FileMessage]) -> list[FileMessage]:
        for message, readings, record_number in self._pending:
            if len(self._observed_orders) == 1:
                message.timestamp = readings[1 in self._observed_orders]
            else:
                self._document.add_problem(_AMBIGUOUS_DATE, f"{self._record_unit} {record_number:,}")
        self._pending.clear()
        return buffer
