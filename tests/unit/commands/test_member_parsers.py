"""The parsers of `!mimic`, `!convo`, `!quiz`, `!stats` and `!why`."""

from functools import partial

import discord
import pytest

from bot.commands.arguments import UsageError
from bot.commands.parsers.convo import ConvoRequest, parse_convo_arguments
from bot.commands.parsers.mimic import MimicRequest, parse_mimic_arguments
from bot.commands.parsers.quiz import ShowScores, StartQuiz, parse_quiz_arguments
from bot.commands.parsers.stats import StatsRequest, parse_stats_arguments
from bot.commands.parsers.why import parse_post_id
from bot.services.posting.quiz_questions import QuizMode
from bot.services.posting.voices import VoiceSelector
from models.errors import UserError
from models.generation.request import GenerationRequest

AUTHOR_ID, ANA_ID, BO_ID, CHANNEL_ID = 99887766554433221, 200000000000000001, 731004512345678902, 1190000000000000003
ANA, BO, CHANNEL = f"<@{ANA_ID}>", f"<@{BO_ID}>", f"<#{CHANNEL_ID}>"

parse_mimic = partial(parse_mimic_arguments, author_id=AUTHOR_ID, default_chaos=2)
parse_convo = partial(parse_convo_arguments, author_id=AUTHOR_ID, default_chaos=2)
parse_quiz = partial(parse_quiz_arguments, author_id=AUTHOR_ID)
parse_stats = partial(parse_stats_arguments, author_id=AUTHOR_ID)


def select_members(*member_ids):
    return VoiceSelector(member_ids=member_ids)


@pytest.mark.parametrize(
    ("text", "selector", "fields"),
    [
        ("", VoiceSelector(), {}),
        ("me", select_members(AUTHOR_ID), {}),
        (f"{ANA} chaos=0 Me pizza", select_members(ANA_ID, AUTHOR_ID), {"topic": "pizza", "chaos": 0}),
        ("tell me more", VoiceSelector(), {"topic": "tell me more"}),
        ("topic:me", VoiceSelector(), {"topic": "me"}),
        ("words:1-3 from:Server", VoiceSelector("server"), {"min_words": 1, "max_words": 3}),
        (f"words:5..9 {CHANNEL}", VoiceSelector(channel_ids=(CHANNEL_ID,)), {"min_words": 5, "max_words": 9}),
        ("words:100 sentences:8", VoiceSelector(), {"min_words": 100, "max_words": 100, "sentences": 8}),
        ("start:well cat", VoiceSelector(), {"start": "well", "topic": "cat"}),
    ],
)
def test_mimic_text_selects_voice_and_request(text, selector, fields):
    assert parse_mimic(text) == MimicRequest(selector, GenerationRequest(**{"chaos": 2} | fields))


@pytest.mark.parametrize(
    ("text", "member_ids", "topic", "turn_count"),
    [
        (f"{ANA} {BO}", (ANA_ID, BO_ID), "", 4),
        (f"{BO} and {ANA} about the printer turns:8", (BO_ID, ANA_ID), "the printer", 8),
        (f"me {ANA} turns=2", (AUTHOR_ID, ANA_ID), "", 2),
        (f"{ANA}, {BO} and me pizza", (ANA_ID, BO_ID, AUTHOR_ID), "pizza", 4),
        (f"{ANA} {BO} memes", (ANA_ID, BO_ID), "memes", 4),
        (f"{ANA} {BO} help me", (ANA_ID, BO_ID), "help me", 4),
    ],
)
def test_convo_text_selects_members_in_order(text, member_ids, topic, turn_count):
    expected = ConvoRequest(select_members(*member_ids), GenerationRequest(topic=topic, chaos=2), turn_count)
    assert parse_convo(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", StartQuiz(QuizMode.REAL, VoiceSelector(), 1)),
        ("me", StartQuiz(QuizMode.REAL, select_members(AUTHOR_ID), 1)),
        ("rounds:5 WHO from:server", StartQuiz(QuizMode.WHO, VoiceSelector("server"), 5)),
        (f"who me {ANA}", StartQuiz(QuizMode.WHO, select_members(ANA_ID, AUTHOR_ID), 1)),
        ("scores", ShowScores()),
        ("leaderboard", ShowScores()),
    ],
)
def test_quiz_text_selects_mode_and_rounds(text, expected):
    assert parse_quiz(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", StatsRequest()),
        ("channel", StatsRequest()),
        ("Server", StatsRequest(is_guild=True)),
        ("me", StatsRequest(member_id=AUTHOR_ID)),
        (ANA, StatsRequest(member_id=ANA_ID)),
        (CHANNEL, StatsRequest(channel_id=CHANNEL_ID)),
    ],
)
def test_stats_text_selects_subject(text, expected):
    assert parse_stats(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", None), ("??", None), (f"<https://ptb.discord.com/channels/1/{CHANNEL_ID}/{BO_ID}>", BO_ID)],
)
def test_why_text_selects_post(text, expected):
    assert parse_post_id(text) == expected


def test_slash_options_equal_typed_options():
    ana, channel = discord.Object(ANA_ID), discord.Object(CHANNEL_ID)
    assert parse_mimic("cat", member=ana, chaos=0, words="5 - 9", sentences=2, start="oh no", source="server") == (
        parse_mimic(f'cat {ANA} chaos:0 words:5-9 sentences:2 start:"oh no" from:server')
    )
    assert parse_convo("cat", member_ids=[BO_ID, ANA_ID], turns=6, chaos=9) == parse_convo(
        f"{BO} {ANA} cat turns:6 chaos:9"
    )
    assert parse_quiz("", mode="who", rounds=3, channel=channel) == parse_quiz(f"who rounds:3 {CHANNEL}")
    assert parse_stats("", member=ana) == parse_stats(ANA)


@pytest.mark.parametrize(
    ("parse_text", "text", "expected"),
    [
        (parse_mimic, "words:0", "`words:0`.* from 1 to 100"),
        (parse_mimic, "words:9-5", "`words:9-5`.* ascending"),
        (parse_mimic, "words:101", "`words:101`"),
        (parse_mimic, "words:many", "^`words:` takes"),
        (parse_mimic, "sentences:9", "`sentences:9`.* from 1 to 8"),
        (parse_convo, "", "two different members"),
        (parse_convo, f"{ANA} {ANA}", "two different members"),
        (parse_convo, f"{ANA} {BO} turns:9", "`turns:9`.* from 2 to 8"),
        (parse_convo, f"me {ANA} {BO} turns:2", "`turns:2`.* each of the 3 members"),
        (parse_convo, f"{ANA} {BO} turn:3", "Did you mean `turns:3`"),
        (parse_quiz, "rounds:0", "`rounds:0`.* from 1 to 10"),
        (parse_quiz, f"scores {ANA}", "takes no voice"),
        (parse_quiz, f"who {ANA}", "at least two members"),
    ],
)
def test_invalid_argument_is_named(parse_text, text, expected):
    with pytest.raises(UserError, match=expected):
        parse_text(text)


@pytest.mark.parametrize(
    ("parse_text", "text"),
    [
        (parse_quiz, "pizza"),
        (parse_quiz, "who scores"),
        (parse_stats, "pizza"),
        (parse_stats, f"{ANA} {BO}"),
        (parse_stats, f"server {ANA}"),
        (parse_post_id, "42"),
    ],
)
def test_unexpected_word_is_refused(parse_text, text):
    with pytest.raises(UsageError):
        parse_text(text)
