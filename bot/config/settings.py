"""The settings that `!set` and the config's `[defaults]` table share."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

from bot.config.suggestions import format_suggestion
from bot.config.time_zones import parse_time_zone
from models.errors import UserError
from models.generation.request import DEFAULT_CHAOS
from models.message import is_valid_id
from models.operations.importing.style_names import normalize_style_name

_TRUE_WORDS = ("on", "true", "yes")
_FALSE_WORDS = ("off", "false", "no")
_NONE_WORDS = ("none", "off", "false", "")


@dataclass(frozen=True)
class Settings:
    """The effective settings of one channel. The field names are public, and are stored in the database."""

    chaos: int = DEFAULT_CHAOS
    reply_chance: float = 0
    cooldown: float = 2
    replies: bool = True
    member_voices: bool = True
    voice: str = "channel"
    timezone: str = "UTC"
    retention_days: int | None = None
    speak: bool = True
    required_role: int | None = None
    log_channel: int | None = None
    slur_filter: bool = True
    auto_listen: bool = False

    def apply_overrides(self, overrides: Mapping[str, str]) -> Self:
        """Return a copy with `overrides`, which maps setting names to unparsed values."""
        return replace(self, **{name: parse_setting(name, text) for name, text in overrides.items()})


def parse_voice(text: str) -> str:
    """Return `channel`, `server`, a normalized style name, or mentions of channels and members."""
    text = text.removeprefix("from:")
    if re.fullmatch(r"(<(#|@!?)[0-9]{1,19}> *)+", text):
        return text
    return text.lower() if text.lower() in ("channel", "server") else normalize_style_name(text)


def _parse_number(text: str, *, maximum: int, minimum: int = 0, unit: str = "") -> float:
    """Parse an integer. With a `unit`, also accept that suffix and a decimal fraction."""
    text = text.removesuffix(unit).strip()
    if unit and re.fullmatch(r"[0-9]{0,9}[.,][0-9]{1,9}", text) and float(text.replace(",", ".")) <= maximum:
        return float(text.replace(",", "."))
    if re.fullmatch("[0-9]{1,9}", text) and minimum <= int(text) <= maximum:
        return int(text)
    raise UserError(f"It takes a {'' if unit else 'whole '}number from {minimum} to {maximum}.")


def _parse_boolean(text: str) -> bool:
    if text.lower() not in (*_TRUE_WORDS, *_FALSE_WORDS):
        raise UserError("It takes `on` or `off`.")
    return text.lower() in _TRUE_WORDS


def _parse_retention_days(text: str) -> float | None:
    return None if text.lower() in ("off", "false", "none") else _parse_number(text, minimum=1, maximum=36_500)


def _parse_optional_id(text: str, *, mention_prefix: str, noun: str) -> int | None:
    """Parse an id, a mention that begins with `mention_prefix`, or `none`."""
    if text.lower() in _NONE_WORDS:
        return None
    digits = text.removeprefix(mention_prefix).removesuffix(">")
    if not is_valid_id(digits):
        raise UserError(f"It takes a {noun}'s mention or id, or `none`.")
    return int(digits)


class SettingDefinition(NamedTuple):
    parse: Callable[[str], Any]
    description: str


SETTINGS = frozendict(
    chaos=SettingDefinition(partial(_parse_number, maximum=10), "0 is most coherent, 10 is word salad"),
    reply_chance=SettingDefinition(
        partial(_parse_number, maximum=100, unit="%"), "percent of messages that I join in on"
    ),
    cooldown=SettingDefinition(
        partial(_parse_number, maximum=3600, unit="s"), "seconds between one member's sentences"
    ),
    replies=SettingDefinition(_parse_boolean, "whether I answer mentions and replies"),
    member_voices=SettingDefinition(_parse_boolean, "whether members may be imitated"),
    voice=SettingDefinition(parse_voice, "what a bare mimic uses: channel, server, #channel, @member or a style"),
    timezone=SettingDefinition(parse_time_zone, "the zone of new schedules"),
    retention_days=SettingDefinition(_parse_retention_days, "messages older than this are erased"),
    speak=SettingDefinition(_parse_boolean, "off: I learn, and answer only privacy, moderator and admin commands"),
    required_role=SettingDefinition(
        partial(_parse_optional_id, mention_prefix="<@&", noun="role"), "only members with this role make me speak"
    ),
    log_channel=SettingDefinition(
        partial(_parse_optional_id, mention_prefix="<#", noun="channel"), "where I log admin and moderator actions"
    ),
    slur_filter=SettingDefinition(_parse_boolean, "whether the built-in list of slurs is blocked"),
    auto_listen=SettingDefinition(_parse_boolean, "whether I listen in new channels that everyone can read"),
)
# The settings that have one value for a whole guild.
GUILD_SETTING_NAMES = frozenset({"log_channel", "auto_listen"})


def validate_setting_name(name: str) -> str:
    if name not in SETTINGS:
        raise UserError(f"There is no such setting. {format_suggestion(name, SETTINGS)}")
    return name


def parse_setting(name: str, text: str) -> Any:
    definition = SETTINGS[validate_setting_name(name)]
    try:
        return definition.parse(text.strip())
    except UserError as error:
        raise UserError(f"`{name}` cannot have that value. {error}") from None


def format_setting(value: object) -> str:
    """Return a text that `parse_setting` parses to `value`."""
    if value is None or isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.9f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
