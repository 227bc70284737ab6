"""Read the files of phrases that are attached to `!block` and `!unblock`."""

import io
from pathlib import PurePosixPath

import discord

from models.errors import UserError
lazy from models.readers.decoding import decode_stream
lazy from models.readers.document import Document
lazy from models.readers.options import ReadOptions

MAX_FILE_BYTES = 256 * 1024
_SUFFIXES = ("", ".txt", ".text", ".csv", ".list", ".lst", ".md")


async def read_phrase_file(attachment: discord.Attachment) -> str:
    if PurePosixPath(attachment.filename).suffix.lower() not in _SUFFIXES:
        raise UserError("I can't read that kind of file. Attach a `.txt` or `.csv` file with one phrase a line.")
    if attachment.size > MAX_FILE_BYTES:
        raise UserError(f"A file of phrases can have up to {MAX_FILE_BYTES // 1024} KiB.")
    return decode_phrase_file(await attachment.read())


def decode_phrase_file(data: bytes) -> str:
    """Decode `data` as the importer does. Raise `UserError` if any character would be lost."""
    document = Document("", ReadOptions(interface="discord"))
    text = "".join(decode_stream(io.BytesIO(data), document))
    if document.problems or document.misdetected_encoding:
        raise UserError("Some bytes of that file are not valid text. Save it as UTF-8, and attach it again.")
    return text
