"""Send a list that only the invoking user may see."""

from collections.abc import Sequence

from bot.commands.context import CommandContext
from bot.discord_api.formatting import MAX_MESSAGE_LENGTH, format_code_block


async def send_private_list(
    ctx: CommandContext, heading: str, lines: Sequence[str], file_name: str, *, is_literal: bool = False
) -> None:
    """Send `lines` below `heading`, or as a file if they do not fit one message. `is_literal` disables Markdown."""
    listing = "\n".join(lines)
    text = f"{heading}\n{format_code_block(listing) if is_literal else listing}" if lines else heading
    if len(text) <= MAX_MESSAGE_LENGTH:
        await ctx.send_private(text)
    else:
        await ctx.send_private(heading, files={file_name: f"{listing}\n".encode()})
