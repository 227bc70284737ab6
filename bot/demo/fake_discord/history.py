"""The messages of one channel, sorted by id."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Protocol

_get_id = attrgetter("id")


class _HasId(Protocol):
    id: int


class MessageHistory[M: _HasId]:
    """Iteration is oldest first. Pages are newest first, as in Discord's API."""

    def __init__(self) -> None:
        self._messages: list[M] = []
        # As in Discord, deleting the newest message does not change `last_message_id`.
        self.last_message_id = 0

    def __len__(self) -> int:
        return len(self._messages)

    def __iter__(self) -> Iterator[M]:
        return iter(self._messages)

    def __reversed__(self) -> Iterator[M]:
        return reversed(self._messages)

    def add_message(self, message: M) -> None:
        insort(self._messages, message, key=_get_id)
        self.last_message_id = max(self.last_message_id, message.id)

    def add_messages(self, messages: Iterable[M]) -> None:
        self._messages.extend(messages)
        self._messages.sort(key=_get_id)
        if self._messages:
            self.last_message_id = max(self.last_message_id, self._messages[-1].id)

    def remove_message(self, message: M) -> None:
        """Remove `message` without dispatching an event."""
        if self.get_message(message.id) is None:
            raise ValueError(f"Message {message.id} is not in the channel.")
        del self._messages[bisect_left(self._messages, message.id, key=_get_id)]

    def get_message(self, message_id: int) -> M | None:
        page = self.get_page_after(message_id - 1, 1)
        return page[0] if page and page[0].id == message_id else None

    def get_page_before(self, message_id: int, limit: int) -> list[M]:
        end = bisect_left(self._messages, message_id, key=_get_id)
        return self._messages[max(0, end - limit) : end][::-1]

    def get_page_after(self, message_id: int, limit: int) -> list[M]:
        start = bisect_right(self._messages, message_id, key=_get_id)
        return self._messages[start : start + limit][::-1]

    def get_page_around(self, message_id: int, limit: int) -> list[M]:
        return self.get_page_after(message_id, limit // 2) + self.get_page_before(message_id + 1, limit - limit // 2)
