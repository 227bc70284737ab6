"""Application command definitions: their validation at registration, and their visibility to members."""

from enum import IntEnum

import regex

from bot.demo.fake_discord.entities import Channel, Json, User
from bot.demo.fake_discord.errors import make_form_error, validate_length, validate_unique
from bot.demo.fake_discord.permissions import ALL_PERMISSIONS, Permission, get_channel_permissions


class CommandType(IntEnum):
    CHAT_INPUT = 1
    USER = 2
    MESSAGE = 3


class OptionType(IntEnum):
    SUBCOMMAND = 1
    SUBCOMMAND_GROUP = 2
    STRING = 3
    INTEGER = 4
    BOOLEAN = 5
    USER = 6
    CHANNEL = 7
    ROLE = 8
    MENTIONABLE = 9
    NUMBER = 10
    ATTACHMENT = 11


class InteractionContext(IntEnum):
    GUILD = 0
    BOT_DM = 1


GUILD_INSTALL = 0
_NAME_PATTERN = regex.compile(r"[-_'\p{L}\p{N}\p{sc=Deva}\p{sc=Thai}]{1,32}")
_MAX_COMMAND_CHARACTERS = 8000
_MAX_COMMAND_COUNTS = frozendict({CommandType.CHAT_INPUT: 100, CommandType.USER: 15, CommandType.MESSAGE: 15})
_CHOICE_OPTION_TYPES = (OptionType.STRING, OptionType.INTEGER, OptionType.NUMBER)


def get_command_type(command: Json) -> int:
    return int(command.get("type", CommandType.CHAT_INPUT))


def is_subcommand(option: Json) -> bool:
    return option["type"] in (OptionType.SUBCOMMAND, OptionType.SUBCOMMAND_GROUP)


def get_interaction_context(channel: Channel) -> InteractionContext:
    return InteractionContext.GUILD if channel.guild else InteractionContext.BOT_DM


def is_available_in(command: Json, channel: Channel) -> bool:
    """Apply `contexts` (or the deprecated `dm_permission`) and `integration_types`. The app is guild-installed."""
    contexts = command.get("contexts")
    if contexts is None:
        contexts = [InteractionContext.GUILD] if command.get("dm_permission") is False else list(InteractionContext)
    integration_types = command.get("integration_types") or [GUILD_INSTALL]
    return get_interaction_context(channel) in contexts and GUILD_INSTALL in integration_types


def is_visible_to(command: Json, channel: Channel, user: User) -> bool:
    """Return whether the client lists `command` for `user`. `default_member_permissions` of 0 means administrators."""
    if not is_available_in(command, channel):
        return False
    if channel.guild is None:
        return True
    required = Permission.USE_APPLICATION_COMMANDS.value
    if (default_permissions := command.get("default_member_permissions")) is not None:
        required |= int(default_permissions) or ALL_PERMISSIONS
    return get_channel_permissions(channel, user) & required == required


def validate_commands(commands: list[Json]) -> None:
    for command_type, max_count in _MAX_COMMAND_COUNTS.items():
        names = [command.get("name") for command in commands if get_command_type(command) == command_type]
        validate_length("commands", names, 0, max_count)
        validate_unique("commands.name", names)
    for index, command in enumerate(commands):
        if get_command_type(command) != CommandType.CHAT_INPUT:
            validate_length(f"{index}.name", command.get("name", ""), 1, 32)
            if command.get("description") or command.get("options"):
                raise make_form_error(str(index), "Context menu commands cannot have a description or options")
            continue
        _validate_definition(str(index), command)
        if _count_characters(command) > _MAX_COMMAND_CHARACTERS:
            raise make_form_error(str(index), f"Command exceeds maximum size ({_MAX_COMMAND_CHARACTERS})")


def validate_choices(path: str, choices: list[Json]) -> None:
    validate_length(path, choices, 0, 25)
    for index, choice in enumerate(choices):
        validate_length(f"{path}.{index}.name", choice["name"], 1, 100)
        validate_length(f"{path}.{index}.value", str(choice["value"]), 0, 100)


def _validate_definition(path: str, definition: Json) -> None:
    """Validate a slash command, subcommand or option, recursively."""
    name = definition.get("name", "")
    if not _NAME_PATTERN.fullmatch(name) or name != name.lower():
        raise make_form_error(f"{path}.name", "Command name is invalid")
    validate_length(f"{path}.description", definition.get("description", ""), 1, 100)
    choices, has_autocomplete = definition.get("choices") or [], definition.get("autocomplete")
    validate_choices(f"{path}.choices", choices)
    if choices and has_autocomplete:
        raise make_form_error(f"{path}.autocomplete", "Autocomplete cannot be set together with choices")
    if (choices or has_autocomplete) and definition.get("type") not in _CHOICE_OPTION_TYPES:
        raise make_form_error(f"{path}.type", "Choices and autocomplete need a string, integer or number option")
    _validate_options(f"{path}.options", definition.get("options") or [])


def _validate_options(path: str, options: list[Json]) -> None:
    validate_length(path, options, 0, 25)
    validate_unique(f"{path}.name", [option.get("name") for option in options])
    if len({is_subcommand(option) for option in options}) > 1:
        raise make_form_error(path, "Sub-command option types are mutually exclusive to all other types")
    for index, option in enumerate(options):
        if index and option.get("required") and not options[index - 1].get("required"):
            raise make_form_error(f"{path}.{index}", "Required options must be placed before non-required options")
        _validate_definition(f"{path}.{index}", option)


def _count_characters(definition: Json) -> int:
    children = [*(definition.get("options") or ()), *(definition.get("choices") or ())]
    own_count = sum(len(str(definition.get(key, ""))) for key in ("name", "description", "value"))
    return own_count + sum(map(_count_characters, children))
