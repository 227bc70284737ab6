"""The arguments of `!set`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from bot.commands.arguments import Arguments, UsageError, parse_arguments
from bot.config.settings import GUILD_SETTING_NAMES, SETTINGS, format_setting, parse_setting, validate_setting_name
from bot.services.posting.voices import VoiceSelector
from models.errors import UserError

_SCOPE_KEYWORDS = ("server", "channel")
_NO_IDS: Mapping[str, int] = frozendict()


@dataclass(frozen=True)
class SetRequest:
    """`value` is the normalized text to store, or None to remove the override.

    `channel_id` is the channel to change: 0 for the whole guild, and None for the command's channel.
    """

    name: str
    value: str | None
    channel_id: int | None
    is_confirmed: bool = False


def parse_set_arguments(
    text: str, *, channel_id: int | None = None, role_ids: Mapping[str, int] = _NO_IDS
) -> SetRequest:
    """`channel_id` is the slash option `channel`. `role_ids` maps the casefolded names of roles to their ids."""
    is_confirmed, arguments = parse_arguments(text).extract_confirmation()
    if not arguments.words:
        raise UsageError
    name, words, scope = validate_setting_name(arguments.words[0].lower().replace("-", "_")), arguments.words[1:], ""
    takes_channels = name in ("voice", "log_channel")
    has_mentions = bool(arguments.member_ids or (takes_channels and arguments.channel_ids))
    # In `voice #a server` the keyword is the scope, and in `voice server #a` it is the value.
    ends_with_keyword = text.split()[-2 if is_confirmed else -1].lower() in _SCOPE_KEYWORDS
    if ends_with_keyword and words and (len(words) > 1 or has_mentions):
        scope, words = words[-1].lower(), words[:-1]
    if channel_id and not (words or arguments.member_ids or arguments.channel_ids):
        arguments, channel_id = replace(arguments, channel_ids=(channel_id,)), None
    scope_ids = {channel_id} - {None}
    # Without any other value, the channel mentions are the value, and not the scope.
    if words or not takes_channels:
        scope_ids, arguments = scope_ids | set(arguments.channel_ids), replace(arguments, channel_ids=())
    value = _parse_value(name, replace(arguments, words=words), role_ids)
    if len(scope_ids) > (0 if scope == "server" else 1):
        raise UserError("Name one place for the setting: a #channel, or `server`.")
    if name in GUILD_SETTING_NAMES and (scope_ids or scope == "channel"):
        raise UserError(f"`{name}` applies to the whole server, and cannot be set for one channel.")
    is_guild_wide = scope == "server" or name in GUILD_SETTING_NAMES
    return SetRequest(name, value, 0 if is_guild_wide else next(iter(scope_ids), None), is_confirmed)


def _parse_value(name: str, arguments: Arguments, role_ids: Mapping[str, int]) -> str | None:
    if arguments.member_ids and (name != "voice" or arguments.words):
        raise UserError(f"`{name}` takes no member here. Only `voice` can be a member, as in `set voice @member`.")
    text = arguments.text or VoiceSelector("", arguments.channel_ids, arguments.member_ids).to_setting()
    if not text:
        raise UserError(f"`{name}` needs a value, or `default`. Its meaning: {SETTINGS[name].description}.")
    if text.lower() == "default":
        return None
    try:
        return format_setting(parse_setting(name, text))
    except UserError:
        # A mention of a role notifies its members, so its name is accepted too.
        if name == "required_role" and (role_id := role_ids.get(text.removeprefix("@").casefold())):
            return str(role_id)
        raise
