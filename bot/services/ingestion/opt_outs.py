"""Apply opt-outs, from live commands and from commands found in the history."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import discord

from bot.discord_api.channels import MessageChannel
from bot.discord_api.formatting import CommandFormatter
from bot.discord_api.messages import is_user_message
from bot.discord_api.send_permissions import get_missing_send_permissions
from bot.discord_api.sending import send_message
from bot.services.shared.deletion import DeletionService
from models.message import DELETED_USER_ID
from models.storage import tombstones
from models.storage.database import Database, Transaction
from models.storage.message_filter import MessageFilter
from models.storage.repositories import opt_outs

log = logging.getLogger(__name__)
# Commands stay unhandled only while writes fail. This many take about 1 MB.
_MAX_UNHANDLED_COMMANDS = 10_000


@dataclass(frozen=True)
class OptOutRequest:
    is_voice_only: bool
    is_confirmed: bool


def parse_opt_out_arguments(text: str) -> OptOutRequest | None:
    """Parse the text after `!optout`. Return None if it has any word other than `confirm` and `voice`."""
    words = set(text.lower().split())
    return OptOutRequest("voice" in words, "confirm" in words) if words <= {"confirm", "voice"} else None


class OptOutService:
    """A handled `!optout` has a tombstone, which keeps a backfill from replaying it."""

    def __init__(self, database: Database, deletion: DeletionService, formatter: CommandFormatter) -> None:
        self._database = database
        self._deletion = deletion
        self._formatter = formatter
        self._unhandled_commands: dict[int, int] = {}

    def is_opted_out(self, member_id: int) -> bool:
        """Return whether a member has an opt-out of either kind."""
        return opt_outs.get_opt_out_scope(self._database.reader, member_id) is not None

    def count_messages(self, member_id: int) -> int:
        return MessageFilter(author_id=member_id).count_messages(self._database.reader)

    def get_unhandled_commands(self) -> Mapping[int, int]:
        """Return the guild id of each live `!optout` that is not committed yet, by message id."""
        return self._unhandled_commands

    def is_opt_out_command(self, message: discord.Message) -> bool:
        return self._parse_command(message) is not None

    def track_live_message(self, message: discord.Message) -> None:
        if message.guild and self._parse_command(message) and len(self._unhandled_commands) < _MAX_UNHANDLED_COMMANDS:
            self._unhandled_commands[message.id] = message.guild.id

    async def mark_command_handled(self, command: discord.Message) -> None:
        """Keep `command` from being replayed as confirmed while its member can still cancel it."""
        async with self._database.open_transaction() as tx:
            await _add_command_tombstone(tx, command)
        self._unhandled_commands.pop(command.id, None)

    async def apply_opt_out(self, command: discord.Message, *, is_voice_only: bool = False) -> str:
        """Opt out the author of `command`, and return the confirmation."""
        async with self._database.open_transaction() as tx:
            await _add_command_tombstone(tx, command)
            await (opt_outs.add_voice_opt_out if is_voice_only else opt_outs.add_opt_out)(tx, command.author.id)
        self._unhandled_commands.pop(command.id, None)
        await self._deletion.complete_pending_deletions()
        opt_in_command = self._formatter.format_command("optin")
        if is_voice_only:
            return f"I will not imitate, quiz, link or mention you. {opt_in_command} undoes that."
        return f"You are opted out: your messages are erased, and I learn no more. {opt_in_command} opts in again."

    async def remove_opt_out(self, member_id: int, command_id: int) -> None:
        """Allow learning of the member's messages after the message `command_id`."""
        async with self._database.open_transaction() as tx:
            await opt_outs.remove_opt_out(tx, member_id, command_id)

    async def replay_missed_opt_out(self, message: discord.Message) -> None:
        """If `message` is an `!optout` that the bot never handled, apply it as if it were confirmed, and say so."""
        request, reader = self._parse_command(message), self._database.reader
        if request is None or message.id in self._unhandled_commands or tombstones.has_tombstone(reader, message.id):
            return
        if opt_outs.has_opted_out_since(reader, message.author.id, message.id):
            return
        confirmation = await self.apply_opt_out(message, is_voice_only=request.is_voice_only)
        log.info("Applied an opt-out that was sent while the bot was offline.")
        command_name = self._formatter.format_command("optout")
        await _send_confirmation(message, f"I was offline when you sent {command_name}. {confirmation}")

    def _parse_command(self, message: discord.Message) -> OptOutRequest | None:
        prefix = self._formatter.prefix
        if not message.content.startswith(prefix) or not is_user_message(message):
            return None
        text = message.content.removeprefix(prefix).lower()
        if not text.startswith("optout") or text.split()[0] != "optout" or message.author.id == DELETED_USER_ID:
            return None
        return parse_opt_out_arguments(text.removeprefix("optout"))


async def _add_command_tombstone(tx: Transaction, command: discord.Message) -> None:
    if command.guild:
        await tombstones.add_tombstones_for_ids(tx, command.guild.id, [command.id])


async def _send_confirmation(command: discord.Message, text: str) -> None:
    """Reply to `command`, or else send a DM. An archived thread is not a `MessageChannel`, and stays archived."""
    if isinstance(command.channel, MessageChannel) and not get_missing_send_permissions(command.channel):
        with suppress(discord.HTTPException):
            await send_message(command.channel, text, reply_to=command)
            return
    with suppress(discord.HTTPException):
        await send_message(command.author, text)
