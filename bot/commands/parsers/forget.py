"""The arguments of `!forget`."""

import re
from dataclasses import dataclass, replace

import discord

from bot.commands.arguments import Arguments, UsageError, parse_arguments
from bot.commands.parsers.message_links import MessageLink, parse_message_link
from bot.config.durations import parse_duration
from models.errors import UserError
from models.message import is_valid_id

_PHRASE_PATTERN = re.compile(r"""\s*["“„'‘](.+)["”“'’](\s+confirm)?\s*""", re.DOTALL | re.IGNORECASE)
_OPTION_NAMES = ("since", "file", "from")


@dataclass(frozen=True)
class ForgetRequest:
    """At most one of the optional fields is set. If none is, the request covers the whole guild."""

    is_confirmed: bool = False
    phrase: str | None = None
    member_id: int | None = None
    message_link: MessageLink | None = None
    period_seconds: int | None = None
    file_name: str | None = None
    style: str | None = None
    channel_id: int | None = None


def parse_forget_arguments(
    text: str, *, member: discord.abc.Snowflake | None = None, channel: discord.abc.Snowflake | None = None
) -> ForgetRequest:
    if (match := _PHRASE_PATTERN.fullmatch(text)) and not (member or channel):
        return ForgetRequest(bool(match[2]), phrase=match[1])
    arguments = parse_arguments(text, _OPTION_NAMES, member=member, channel=channel)
    is_confirmed, arguments = arguments.extract_confirmation()
    return replace(_parse_selector(arguments), is_confirmed=is_confirmed)


def parse_forget_options(
    *,
    what: str = "",
    member: discord.abc.Snowflake | None = None,
    channel: discord.abc.Snowflake | None = None,
    phrase: str = "",
    link: str = "",
    since: str = "",
    file_name: str = "",
    style: str = "",
    is_confirmed: bool = False,
) -> ForgetRequest:
    """Parse the options of the slash form, of which exactly one selects the messages."""
    requests = []
    if member or channel:
        requests.append(parse_forget_arguments(what, member=member, channel=channel))
    elif what:
        requests.append(_parse_free_text(what))
    if phrase:
        requests.append(ForgetRequest(phrase=phrase))
    if link:
        if (message_link := parse_message_link(link)) is None:
            raise UserError("`link` takes what Discord's Copy Message Link gives for a message of this server.")
        requests.append(ForgetRequest(message_link=message_link))
    if since:
        requests.append(ForgetRequest(period_seconds=parse_duration(since)))
    if file_name:
        requests.append(ForgetRequest(file_name=file_name))
    if style:
        requests.append(ForgetRequest(style=style.casefold()))
    if len(requests) != 1:
        raise UserError("Fill in exactly one option that says what to erase.")
    return replace(requests[0], is_confirmed=is_confirmed or requests[0].is_confirmed)


def _parse_free_text(text: str) -> ForgetRequest:
    """Parse the option `what`, in which a phrase needs no quotes."""
    try:
        return parse_forget_arguments(text)
    except UsageError:
        if re.search(rf"<[@#]|https://|(?<!\S)({'|'.join(_OPTION_NAMES)}):", text, re.IGNORECASE):
            raise
        return ForgetRequest(phrase=text)


def _parse_selector(arguments: Arguments) -> ForgetRequest:
    match arguments:
        # The words after `file:` are the rest of a name with spaces.
        case Arguments(words, (), (), {"file": name, **other_options}) if not other_options:
            return ForgetRequest(file_name=" ".join([name, *words]))
        case Arguments((), (), (), {"since": duration, **other_options}) if not other_options:
            return ForgetRequest(period_seconds=parse_duration(duration))
        case Arguments((), (), (), {"from": style, **other_options}) if not other_options:
            return ForgetRequest(style=style.casefold())
        case Arguments((), (member_id,), (), options) if not options and member_id:
            return ForgetRequest(member_id=member_id)
        case Arguments((), (), (channel_id,), options) if not options and channel_id:
            return ForgetRequest(channel_id=channel_id)
        case Arguments((word,), (), (), options) if not options:
            return _parse_word(word)
    raise UsageError


def _parse_word(word: str) -> ForgetRequest:
    if is_valid_id(word):
        return ForgetRequest(member_id=int(word))
    if link := parse_message_link(word):
        return ForgetRequest(message_link=link)
    if word.lower() == "all":
        return ForgetRequest()
    raise UsageError
