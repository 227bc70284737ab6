"""`retry_with_backoff`."""

import asyncio
from types import SimpleNamespace

import discord
import pytest

from bot.discord_api.errors import format_error_message
from bot.discord_api.retry import retry_with_backoff
from models.errors import ReadOnlyDatabaseError, TransientStorageError


@pytest.fixture
def delays(monkeypatch):
    """Record the delays between attempts, without waiting."""
    recorded = []

    async def record_delay(seconds):
        recorded.append(seconds)

    monkeypatch.setattr(asyncio, "sleep", record_delay)
    return recorded


def make_http_error(status, **headers):
    return discord.HTTPException(SimpleNamespace(status=status, reason="", headers=headers), "")


def make_operation(*errors):
    remaining_errors = list(errors)

    async def run_operation():
        if remaining_errors:
            raise remaining_errors.pop(0)
        return "result"

    return run_operation


async def test_delay_doubles_up_to_thirty_seconds(delays):
    assert await retry_with_backoff(make_operation(*[ConnectionError(), TransientStorageError()] * 5)) == "result"
    assert delays == pytest.approx([0.25, 0.5, 1, 2, 4, 8, 16, 30, 30, 30], abs=0.1)


async def test_rate_limit_waits_for_retry_after(delays):
    assert await retry_with_backoff(make_operation(make_http_error(429, **{"Retry-After": "3600"}))) == "result"
    assert delays == [3600]


@pytest.mark.parametrize(
    "error",
    [
        make_http_error(429, **{"Retry-After": "3600"}),
        make_http_error(403),
        ReadOnlyDatabaseError(),
        OSError(28, "No space left on device"),
    ],
)
async def test_bounded_operation_does_not_retry_ban_or_permanent_error(delays, error):
    with pytest.raises(type(error)):
        await retry_with_backoff(make_operation(error), max_attempts=4)
    assert delays == []


def test_full_disk_is_not_reported_as_discord_failure():
    message = format_error_message(OSError(28, "No space left on device"))
    assert "No space left on device" in message
    assert "Discord" not in message
