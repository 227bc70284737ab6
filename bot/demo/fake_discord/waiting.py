"""Primitives for waiting on the bot's activity without sleeping."""

import asyncio
from collections.abc import Callable

from bot.demo.fake_discord.entities import Message

type MessagePredicate = Callable[[Message], object]


class ActivityNotifier:
    """Wakes its waiters after each request and each gateway frame from the bot."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify_waiters(self) -> None:
        self._event.set()
        self._event.clear()

    async def wait_until[T](self, condition: Callable[[], T | None], timeout: float | None, description: str) -> T:
        """Return the first truthy result of `condition`, or raise TimeoutError after `timeout` seconds."""
        try:
            async with asyncio.timeout(timeout):
                while not (result := condition()):
                    await self._event.wait()
        except TimeoutError:
            raise TimeoutError(f"Timed out after {timeout} s waiting for {description}.") from None
        return result


class MessageQueue:
    """Messages in order of arrival. Each can be taken once, and stays in `messages`."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._pending: list[Message] = []

    def add_message(self, message: Message) -> None:
        self.messages.append(message)
        self._pending.append(message)

    def take_first(self, predicate: MessagePredicate | None) -> Message | None:
        for index, message in enumerate(self._pending):
            if predicate is None or predicate(message):
                return self._pending.pop(index)
        return None

    def take_all(self) -> list[Message]:
        pending, self._pending = self._pending, []
        return pending
