"""Parsing of the text after `/command` into typed option values."""

import re
from contextlib import suppress
from pathlib import Path

from bot.demo.fake_discord.commands import OptionType
from bot.demo.fake_discord.entities import Json
from bot.demo.fake_discord.invocations import OptionValue
from bot.demo.fixtures import DemoGuild
from models.errors import UserError

_BOOLEANS = frozendict({"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False})


def split_options(command: Json, text: str) -> dict[str, str]:
    """Split `text` at each `name:` of a declared option. Text before the first goes to the first option."""
    names = [option["name"] for option in command.get("options") or ()]
    if not names:
        if text:
            raise UserError(f"/{command['name']} takes no options.")
        return {}
    leading_text, *parts = re.split(rf"(?<!\S)({'|'.join(map(re.escape, names))}):", text)
    pairs = [(names[0], leading_text)] if leading_text.strip() else []
    values: dict[str, str] = {}
    for name, value in [*pairs, *zip(parts[::2], parts[1::2], strict=True)]:
        if name in values:
            raise UserError(f"Option {name} of /{command['name']} is given twice.")
        values[name] = value.strip()
    return values


def convert_option(guild: DemoGuild, option: Json, text: str) -> OptionValue:
    """Convert `text` to the type of `option`, or raise UserError."""
    value: OptionValue | None = None
    match option_type := OptionType(option["type"]):
        case _ if choices := {choice["name"].casefold(): choice["value"] for choice in option.get("choices") or ()}:
            value = choices.get(text.casefold(), text)
        case OptionType.STRING:
            value = guild.resolve_mentions(text)
        case OptionType.INTEGER | OptionType.NUMBER:
            with suppress(ValueError):
                value = int(text) if option_type is OptionType.INTEGER else float(text)
        case OptionType.BOOLEAN:
            value = _BOOLEANS.get(text.lower())
        case OptionType.USER | OptionType.MENTIONABLE:
            value = guild.members.get_entry(text.removeprefix("@"))
        case OptionType.CHANNEL:
            value = guild.channels.get_entry(text.removeprefix("#"))
        case OptionType.ROLE:
            roles = guild.guild.roles.values()
            value = next((role for role in roles if role.name.lstrip("@").lower() == text.lstrip("@").lower()), None)
        case OptionType.ATTACHMENT:
            value = guild.discord.create_attachment(*read_attachment(text))
    if value is None:
        raise UserError(f"Option {option['name']} expects a value of type {option_type.name.lower()}, not {text!r}.")
    return value


def read_attachment(path_text: str) -> tuple[str, bytes]:
    """Return the name and content of the file at `path_text`, which may be quoted."""
    try:
        path = Path(path_text.strip("\"'")).expanduser()
        return path.name, path.read_bytes()
    except (OSError, RuntimeError, ValueError) as error:
        raise UserError(f"Cannot read {path_text}: {getattr(error, 'strerror', error)}.") from None
