"""The options of `!train` that apply to an attached file: `format:`, `chat:`, `author:` and `column:`."""

import re

from models.errors import UserError
from models.readers.options import ReadOptions
lazy from models.readers.registry import get_format

# Unlike other options, `chat:` and `author:` can be repeated.
_OPTION_PATTERN = re.compile(r"""(?<!\S)(format|chat|author|column): ?(?:["“]([^"“”]*)["”]|(\S*))""", re.IGNORECASE)
_MENTION_PATTERN = re.compile(r"<@!?([0-9]{1,19})>")
# Separates several names in one slash option. Names often contain commas.
_NAME_SEPARATOR = ";"


def extract_read_options(
    text: str, *, format_name: str = "", chat: str = "", author: str = "", column: str = ""
) -> tuple[ReadOptions, str]:
    """Return the read options, and `text` without them. The keyword arguments are the values of the slash options."""
    values = {"format": [format_name], "column": [column]}
    values.update(chat=chat.split(_NAME_SEPARATOR), author=author.split(_NAME_SEPARATOR))
    for name, quoted_value, bare_value in _OPTION_PATTERN.findall(text):
        if not (quoted_value or bare_value).strip():
            raise UserError(f'`{name.lower()}:` needs a value, as in `{name.lower()}:"two words"`.')
        values[name.lower()].append(quoted_value or bare_value)
    formats, chats, authors, columns = (
        tuple(dict.fromkeys(filter(None, map(str.strip, values[name]))))
        for name in ("format", "chat", "author", "column")
    )
    if len(formats) > 1 or len(columns) > 1:
        raise UserError("`format:` and `column:` take one value each.")
    options = ReadOptions(
        format_name=get_format(formats[0]).name if formats else None,
        chat_names=chats,
        author_names=tuple(_MENTION_PATTERN.sub(r"\1", name) for name in authors),
        text_column=columns[0] if columns else None,
    )
    return options, _OPTION_PATTERN.sub(" ", text)
