"""`!privacy`, `!optout`, `!optin` and `!mydata`."""

from functools import partial

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.arguments import UsageError
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.views import confirm_deletion
from bot.config.durations import format_duration
from bot.services.ingestion.member_export import MemberExportService
from bot.services.ingestion.opt_outs import OptOutService, parse_opt_out_arguments
from models.errors import UserError
from models.text.plurals import format_count

_PRIVACY = CommandMetadata(PermissionLevel.USER, {"": "what is stored, how to remove it, and whom to ask"})
_OPTOUT = CommandMetadata(
    PermissionLevel.USER,
    {
        "": "erase your messages on every server and never learn them again; asks first",
        "confirm": "the same, without asking",
        "voice": "keep your messages, but never imitate, quiz, link or mention you",
    },
    is_private=True,
)
_OPTIN = CommandMetadata(PermissionLevel.USER, {"": "undo an opt-out, from now on"}, is_private=True)
_MYDATA = CommandMetadata(PermissionLevel.USER, {"": "your stored messages as a file, privately"}, is_private=True)


class PrivacyCog(commands.Cog):
    """`contact` is the operator's contact. If it is empty, `!privacy` names the application's owner.

    `backup_retention_seconds` is None without scheduled backups.
    """

    def __init__(
        self,
        opt_outs: OptOutService,
        member_export: MemberExportService,
        contact: str,
        backup_retention_seconds: int | None,
    ) -> None:
        self._opt_outs = opt_outs
        self._member_export = member_export
        self._contact = contact
        self._backup_retention_seconds = backup_retention_seconds

    @hybrid_command("privacy", _PRIVACY)
    async def show_privacy_summary(self, ctx: CommandContext) -> None:
        """Say what I store, and how to remove it."""
        retention = self._backup_retention_seconds
        backups = f"Backups, for up to {format_duration(retention)}" if retention else "Any backups by my operator"
        await ctx.send_ephemeral(
            "**What I store.** For each message in a channel that I learn from: its words in order, from which the "
            "text can be reconstructed, with its id, author's id, channel, time and the message that it replies to. "
            "Links, e-mail addresses, spoilers and code blocks are dropped first, and I skip a message in which I "
            "recognize a password, phone number or similar secret. I also store files that admins give me, quiz "
            "scores, and who opted out or is ignored. I never learn DMs or private threads.\n"
            "**Removing it.** Edit or delete a message and I forget the old text: at once, or, if I was offline, when "
            "my background check reaches it. A copy from a file without message ids can stay. "
            f"{ctx.format_command('optout')} erases every message that is stored under your id, and keeps me from "
            "learning more; "
            f"{ctx.format_command('optout voice')} only keeps me from imitating, quizzing, linking or mentioning you. "
            f"{ctx.format_command('mydata')} sends you what I hold.\n"
            f"**What remains.** {backups}; the sentences that I have already posted; and ids, without text, that keep "
            "erased messages from returning.\n"
            f"**Contact:** {self._contact or _format_owner(ctx.bot.application)}"
        )

    @hybrid_command("optout", _OPTOUT)
    @app_commands.describe(how="confirm: do not ask first. voice: keep my messages, but do not imitate me")
    @app_commands.choices(how=[app_commands.Choice(name=value, value=value) for value in ("confirm", "voice")])
    async def opt_out(self, ctx: CommandContext, *, how: str = "") -> None:
        """Erase your messages, and never learn from you again."""
        request = parse_opt_out_arguments(how)
        if request is None:
            raise UsageError
        apply_opt_out = partial(self._opt_outs.apply_opt_out, ctx.message, is_voice_only=request.is_voice_only)
        if request.is_voice_only:
            await ctx.send_reply(await apply_opt_out())
            return
        if not request.is_confirmed:
            await self._opt_outs.mark_command_handled(ctx.message)
        # The question omits the count, which would reveal activity in hidden channels and on other servers.
        question = "Shall I erase all your messages, on every server, and never learn from you again?"
        message_count = self._opt_outs.count_messages(ctx.author.id)
        try:
            await confirm_deletion(
                ctx, question, apply_opt_out, message_count=message_count, is_confirmed=request.is_confirmed
            )
        except discord.Forbidden:
            # The bot cannot ask in this channel, so the command counts as confirmed, like one sent during downtime.
            await ctx.send_private(await apply_opt_out())

    @hybrid_command("optin", _OPTIN)
    async def opt_in(self, ctx: CommandContext) -> None:
        """Let me learn from you again."""
        if not self._opt_outs.is_opted_out(ctx.author.id):
            raise UserError(
                f"You have not opted out, so there is nothing to undo. See {ctx.format_command('privacy')}."
            )
        await self._opt_outs.remove_opt_out(ctx.author.id, ctx.message.id)
        await ctx.send_reply("You are opted in from now on. What was erased stays erased.")

    @hybrid_command("mydata", _MYDATA)
    async def send_member_data(self, ctx: CommandContext) -> None:
        """Send you your own stored messages."""
        export = await ctx.run_with_notice(
            self._member_export.export_messages(ctx.author.id), "I am gathering your messages…", is_private=True
        )
        if not export.message_count:
            await ctx.send_private("I store no messages of yours.")
        for name, data in export.files.items():
            text = f"I store {format_count(export.message_count, 'message')} of yours, one a line."
            await ctx.send_private(text, files={name: data})
        if ctx.guild and not ctx.interaction:
            await ctx.send_reply("I sent you a DM.")


def _format_owner(application: discord.AppInfo | None) -> str:
    if application is None:
        return "the owner of this application"
    owner = (application.team and application.team.owner) or application.owner
    return f"{owner.name} (<@{owner.id}>)"
