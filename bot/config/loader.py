"""Reading and validating the config file. No error quotes a value, because a value could be the token."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import chardet
import msgspec

from bot.config.schema import WINDOWS_PATH_HINT, Config, get_known_keys
from bot.config.settings import SETTINGS
from bot.config.suggestions import format_suggestion
from models.errors import UserError

_MAX_CONFIG_BYTES = 2_000_000
_MAX_KEY_LENGTH = 24
_ARRAY_TABLES = ("channels", "autoposts")
_SYNTAX_HINT = (
    f"Text needs straight quotes, {WINDOWS_PATH_HINT}, and pasted text can contain backticks or non-breaking spaces."
)


def load_config(path: Path) -> Config:
    try:
        return parse_config(tomllib.loads(read_config_text(path)))
    except OSError as error:
        raise UserError(f"Cannot read the config {path}: {error.strerror}. `mimic init` writes one.") from None
    except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.\n{_SYNTAX_HINT}") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def parse_config(document: Mapping[str, Any]) -> Config:
    """Validate the tables of a parsed TOML document."""
    try:
        config = msgspec.convert(document, Config, strict=False, dec_hook=lambda kind, value: kind.parse_value(value))
    except msgspec.ValidationError as error:
        raise UserError(_format_validation_error(error)) from None
    for name in config.defaults.keys() - SETTINGS.keys():
        raise UserError(_format_unknown_key(name, "defaults"))
    config.get_schedules()
    return config


def read_config_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_CONFIG_BYTES + 1)
    if len(data) > _MAX_CONFIG_BYTES:
        raise UserError("It is over 2 MB, too large for a config. Check that this is the right file.")
    return data.decode(chardet.detect(data, prefer_superset=True, max_bytes=_MAX_CONFIG_BYTES)["encoding"] or "utf-8")


def _format_validation_error(error: msgspec.ValidationError) -> str:
    """Reword a message such as "Expected `str`, got `int` - at `$.autoposts[0].every`" in the terms of TOML."""
    message, _, path = str(error).partition(" - at `$.")
    location = re.sub(r"\[(\d+)\]", lambda match: f" number {int(match[1]) + 1}", path.rstrip("`")).replace(".", " ")
    table = location.partition(" ")[0]
    if match := re.fullmatch("Object contains unknown field `(.*)`", message, re.DOTALL):
        return _format_unknown_key(match[1], location)
    if match := re.fullmatch("Object missing required field (`.*`)", message):
        return f"`{location}` needs the key {match[1]}."
    if table in _ARRAY_TABLES and message.startswith(("Expected `array`", "Expected `object`")):
        return f"write each of the {table} under a line `[[{table}]]` of its own, as config.example.toml shows."
    message = message.replace(" | null", "").replace("`object`", "a table").replace("`str`", "text in quotes")
    return f"`{location}`: {message.rstrip('.')}."


def _format_unknown_key(key: str, location: str) -> str:
    known_keys = get_known_keys()
    table = location.partition(" ")[0]
    hint = format_suggestion(key, known_keys[table])
    for other_table, keys in known_keys.items():
        if other_table and key in keys:
            hint = f"It belongs under {f'[[{other_table}]]' if other_table in _ARRAY_TABLES else f'[{other_table}]'}."
    return f"unknown key `{f'{location} {key[:_MAX_KEY_LENGTH]}'.strip()}`. {hint}"
