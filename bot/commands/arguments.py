"""The grammar of prefix commands: words, mentions and `name:value` options, in any order.

discord.py's `FlagConverter` cannot parse it, because a flag's value there extends to the next flag. In the prefix form,
a command's first keyword parameter receives the whole text; in the slash form, each parameter is an option.

Error messages repeat numbers and near-matches of option names only, so that nobody can dictate the bot's output.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Self

import discord

from models.errors import UserError
from models.message import MAX_ID

# The type of a slash command's channel option.
ChannelOption = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel | None

# `from:#channel` means the same as `#channel`.
_MENTION_PATTERN = re.compile(r"(?:(?<!\S)from[:=] ?)?<(@!?|#)([0-9]{1,19})>", re.IGNORECASE)
_QUOTED_TEXT = r"""["“„]([^"“”„]*)["”“]"""
_NUMBER_PATTERN = re.compile(r"[-+]?[0-9]{1,4}(?:(?:[-–.,]|\.\.)[0-9]{1,4})?%?")
_OPTION_LIKE_PATTERN = re.compile(rf"{_QUOTED_TEXT}|(?<!\S)-{{0,2}}([a-z_]{{2,20}})[:=]( ?)(\S+)", re.IGNORECASE)
# The options whose name, followed by a number, is rarely meant as a topic.
_MISSING_COLON_PATTERN = re.compile(
    rf"{_QUOTED_TEXT}|(?<!\S)(chaos|words|sentences|turns|rounds|quiet) ({_NUMBER_PATTERN.pattern})(?!\S)",
    re.IGNORECASE,
)
_MIN_NAME_SIMILARITY = 0.75


class UsageError(UserError):
    """The arguments do not fit the command. The error handler shows the command's examples, and not the input."""


@dataclass(frozen=True)
class Arguments:
    words: tuple[str, ...] = ()
    member_ids: tuple[int, ...] = ()
    channel_ids: tuple[int, ...] = ()
    options: Mapping[str, str] = frozendict()

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def extract_keyword(self, *keywords: str) -> tuple[str | None, Self]:
        """Return the first word that is one of `keywords`, in lower case, and the arguments without it."""
        for index, word in enumerate(self.words):
            if word.lower() in keywords:
                return word.lower(), replace(self, words=self.words[:index] + self.words[index + 1 :])
        return None, self

    def extract_confirmation(self) -> tuple[bool, Self]:
        """Return whether the last word is `confirm`, and the arguments without it."""
        if self.words and self.words[-1].lower() == "confirm":
            return True, replace(self, words=self.words[:-1])
        return False, self

    def resolve_self_reference(self, author_id: int) -> Self:
        """Return the arguments with a first word `me` replaced by a mention of `author_id`."""
        if not self.words or self.words[0].lower() not in ("me", "@me"):
            return self
        return replace(self, words=self.words[1:], member_ids=tuple(dict.fromkeys((*self.member_ids, author_id))))

    def get_integer(self, name: str, default: int | None = None, valid_range: range | None = None) -> int | None:
        """Return the option `name` as an integer. Pass the value of the slash option as `default`."""
        if name not in self.options:
            return default
        value = self.options[name]
        if re.fullmatch("-?[0-9]{1,9}", value) and (valid_range is None or int(value) in valid_range):
            return int(value)
        limits = f" from {valid_range[0]} to {valid_range[-1]}" if valid_range else ""
        raise make_option_error(name, value, f"a whole number{limits}, as in `{name}:3`")


def make_option_error(name: str, value: str, expected: str) -> UserError:
    """Return an error which says that the option `name` takes `expected`. It repeats `value` only if it is a number."""
    if _NUMBER_PATTERN.fullmatch(value):
        return UserError(f"I can't use `{name}:{value}`. `{name}:` takes {expected}.")
    return UserError(f"`{name}:` takes {expected}.")


def parse_arguments(
    text: str,
    option_names: Collection[str] = (),
    *,
    member: discord.abc.Snowflake | None = None,
    channel: discord.abc.Snowflake | None = None,
) -> Arguments:
    """Split `text` into mentions, the options of `option_names`, and the remaining words.

    An option is written `name:value`, `name=value` or `--name value`. `member` and `channel` are the values of slash
    options, and precede the mentions in `text`.
    """
    member_ids, channel_ids = [member.id] if member else [], [channel.id] if channel else []
    for sigil, digits in _MENTION_PATTERN.findall(text):
        (channel_ids if sigil == "#" else member_ids).append(min(int(digits), MAX_ID))
    # Two spaces keep an option before the mention from taking the word after it as its value.
    text = _MENTION_PATTERN.sub("  ", text)
    options: dict[str, str] = {}
    if option_names:
        options, text = _extract_options(text, option_names)
        _reject_unknown_options(text, option_names)
    return Arguments(tuple(text.split()), tuple(dict.fromkeys(member_ids)), tuple(dict.fromkeys(channel_ids)), options)


def _extract_options(text: str, option_names: Collection[str]) -> tuple[dict[str, str], str]:
    """Return the options in `text` by name, and `text` without them."""
    names = "|".join(option_names)
    pattern = re.compile(rf"(?<!\S)(?:(?:--)?({names})(?::| ?=) ?|--({names}) )(?:{_QUOTED_TEXT}|(\S*))", re.IGNORECASE)
    options: dict[str, str] = {}
    for plain_name, dashed_name, quoted_value, bare_value in pattern.findall(text):
        name, value = (plain_name or dashed_name).lower(), quoted_value or bare_value
        if not value:
            raise UserError(f"`{name}:` has no value.")
        if options.setdefault(name, value) != value:
            raise UserError(f"`{name}:` is given twice, with different values.")
    return options, pattern.sub(" ", text)


def _reject_unknown_options(text: str, option_names: Collection[str]) -> None:
    """Raise if a word outside quotes is a misspelt option, lacks its colon, or has the form `name:number`."""
    for _, name, value in _MISSING_COLON_PATTERN.findall(text):
        if name.lower() in option_names:
            raise UserError(f"An option needs a colon. Did you mean `{name.lower()}:{value}`?")
    for _, name, space, value in _OPTION_LIKE_PATTERN.findall(text):
        is_number = bool(_NUMBER_PATTERN.fullmatch(value))
        matches = get_close_matches(name.lower(), option_names, n=1, cutoff=_MIN_NAME_SIMILARITY)
        # With a space, the colon is usually punctuation, as in "star: wars" or "score: 3".
        if matches and (is_number or not space):
            raise UserError(f"There is no option `{name}:`. Did you mean `{matches[0]}:{value if is_number else ''}`?")
        if is_number and not space:
            names = ", ".join(f"`{option_name}:`" for option_name in option_names)
            raise UserError(f"The option with the value {value} does not exist. This command takes {names}.")
