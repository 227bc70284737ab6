"""The arguments of `!mimic`."""

import re
from dataclasses import dataclass, replace

import discord

from bot.commands.arguments import Arguments, make_option_error, parse_arguments
from bot.commands.parsers.voice import parse_voice_selector
from bot.services.posting.voices import VoiceSelector
from models.generation.request import MAX_CHAOS, MAX_SENTENCES, MAX_WORDS, GenerationRequest

MIMIC_OPTION_NAMES = ("from", "chaos", "words", "sentences", "start")


@dataclass(frozen=True)
class MimicRequest:
    selector: VoiceSelector
    generation: GenerationRequest


def parse_mimic_arguments(
    text: str,
    *,
    author_id: int,
    default_chaos: int,
    member: discord.abc.Snowflake | None = None,
    channel: discord.abc.Snowflake | None = None,
    source: str = "",
    chaos: int | None = None,
    words: str = "",
    sentences: int | None = None,
    start: str = "",
) -> MimicRequest:
    # `topic:` is accepted because the slash form has it.
    arguments = parse_arguments(text, (*MIMIC_OPTION_NAMES, "topic"), member=member, channel=channel)
    arguments = arguments.resolve_self_reference(author_id)
    generation = parse_generation_request(
        merge_topic_option(arguments),
        default_chaos=default_chaos,
        chaos=chaos,
        words=words,
        sentences=sentences,
        start=start,
    )
    return MimicRequest(parse_voice_selector(arguments, source), generation)


def merge_topic_option(arguments: Arguments) -> Arguments:
    """Return `arguments` with the value of the option `topic` before its words."""
    return replace(arguments, words=(*arguments.options.get("topic", "").split(), *arguments.words))


def parse_generation_request(
    arguments: Arguments,
    *,
    default_chaos: int,
    chaos: int | None = None,
    words: str = "",
    sentences: int | None = None,
    start: str = "",
) -> GenerationRequest:
    """Take the words of `arguments` as the topic. The other parameters are the values of the slash options."""
    chaos = arguments.get_integer("chaos", chaos, range(MAX_CHAOS + 1))
    sentences = arguments.get_integer("sentences", sentences, range(1, MAX_SENTENCES + 1))
    min_words, max_words = _parse_word_range(arguments.options.get("words", words).strip())
    return GenerationRequest(
        topic=arguments.text,
        start=arguments.options.get("start", start),
        chaos=default_chaos if chaos is None else chaos,
        min_words=min_words,
        max_words=max_words,
        sentences=1 if sentences is None else sentences,
    )


def _parse_word_range(text: str) -> tuple[int | None, int | None]:
    if not text:
        return None, None
    match = re.fullmatch(r"([0-9]{1,9})(?: ?(?:-|–|\.\.) ?([0-9]{1,9}))?", text)
    if match and 1 <= (min_words := int(match[1])) <= (max_words := int(match[2] or match[1])) <= MAX_WORDS:
        return min_words, max_words
    raise make_option_error(
        "words", text, f"a number or an ascending range from 1 to {MAX_WORDS}, as in `words:8` or `words:5-12`"
    )
