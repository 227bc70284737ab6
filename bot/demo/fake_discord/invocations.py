"""The `data` field of each kind of interaction. Input that Discord's client would not send raises ValueError."""

from collections.abc import Iterable, Mapping, Sequence

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.commands import CommandType, OptionType, is_available_in, is_subcommand
from bot.demo.fake_discord.entities import Attachment, Channel, ComponentType, Json, Message, Role, User
from bot.demo.fake_discord.permissions import get_channel_permissions
from bot.demo.fake_discord.state import ServerState

type OptionValue = str | int | float | bool | User | Channel | Role | Attachment

_VALUE_TYPES: Mapping[int, tuple[type, ...]] = frozendict(
    {
        OptionType.STRING: (str,),
        OptionType.INTEGER: (int,),
        OptionType.BOOLEAN: (bool,),
        OptionType.USER: (User,),
        OptionType.CHANNEL: (Channel,),
        OptionType.ROLE: (Role,),
        OptionType.MENTIONABLE: (User, Role),
        OptionType.NUMBER: (int, float),
        OptionType.ATTACHMENT: (Attachment,),
    }
)
_MAX_STRING_LENGTH = 6000
_MAX_NUMBER = 2**53


def build_slash_command_data(
    state: ServerState,
    channel: Channel,
    user: User,
    name: str,
    values: Mapping[str, OptionValue],
    focused_option: str | None = None,
) -> Json:
    """Build the data of a slash command, or of an autocomplete request if `focused_option` is given."""
    command, *subcommands = definitions = _find_definitions(state, name)
    _require_available(command, channel)
    declared_options = {option["name"]: option for option in definitions[-1].get("options") or ()}
    _validate_option_names(name, declared_options, values, focused_option)
    options = [
        _encode_option(declared_options[key], value, is_focused=key == focused_option) for key, value in values.items()
    ]
    for subcommand in reversed(subcommands):
        options = [{"name": subcommand["name"], "type": subcommand["type"], "options": options}]
    resolved = _build_resolved_data(state, values.values(), channel, user)
    data = {"id": command["id"], "name": command["name"], "type": CommandType.CHAT_INPUT}
    return data | {"options": options, "resolved": resolved}


def build_context_menu_data(
    state: ServerState, channel: Channel, user: User, name: str, target: User | Message
) -> Json:
    command_type = CommandType.USER if isinstance(target, User) else CommandType.MESSAGE
    command = state.context_menu_commands.get((command_type, name))
    if command is None:
        raise ValueError(f"No {command_type.name.lower()} command named {name!r} is registered.")
    _require_available(command, channel)
    if isinstance(target, Message) and not (target.channel is channel and target.is_visible_to(user)):
        raise ValueError(f"Message {target.id} is not visible to {user.name} in #{channel.name}.")
    resolved = _build_resolved_data(state, [target], channel, user)
    return {"id": command["id"], "name": name, "type": command_type, "target_id": str(target.id), "resolved": resolved}


def build_button_data(message: Message, label: str) -> Json:
    button = next((button for button in message.buttons if label in (button.label, button.custom_id)), None)
    if button is None or button.disabled or button.custom_id is None:
        raise ValueError(f"Message {message.id} has no enabled button {label!r}.")
    return {"component_type": ComponentType.BUTTON, "custom_id": button.custom_id}


def build_select_data(message: Message, selections: Sequence[str]) -> Json:
    """Build the data for the first enabled menu that offers all `selections`, each a label or a value."""
    for menu in message.select_menus:
        values_by_name = {label: value for value, label in menu.labels.items()} | {key: key for key in menu.labels}
        if not menu.disabled and values_by_name.keys() >= set(selections):
            values = list(dict.fromkeys(values_by_name[selection] for selection in selections))
            if not menu.min_values <= len(values) <= menu.max_values:
                raise ValueError(f"The menu takes {menu.min_values} to {menu.max_values} options, not {len(values)}.")
            return {"component_type": ComponentType.STRING_SELECT, "custom_id": menu.custom_id, "values": values}
    raise ValueError(f"Message {message.id} has no enabled select menu with the options {list(selections)}.")


def _find_definitions(state: ServerState, name: str) -> list[Json]:
    """Return the definitions of the command and its subcommands, for a `name` such as `train stop`."""
    definitions = []
    candidates = state.commands
    for word in name.split():
        if word not in candidates:
            raise ValueError(f"/{name} is not registered.")
        definitions.append(candidates[word])
        candidates = {
            option["name"]: option for option in candidates[word].get("options") or () if is_subcommand(option)
        }
    if candidates:
        raise ValueError(f"/{name} requires a subcommand: {', '.join(candidates)}.")
    return definitions


def _require_available(command: Json, channel: Channel) -> None:
    if not is_available_in(command, channel):
        raise ValueError(f"Command {command['name']!r} is not available in #{channel.name}.")


def _validate_option_names(
    name: str, declared_options: dict[str, Json], values: Mapping[str, OptionValue], focused_option: str | None
) -> None:
    if unknown := values.keys() - declared_options.keys():
        raise ValueError(f"/{name} has no option {min(unknown)}.")
    if focused_option is not None:
        if not declared_options[focused_option].get("autocomplete"):
            raise ValueError(f"Option {focused_option} of /{name} has no autocomplete.")
    elif missing := {key for key, option in declared_options.items() if option.get("required")} - values.keys():
        raise ValueError(f"/{name} requires the option {min(missing)}.")


def _encode_option(option: Json, value: OptionValue, *, is_focused: bool) -> Json:
    encoded = {"name": option["name"], "type": option["type"]}
    if is_focused:
        return encoded | {"value": value, "focused": True}
    if constraint := _find_violated_constraint(option, value):
        raise ValueError(f"Option {option['name']} must be {constraint}.")
    return encoded | {"value": value if isinstance(value, str | int | float) else str(value.id)}


def _find_violated_constraint(option: Json, value: OptionValue) -> str | None:
    if type(value) not in _VALUE_TYPES[option["type"]]:
        return f"of type {OptionType(option['type']).name.lower()}, not {type(value).__name__}"
    if choices := [choice["value"] for choice in option.get("choices") or ()]:
        return None if value in choices else f"one of {', '.join(map(str, choices))}"
    if isinstance(value, Channel) and value.type not in (option.get("channel_types") or [value.type]):
        return f"a channel of another type than {value.type.name.lower()}"
    if isinstance(value, str):
        minimum, maximum = option.get("min_length", 1), option.get("max_length", _MAX_STRING_LENGTH)
        return None if minimum <= len(value) <= maximum else f"{minimum} to {maximum} characters long, not {len(value)}"
    if isinstance(value, int | float):
        minimum, maximum = option.get("min_value", -_MAX_NUMBER), option.get("max_value", _MAX_NUMBER)
        return None if minimum <= value <= maximum else f"between {minimum} and {maximum}, not {value}"
    return None


def _build_resolved_data(
    state: ServerState, values: Iterable[OptionValue | Message], channel: Channel, invoking_user: User
) -> Json:
    resolved: Json = {}
    for value in values:
        if not isinstance(value, str | int | float):
            for key, payload in _serialize_entity(state, value, channel, invoking_user).items():
                resolved.setdefault(key, {})[str(value.id)] = payload
    return resolved


def _serialize_entity(
    state: ServerState, entity: User | Channel | Role | Attachment | Message, channel: Channel, invoking_user: User
) -> dict[str, Json]:
    match entity:
        case User() if channel.guild and entity in channel.guild.members:
            member = payloads.serialize_partial_member(channel.guild, entity)
            member["permissions"] = str(get_channel_permissions(channel, entity))
            return {"users": payloads.serialize_user(entity), "members": member}
        case User():
            return {"users": payloads.serialize_user(entity)}
        case Channel():
            permissions = str(get_channel_permissions(entity, invoking_user))
            return {"channels": payloads.serialize_channel(entity) | {"permissions": permissions}}
        case Role():
            return {"roles": payloads.serialize_role(entity)}
        case Attachment():
            return {"attachments": payloads.serialize_attachment(entity)}
        case Message():
            # The target of a message command has its content even without the Message Content intent.
            return {"messages": payloads.serialize_message(state, entity)}
