"""The arguments of `!train`."""

import re
from dataclasses import dataclass

import discord

from bot.commands.arguments import Arguments, UsageError, parse_arguments
from models.errors import UserError
from models.message import FIRST_SNOWFLAKE, is_valid_id
from models.operations.importing.style_names import normalize_style_name

_EXCEPT_PATTERN = re.compile(r"(?<!\S)except:?(?=[\s<]|$)", re.IGNORECASE)
_OPTION_NAMES = ("limit", "as", "category")


@dataclass(frozen=True)
class ChannelSelection:
    """`channel_ids` can include categories and threads."""

    channel_ids: tuple[int, ...] = ()
    category_names: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.channel_ids or self.category_names)


@dataclass(frozen=True)
class TrainRequest:
    """`action` is "start", "status" or "stop". Without `is_all` and `included`, it is about the command's channel."""

    action: str = "start"
    is_all: bool = False
    included: ChannelSelection = ChannelSelection()
    excluded: ChannelSelection = ChannelSelection()
    message_limit: int | None = None
    style: str | None = None
    is_confirmed: bool = False


def parse_train_arguments(
    text: str,
    *,
    channel: discord.abc.Snowflake | None = None,
    excluded: str = "",
    limit: int | None = None,
    style: str = "",
    confirm: bool = False,
) -> TrainRequest:
    """Parse `[ACTION] [all | CHANNELS] [LIMIT] [except CHANNELS] [confirm]`. The keywords are the slash options."""
    included_text, *excluded_texts = _EXCEPT_PATTERN.split(text)
    head = parse_arguments(included_text, _OPTION_NAMES, channel=channel)
    tail = parse_arguments(", ".join(filter(None, [*excluded_texts, excluded])), _OPTION_NAMES)
    action, head = head.extract_keyword("start", "status", "stop")
    all_keyword, head = head.extract_keyword("all")
    head_confirmation, head = head.extract_keyword("confirm")
    tail_confirmation, tail = tail.extract_keyword("confirm")
    options = {**tail.options, **head.options}
    limits = [word for word in (*head.words, *tail.words) if re.fullmatch("-?[0-9][0-9,]{0,11}", word)]
    if limit_texts := [*limits, *filter(None, [options.get("limit")])]:
        limit = _parse_limit(limit_texts)
    style = options.get("as", style)
    request = TrainRequest(
        action or "start",
        bool(all_keyword),
        _parse_selection(head, limits),
        _parse_selection(tail, limits),
        limit,
        normalize_style_name(style) if style else None,
        confirm or bool(head_confirmation or tail_confirmation),
    )
    if head.member_ids or tail.member_ids or (excluded_texts and not request.excluded):
        raise UsageError
    _validate_request(request)
    return request


def _parse_limit(texts: list[str]) -> int:
    digits = texts[0].replace(",", "")
    if len(texts) > 1 or not re.fullmatch("[0-9]{1,12}", digits) or not int(digits):
        raise UserError("The limit is one whole number from 1 up, as in `limit:5000`.")
    return int(digits)


def _parse_selection(arguments: Arguments, limit_words: list[str]) -> ChannelSelection:
    """Treat a bare id as a mention, which Discord does not offer for categories, and other words as category names."""
    words = [word for word in arguments.words if word not in limit_words]
    id_words = [word for word in words if is_valid_id(digits := word.rstrip(",")) and int(digits) >= FIRST_SNOWFLAKE]
    names = " ".join(word for word in words if word not in id_words).split(",")
    names = [name.strip() for name in (*names, arguments.options.get("category", ""))]
    return ChannelSelection(
        (*arguments.channel_ids, *(int(word.rstrip(",")) for word in id_words)),
        tuple(name for name in names if name.lower() not in ("", "and")),
    )


def _validate_request(request: TrainRequest) -> None:
    if request.is_all and request.included:
        raise UserError("`all` takes no other channel or word. To leave channels out, write `all except #channel`.")
    if request.excluded and not (request.is_all or request.included):
        raise UserError("`except` needs `all` or a category before it.")
    if request.action != "start" and (request.message_limit or request.style):
        raise UserError(f"`{request.action}` takes neither a limit nor `as:`.")
    if request.action == "status" and (request.included or request.excluded):
        raise UserError("`status` takes no channel: it shows every training of this server.")
