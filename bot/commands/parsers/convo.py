"""The arguments of `!convo`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile

from bot.commands.arguments import make_option_error, parse_arguments
from bot.commands.parsers.mimic import merge_topic_option
from bot.commands.parsers.voice import parse_voice_selector
from bot.services.posting.voices import VoiceSelector
from models.errors import UserError
from models.generation.request import MAX_CHAOS, GenerationRequest

MIN_TURNS, MAX_TURNS = 2, 8

_DEFAULT_TURN_COUNT = 4
_CONNECTIVES = frozenset({"and", "&", "+", ",", "vs", "vs.", "with", "about"})


@dataclass(frozen=True)
class ConvoRequest:
    """The members of `selector` speak in order. `opening` is the request for the first line."""

    selector: VoiceSelector
    opening: GenerationRequest
    turn_count: int


def parse_convo_arguments(
    text: str,
    *,
    author_id: int,
    default_chaos: int,
    member_ids: Sequence[int] = (),
    source: str = "",
    turns: int | None = None,
    chaos: int | None = None,
) -> ConvoRequest:
    """Parse `text`. `member_ids`, `source`, `turns` and `chaos` are the values of the slash options."""
    # `me` becomes a mention in place, because the order of the members is significant.
    text = re.sub(r"(?i)^((?:<@!?[0-9]+>|and\b|[\s,&+])*+)@?me(?![^\s,])", rf"\g<1><@{author_id}>", text)
    arguments = parse_arguments(text, ("from", "turns", "chaos", "topic"))
    arguments = replace(
        arguments,
        words=tuple(dropwhile(lambda word: word.lower() in _CONNECTIVES, arguments.words)),
        member_ids=tuple(dict.fromkeys((*member_ids, *arguments.member_ids))),
    )
    member_count = len(arguments.member_ids)
    if member_count < MIN_TURNS:
        raise UserError("A conversation needs two different members. Mention both, or type `me` for yourself.")
    turn_count = arguments.get_integer("turns", turns, range(MIN_TURNS, MAX_TURNS + 1))
    if turn_count and turn_count < member_count:
        raise make_option_error("turns", str(turn_count), f"at least one turn for each of the {member_count} members")
    chaos = arguments.get_integer("chaos", chaos, range(MAX_CHAOS + 1))
    return ConvoRequest(
        parse_voice_selector(arguments, source),
        GenerationRequest(topic=merge_topic_option(arguments).text, chaos=default_chaos if chaos is None else chaos),
        turn_count or max(_DEFAULT_TURN_COUNT, member_count),
    )
