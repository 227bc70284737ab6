"""The arguments of `!autopost`."""

import re
from dataclasses import dataclass, replace

import discord

from bot.commands.arguments import Arguments, UsageError, parse_arguments
from bot.commands.parsers.mimic import MIMIC_OPTION_NAMES, parse_generation_request
from bot.commands.parsers.voice import parse_voice_selector
from bot.config.recurrence import CRON_FIELD_COUNT, TIME_PATTERN, build_cron
from bot.config.schedule import PostContent, ScheduleSpec
from bot.config.time_zones import find_time_zone, suggest_time_zones
from models.errors import UserError
from models.generation.request import DEFAULT_CHAOS
from models.message import MAX_ID

_DESTINATION_PATTERN = re.compile(r"(?<!\S)in: ?<#([0-9]{1,19})>", re.IGNORECASE)
_OPTION_NAMES = (*MIMIC_OPTION_NAMES, "timezone", "quiet", "topic", "in")
_DURATION = r"[0-9.]+(?: ?(?:w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?))"
# Each pattern matches the timing at the start of the words that follow its keyword.
_TIMING_PATTERNS = frozendict(
    every=rf"(?:[0-9.]+ ?[-–] ?)?{_DURATION}(?: ?[-–]? ?{_DURATION})*|\S+",
    cron=rf"@\S+|\S+(?: \S+){{0,{CRON_FIELD_COUNT - 1}}}",
    daily=rf"(?:at )?(?P<time>{TIME_PATTERN}|\S+)",
    weekly=rf"(?:on )?(?P<weekdays>(?:\S+, )*\S+)(?: (?:at )?(?P<time>{TIME_PATTERN}|\S+))?",
)
_STRAY_TIME_PATTERN = re.compile(r"\b(?:[0-9]{1,2}(?::[0-9]{2}| ?[ap]m)|at [0-9]{1,2})\b", re.IGNORECASE)
_MAX_TEXT_LENGTH = 500


@dataclass(frozen=True)
class ListSchedules:
    """List the guild's schedules."""


@dataclass(frozen=True)
class EndSchedules:
    """End the schedule `schedule_id`, or else all those of `channel_id`; by default, of the command's channel."""

    schedule_id: int | None
    channel_id: int | None


@dataclass(frozen=True)
class AddSchedule:
    spec: ScheduleSpec
    channel_id: int | None


@dataclass(frozen=True)
class AutopostOptions:
    """The values of the slash options other than `schedule`."""

    destination: discord.abc.Snowflake | None = None
    member: discord.abc.Snowflake | None = None
    channel: discord.abc.Snowflake | None = None
    source: str = ""
    timezone: str = ""
    quiet: str = ""
    always: bool = False
    quiz: bool = False
    topic: str = ""
    chaos: int | None = None
    words: str = ""
    sentences: int | None = None
    start: str = ""


def parse_autopost_arguments(
    text: str, options: AutopostOptions, default_time_zone: str, author_id: int
) -> ListSchedules | EndSchedules | AddSchedule:
    if len(text) + len(options.topic) + len(options.start) > _MAX_TEXT_LENGTH:
        raise UserError(f"A schedule has at most {_MAX_TEXT_LENGTH} characters.")
    destination_ids = {min(int(digits), MAX_ID) for digits in _DESTINATION_PATTERN.findall(text)}
    destination_ids |= {options.destination.id} if options.destination else set()
    text = _DESTINATION_PATTERN.sub(" ", text)
    arguments = parse_arguments(text, _OPTION_NAMES, member=options.member, channel=options.channel)
    if len(destination_ids) > 1 or "in" in arguments.options:
        raise UserError("`in:` takes one channel, as in `in:#general`.")
    channel_id = next(iter(destination_ids), None)
    action, arguments = arguments.extract_keyword(*_TIMING_PATTERNS, "list", "off")
    if action in _TIMING_PATTERNS:
        return AddSchedule(_parse_spec(action, arguments, options, default_time_zone, author_id), channel_id)
    if replace(arguments, words=()) != Arguments() or replace(options, destination=None) != AutopostOptions():
        raise UsageError
    if action == "off" and (match := re.fullmatch("(?:#?([0-9]{1,9}))?", arguments.text)):
        return EndSchedules(int(match[1]) if match[1] else None, channel_id)
    if arguments.words or channel_id:
        raise UsageError
    return ListSchedules()


def _parse_spec(
    keyword: str, arguments: Arguments, options: AutopostOptions, default_time_zone: str, author_id: int
) -> ScheduleSpec:
    always_keyword, arguments = arguments.extract_keyword("always")
    quiz_keyword, arguments = arguments.extract_keyword("quiz")
    # Users escape or quote the asterisks of cron, which Discord would render as emphasis.
    text = " ".join(arguments.text.replace("\\*", "*").replace("`", " ").replace('"', " ").split())
    if not (match := re.match(rf"(?:{_TIMING_PATTERNS[keyword]})(?!\S)", text, re.IGNORECASE)):
        raise UsageError
    time_zone, topic_words = _extract_time_zone(text[match.end() :].split())
    if _STRAY_TIME_PATTERN.search(" ".join(topic_words)):
        raise UserError(
            "A schedule takes one time of day, directly after `daily` or after the weekdays of `weekly`. "
            "Add another schedule for a second time, or use `topic:`."
        )
    arguments = replace(arguments, words=tuple(topic_words)).resolve_self_reference(author_id)
    if keyword in ("daily", "weekly"):
        cron = build_cron(match["time"] or "", match.groupdict().get("weekdays"))
    else:
        cron = match[0] if keyword == "cron" else ""
    spec = ScheduleSpec.parse_options(
        every=match[0] if keyword == "every" else "",
        cron=cron,
        timezone=time_zone or arguments.options.get("timezone", options.timezone or default_time_zone),
        voice=parse_voice_selector(arguments, options.source).to_setting(),
        quiet=arguments.options.get("quiet", options.quiet),
        always=options.always or bool(always_keyword),
    )
    topic_words = [*arguments.words, *arguments.options.get("topic", options.topic).split()]
    content = _parse_content(replace(arguments, words=tuple(topic_words)), options)
    if options.quiz or quiz_keyword:
        if content != PostContent():
            raise UserError("`quiz` takes a voice, but no topic, `chaos:`, `words:`, `sentences:` or `start:`.")
        content = PostContent(is_quiz=True)
    return replace(spec, content=content, label=f"{keyword} {match[0]}")


def _extract_time_zone(words: list[str]) -> tuple[str | None, list[str]]:
    """Return the time zone at the start of `words`, if there is one, and the other words."""
    for word_count in (3, 2, 1):
        if time_zone := find_time_zone(" ".join(words[:word_count])):
            return time_zone, words[word_count:]
    if words and (suggestions := suggest_time_zones(words[0]) or ["Europe/Berlin"] * ("/" in words[0])):
        names = " or ".join(f"`{name}`" for name in suggestions)
        raise UserError(f"The word after the time looks like a time zone. Use a name such as {names}, or `topic:`.")
    return None, words


def _parse_content(arguments: Arguments, options: AutopostOptions) -> PostContent:
    request = parse_generation_request(
        arguments,
        default_chaos=DEFAULT_CHAOS,
        chaos=options.chaos,
        words=options.words,
        sentences=options.sentences,
        start=options.start,
    )
    return PostContent(
        topic=request.topic,
        start=request.start,
        chaos=arguments.get_integer("chaos", options.chaos),
        min_words=request.min_words,
        max_words=request.max_words,
        sentences=request.sentences,
    )
