"""The bot token, and the invite URL that is derived from it."""

import base64
import re
from contextlib import suppress

lazy import discord

from models.errors import UserError


def normalize_bot_token(token: str) -> str:
    """Strip whitespace, quotes and a `Bot ` prefix."""
    return token.strip().strip("\"'").removeprefix("Bot ").strip()


def parse_application_id(token: str) -> int:
    """Return the application id, which is the first part of `token` in Base64."""
    if not token:
        raise UserError("No token was given. Run `mimic init` in a terminal and paste it, or set MIMIC_TOKEN.")
    if match := re.fullmatch(r"([\w=-]+)\.[\w-]+\.[\w-]+", token, re.ASCII):
        with suppress(ValueError):
            return int(base64.urlsafe_b64decode(f"{match[1]}=="))
    raise UserError(
        "The token is malformed: a bot token has three parts, separated by dots. "
        "Press Reset Token on the Developer Portal's Bot page; the client secret and the public key are not tokens."
    )


def build_invite_url(application_id: int) -> str:
    permissions = discord.Permissions(
        view_channel=True,
        send_messages=True,
        send_messages_in_threads=True,
        read_message_history=True,
        embed_links=True,
        attach_files=True,
    )
    return discord.utils.oauth_url(application_id, permissions=permissions)
