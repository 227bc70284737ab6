"""The list of import formats."""

from models.errors import UserError
from models.readers.format_spec import FormatSpec
from models.readers.formats import (
    code,
    export_csv,
    export_json,
    export_txt,
    irc,
    jsonl,
    lines,
    markov_discord,
    messenger,
    prose,
    slack,
    subtitles,
    table,
    telegram,
    verse,
    whatsapp,
)

# In detection order: the first format whose `detect` returns True is used.
FORMATS: tuple[FormatSpec, ...] = (
    code.SPEC,
    export_json.SPEC,
    telegram.SPEC,
    messenger.SPEC,
    slack.SPEC,
    markov_discord.SPEC,
    jsonl.SPEC,
    export_csv.SPEC,
    subtitles.SPEC,
    table.SPEC,
    export_txt.SPEC,
    irc.SPEC,
    whatsapp.SPEC,
    prose.SPEC,
    verse.SPEC,
    lines.SPEC,
)
FORMAT_NAMES = tuple(sorted(spec.name for spec in FORMATS))


def get_format(format_name: str) -> FormatSpec:
    """Return the format named `format_name`, in any case."""
    for spec in FORMATS:
        if spec.name == format_name.lower():
            return spec
    raise UserError(f"There is no format called {format_name!r}. Choose from {', '.join(FORMAT_NAMES)}.")
