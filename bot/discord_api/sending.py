"""Send and edit messages. All of the bot's output passes through this module."""

import io
import secrets
from collections.abc import Mapping
from typing import Any

import discord

from bot.discord_api.channels import MessageChannel
from bot.discord_api.formatting import truncate_message
from bot.discord_api.retry import retry_with_backoff
from bot.discord_api.send_permissions import require_send_permissions

_MAX_SEND_ATTEMPTS = 4


async def send_message(
    destination: discord.abc.Messageable | discord.Interaction,
    text: str,
    *,
    files: Mapping[str, bytes] | None = None,
    view: discord.ui.View | None = None,
    nonce: str | None = None,
    reply_to: discord.Message | None = None,
    ephemeral: bool = False,
) -> discord.Message:
    """Send `text`, truncated to Discord's limit and with embeds suppressed.

    The client's `allowed_mentions` prevents pings. `nonce` and `reply_to` apply to channels, and `ephemeral` to
    interactions. If the bot lacks a permission, raise `SendRefusedError` without a request.
    """

    # A request consumes its `discord.File` objects, so each attempt needs new ones.
    def build_options() -> dict[str, Any]:
        attachments = [discord.File(io.BytesIO(data), name) for name, data in (files or {}).items()]
        optional_values = {name: value for name, value in (("files", attachments), ("view", view)) if value}
        return {"content": truncate_message(text), "suppress_embeds": True} | optional_values

    if isinstance(destination, MessageChannel):
        require_send_permissions(destination)
    if not isinstance(destination, discord.Interaction):
        # Discord answers a repeated nonce with the first message, which makes the retries idempotent.
        channel_options: dict[str, Any] = {"nonce": nonce or secrets.token_hex(10)}
        if reply_to and _can_reply(reply_to):
            channel_options["reference"] = reply_to.to_reference(fail_if_not_exists=False)
        return await retry_with_backoff(
            lambda: destination.send(**channel_options, **build_options()), _MAX_SEND_ATTEMPTS
        )
    if destination.response.is_done():
        message: discord.Message = await destination.followup.send(wait=True, ephemeral=ephemeral, **build_options())
        return message
    response = await destination.response.send_message(ephemeral=ephemeral, **build_options())
    if isinstance(response.resource, discord.Message):
        return response.resource
    return await destination.original_response()


async def edit_message(message: discord.PartialMessage, text: str | None = None) -> None:
    """Remove the components of `message`, and replace its content if `text` is given."""
    changes: dict[str, Any] = {"view": None} | ({} if text is None else {"content": truncate_message(text)})
    # `Message.edit` clears the flag that suppresses embeds by default. The other classes have no such parameter.
    if type(message) is discord.Message:
        changes["suppress"] = True
    await message.edit(**changes)


def _can_reply(message: discord.Message) -> bool:
    """Discord rejects a message reference with error 160002 unless the sender has Read Message History."""
    return message.guild is None or message.channel.permissions_for(message.guild.me).read_message_history
