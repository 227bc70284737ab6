"""The properties of a command that the checks and `!help` read."""

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any

from discord.ext import commands

from bot.access.levels import PermissionLevel

_EXTRAS_KEY = "metadata"


@dataclass(frozen=True)
class CommandMetadata:
    """`examples` maps sample arguments to their effect.

    A slash command that `is_private` is answered ephemerally. A command that `emits_learned_text` is subject to the
    `PostingPolicy`.
    """

    level: PermissionLevel
    examples: Mapping[str, str]
    is_private: bool = False
    emits_learned_text: bool = False
    is_help: bool = False

    @property
    def is_privacy_command(self) -> bool:
        """Whether the command works for ignored members, and where `speak` is off."""
        return self.level is PermissionLevel.USER and not self.is_help


def hybrid_command(
    name: str, metadata: CommandMetadata
) -> Callable[[Callable[..., Coroutine[Any, Any, None]]], commands.HybridCommand[Any, ..., None]]:
    """`commands.hybrid_command` with `metadata` attached, and with a signature that mypy can infer."""
    return commands.hybrid_command(name=name, extras={_EXTRAS_KEY: metadata})


def get_metadata(command: commands.Command[Any, ..., Any] | None) -> CommandMetadata:
    """Return the metadata of `command`. Raise `CheckFailure` if it has none, so that authorization fails closed."""
    metadata = command.extras.get(_EXTRAS_KEY) if command else None
    if not isinstance(metadata, CommandMetadata):
        raise commands.CheckFailure("That command has no permission level, so nobody may use it.")
    return metadata
