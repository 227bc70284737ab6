"""The grammar that all prefix commands share."""

import discord
import pytest

from bot.commands.arguments import Arguments, parse_arguments
from models.errors import UserError
from models.message import MAX_ID

ANA_ID, BO_ID, CHANNEL_ID = 200000000000000001, 731004512345678902, 1190000000000000003
OPTION_NAMES = ("from", "chaos", "words", "start")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Arguments()),
        (" pizza\n tonight\u00a0", Arguments(("pizza", "tonight"))),
        (f"<@{ANA_ID}> <@!{BO_ID}><@{ANA_ID}>", Arguments(member_ids=(ANA_ID, BO_ID))),
        (f"cat<#{CHANNEL_ID}>dog", Arguments(("cat", "dog"), channel_ids=(CHANNEL_ID,))),
        (f"from:<#{CHANNEL_ID}> cat", Arguments(("cat",), channel_ids=(CHANNEL_ID,))),
        (f"from: <@{ANA_ID}> cat", Arguments(("cat",), member_ids=(ANA_ID,))),
        ("<@9999999999999999999>", Arguments(member_ids=(MAX_ID,))),
        (f"<@&{ANA_ID}> <:kekw:{BO_ID}>", Arguments((f"<@&{ANA_ID}>", f"<:kekw:{BO_ID}>"))),
        ("chaos:8 cat words:5-12", Arguments(("cat",), options={"chaos": "8", "words": "5-12"})),
        ('start:"oh no" cat', Arguments(("cat",), options={"start": "oh no"})),
        ("start:“oh no”", Arguments(options={"start": "oh no"})),
        ("start:„oh no“", Arguments(options={"start": "oh no"})),
    ],
)
def test_text_splits_into_words_mentions_and_options(text, expected):
    assert parse_arguments(text, OPTION_NAMES) == expected


@pytest.mark.parametrize(
    "text", ["chaos:8", "Chaos: 8", "CHAOS=8", "chaos = 8", "--chaos 8", "--chaos=8", 'chaos:"8"', "chaos:8 chaos=8"]
)
def test_option_spellings_are_equivalent(text):
    assert parse_arguments(text, OPTION_NAMES) == Arguments(options={"chaos": "8"})


@pytest.mark.parametrize(
    "text",
    [
        "chaos theory",
        '"chaos 8"',
        "from 2010",
        "turns 18",
        "star: wars",
        "score: 3",
        "at 9:30",
        ":words:",
        "https://example.com",
        '"port:8080"',
        "x=1",
        "re:zero",
    ],
)
def test_ordinary_text_is_not_taken_for_option(text):
    assert parse_arguments(text, OPTION_NAMES) == Arguments(tuple(text.split()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("word:5", "There is no option `word:`. Did you mean `words:5`?"),
        ("cat word: 5-8", "Did you mean `words:5-8`?"),
        ("cat Chaos 8", "An option needs a colon. Did you mean `chaos:8`?"),
        ("words 5-12 cat", "Did you mean `words:5-12`?"),
        ("choas=8", "Did you mean `chaos:8`?"),
        ("form:server", "Did you mean `from:`?"),
        ("length:5", "value 5 does not exist. This command takes `from:`, `chaos:`, `words:`, `start:`."),
        ("cat chaos:", "`chaos:` has no value."),
        (f"start:<@{ANA_ID}> cat", "`start:` has no value."),
        ("chaos:1 chaos:9", "`chaos:` is given twice"),
    ],
)
def test_invalid_option_is_named(text, expected):
    with pytest.raises(UserError) as error:
        parse_arguments(text, OPTION_NAMES)
    assert expected in str(error.value)


def test_command_without_options_keeps_all_words():
    assert parse_arguments("word:5 chaos=8").words == ("word:5", "chaos=8")


def test_slash_options_precede_mentions():
    arguments = parse_arguments(f"<@{ANA_ID}>", member=discord.Object(BO_ID), channel=discord.Object(CHANNEL_ID))
    assert arguments == Arguments(member_ids=(BO_ID, ANA_ID), channel_ids=(CHANNEL_ID,))


@pytest.mark.parametrize(
    ("value", "prefix"),
    [
        ("11", "I can't use `chaos:11`. "),
        ("-1", "I can't use `chaos:-1`. "),
        ("2.5", "I can't use `chaos:2.5`. "),
        ("lots", ""),
    ],
)
def test_integer_error_repeats_only_numeric_value(value, prefix):
    with pytest.raises(UserError) as error:
        Arguments(options={"chaos": value}).get_integer("chaos", None, range(11))
    assert str(error.value) == f"{prefix}`chaos:` takes a whole number from 0 to 10, as in `chaos:3`."


@pytest.mark.parametrize(("options", "default", "expected"), [({}, None, None), ({}, 4, 4), ({"chaos": "0"}, 4, 0)])
def test_typed_integer_overrides_default(options, default, expected):
    assert Arguments(options=options).get_integer("chaos", default) == expected


def test_keyword_and_confirmation_are_removed_from_words():
    arguments = parse_arguments("1h ALL Confirm")
    assert arguments.extract_keyword("off", "all") == ("all", Arguments(("1h", "Confirm")))
    assert arguments.extract_keyword("off") == (None, arguments)
    assert arguments.extract_confirmation() == (True, Arguments(("1h", "ALL")))
    assert parse_arguments("confirm 1h").extract_confirmation() == (False, Arguments(("confirm", "1h")))
