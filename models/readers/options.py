"""The read options that `mimic import`, `mimic say FILE`, `mimic demo FILE` and `!train` share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

type OptionName = Literal["format", "chat", "author", "column"]

_TERMINAL_FLAGS = frozendict(format="--as", chat="--chat", author="--author", column="--text-column")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read input files, and which of their chats and authors to select."""

    format_name: str | None = None
    encoding: str | None = None
    chat_names: tuple[str, ...] = ()
    author_names: tuple[str, ...] = ()
    # Author name in the file -> Discord user id.
    author_map: Mapping[str, int] = frozendict()
    text_column: str | None = None
    # Replies to this user are skipped.
    bot_id: int = 0
    # Selects the option syntax and the advice in error messages.
    interface: Literal["terminal", "discord"] = "terminal"

    def format_option(self, option_name: OptionName, value: str) -> str:
        """Return an option as the user types it: `--as lines` at the terminal, `format:lines` in Discord."""
        if self.interface == "discord":
            return f'{option_name}:"{value}"' if " " in value else f"{option_name}:{value}"
        return f"{_TERMINAL_FLAGS[option_name]} " + (f'"{value}"' if " " in value else value)

    def get_encoding_advice(self) -> str:
        """Return the fix for a wrong encoding. Discord has no encoding option."""
        if self.interface == "discord":
            return "save it as UTF-8 text"
        return "save it as UTF-8 text, or name its encoding with --encoding"
