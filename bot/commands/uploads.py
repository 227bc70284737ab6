"""The Discord side of an upload: its confirmation, and the completion of `format:`."""

from dataclasses import replace

import discord

from bot.commands.autocomplete import Choices, filter_choices
from bot.commands.context import CommandContext
from bot.commands.views import ConfirmationView
from bot.services.ingestion.uploads import Upload, UploadService
lazy from models.readers.registry import FORMAT_NAMES


def submit_upload(ctx: CommandContext, uploads: UploadService, upload: Upload) -> None:
    """Start `upload`. If it holds chat that names no channel, the invoking admin is asked first."""

    async def submit_confirmed_upload() -> str:
        uploads.submit_upload(replace(upload, is_confirmed=True), request_confirmation)
        return "Confirmed. The next message shows how far I am."

    async def request_confirmation(question: str) -> None:
        await ConfirmationView(ctx, submit_confirmed_upload, "Learn", "Starting…").send_view(question)

    uploads.submit_upload(upload, request_confirmation)


async def complete_format_name(interaction: discord.Interaction, query: str) -> Choices:
    return filter_choices(FORMAT_NAMES, query)
