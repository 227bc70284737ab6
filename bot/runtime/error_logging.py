"""Log exceptions by category."""

import logging

import aiohttp
import discord

from models.errors import UserError

log = logging.getLogger(__name__)

# Failures of the network or of Discord's servers. `OSError` is not listed, because it also reports a full disk.
NETWORK_ERRORS = (
    discord.DiscordServerError,
    discord.RateLimited,
    discord.GatewayNotFound,
    aiohttp.ClientError,
    ConnectionError,
    TimeoutError,
)


def log_exception(error: BaseException) -> None:
    """Log an expected `error` as a one-line warning, and any other as an error with its traceback."""
    if isinstance(error, UserError):
        log.warning("%s", error)
    elif isinstance(error, (*NETWORK_ERRORS, discord.HTTPException)):
        log.warning("A request to Discord failed: %s", str(error)[:200] or type(error).__name__)
    elif isinstance(error, OSError) and error.strerror:
        log.warning("A system call failed: %s.", error.strerror)
    else:
        log.error("This is a bug in Mimic. Please report it.", exc_info=error)
