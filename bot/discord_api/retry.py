"""Retry operations after transient failures."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus

import discord
import tenacity

from bot.runtime.error_logging import NETWORK_ERRORS, log_exception
from models.errors import TransientStorageError, UserError

_BACKOFF = tenacity.wait_exponential(multiplier=0.25, max=30) + tenacity.wait_random(0, 0.1)
# An operation with `max_attempts` has a user waiting for it, so it fails instead of waiting out a long ban.
_MAX_BOUNDED_DELAY_SECONDS = 60


class TransientDiscordError(UserError):
    """Discord's state is incomplete for now, for example while a new gateway session fills the cache."""


async def retry_with_backoff[T](operation: Callable[[], Awaitable[T]], max_attempts: int | None = None) -> T:
    """Call `operation`, and retry transient errors with exponential backoff from 0.25 s to 30 s.

    HTTP 429 is retried no sooner than its `Retry-After` header allows. `max_attempts=None` retries indefinitely.
    """

    def should_stop(state: tenacity.RetryCallState) -> bool:
        if max_attempts is None:
            return False
        return state.attempt_number >= max_attempts or state.upcoming_sleep > _MAX_BOUNDED_DELAY_SECONDS

    # tenacity awaits only coroutine functions, and `operation` may be a lambda.
    async def run_attempt() -> T:
        return await operation()

    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(_is_transient_error),
        wait=_compute_delay,
        stop=should_stop,
        before_sleep=_log_failure,
        reraise=True,
    )
    return await retrying(run_attempt)


def _is_transient_error(error: BaseException) -> bool:
    return _is_rate_limit(error) or isinstance(error, (*NETWORK_ERRORS, TransientDiscordError, TransientStorageError))


def _is_rate_limit(error: BaseException | None) -> bool:
    return isinstance(error, discord.HTTPException) and error.status == HTTPStatus.TOO_MANY_REQUESTS


def _compute_delay(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    retry_after = 0.0
    if isinstance(error, discord.HTTPException) and _is_rate_limit(error):
        with suppress(ValueError):
            retry_after = float(error.response.headers.get("Retry-After", 0))
    return max(_BACKOFF(state), retry_after)


def _log_failure(state: tenacity.RetryCallState) -> None:
    if state.outcome and (error := state.outcome.exception()):
        log_exception(error)
