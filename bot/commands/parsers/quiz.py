"""The arguments of `!quiz`."""

from dataclasses import dataclass

import discord

from bot.commands.arguments import UsageError, parse_arguments
from bot.commands.parsers.voice import parse_voice_selector
from bot.services.posting.quiz_questions import QuizMode
from bot.services.posting.voices import VoiceSelector
from models.errors import UserError

MAX_ROUNDS = 10


@dataclass(frozen=True)
class ShowScores:
    """Show the guild's leaderboard."""


@dataclass(frozen=True)
class StartQuiz:
    mode: QuizMode
    selector: VoiceSelector
    round_count: int


def parse_quiz_arguments(
    text: str,
    *,
    author_id: int,
    mode: str = "",
    rounds: int | None = None,
    member: discord.abc.Snowflake | None = None,
    channel: discord.abc.Snowflake | None = None,
    source: str = "",
) -> ShowScores | StartQuiz:
    """Parse `text`. The parameters from `mode` on are the values of the slash options."""
    arguments = parse_arguments(f"{mode} {text}", ("from", "rounds"), member=member, channel=channel)
    keyword, arguments = arguments.extract_keyword(*QuizMode, "scores", "score", "leaderboard")
    arguments = arguments.resolve_self_reference(author_id)
    selector = parse_voice_selector(arguments, source)
    round_count = arguments.get_integer("rounds", rounds, range(1, MAX_ROUNDS + 1))
    if arguments.words:
        raise UsageError
    if keyword and keyword not in QuizMode:
        if round_count or selector != VoiceSelector():
            raise UserError("`scores` shows the whole server's leaderboard, and takes no voice or `rounds:`.")
        return ShowScores()
    if keyword == QuizMode.WHO and len(selector.member_ids) == 1:
        raise UserError("`who` needs at least two members to choose from. Mention several, or none.")
    return StartQuiz(QuizMode(keyword or QuizMode.REAL), selector, round_count or 1)
