"""Select Discord's endpoints, and translate fatal connection errors."""

from collections.abc import Iterator
from contextlib import contextmanager

import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route

from bot.config.schema import DiscordTable
from models.errors import UserError

INVALID_TOKEN_MESSAGE = (
    "Discord rejects the bot token. Reset it on the Developer Portal's Bot page, and run `mimic init` again."
)
MISSING_INTENT_MESSAGE = (
    "The Message Content intent is off. Turn it on under Privileged Gateway Intents on the Developer Portal's Bot page."
)
_MESSAGES_BY_CLOSE_CODE = frozendict(
    {
        4004: INVALID_TOKEN_MESSAGE,
        4010: "Discord rejects the shards. Check shard_count and shard_ids in the config.",
        4011: "The bot needs more shards. Raise shard_count in the config, or remove it.",
        4014: MISSING_INTENT_MESSAGE,
    }
)


def configure_endpoints(config: DiscordTable) -> None:
    """Make discord.py use `api_url` and `gateway_url`. It exposes them only as class attributes."""
    # The bot does not join voice channels, so the warnings about missing audio libraries do not apply.
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    if config.api_url:
        Route.BASE = config.api_url.rstrip("/")
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(config.gateway_url)


@contextmanager
def translate_connection_errors() -> Iterator[None]:
    """Raise `UserError` in place of the login and gateway errors that a retry cannot fix."""
    try:
        yield
    except discord.LoginFailure:
        raise UserError(INVALID_TOKEN_MESSAGE) from None
    except discord.PrivilegedIntentsRequired:
        raise UserError(MISSING_INTENT_MESSAGE) from None
    except discord.ConnectionClosed as error:
        default = f"Discord closed the connection with code {error.code}. Upgrade Mimic, and run `mimic doctor`."
        raise UserError(_MESSAGES_BY_CLOSE_CODE.get(error.code, default)) from None
    except discord.HTTPException as error:
        raise UserError(
            f"Discord answered with status {error.status}. Check api_url, and run `mimic doctor`."
        ) from None
