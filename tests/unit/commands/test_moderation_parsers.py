"""The parsers of `!mute`, `!ignore`, `!set` and `!forget`."""

import discord
import pytest

from bot.commands.parsers.forget import ForgetRequest, parse_forget_arguments, parse_forget_options
from bot.commands.parsers.ignore import parse_member_ids
from bot.commands.parsers.message_links import MessageLink
from bot.commands.parsers.mute import MuteRequest, parse_mute_arguments
from bot.commands.parsers.settings import SetRequest, parse_set_arguments
from models.errors import UserError

MEMBER_ID, OTHER_ID, CHANNEL_ID, ROLE_ID = (n * 10**17 + 12345678901234567 for n in (2, 3, 4, 5))
MEMBER, CHANNEL, OTHER_CHANNEL = f"<@{MEMBER_ID}>", f"<#{CHANNEL_ID}>", f"<#{OTHER_ID}>"
LINK = "https://discord.com/channels/1/2/3"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1h", MuteRequest(3600, False)),
        ("ALL 2 days", MuteRequest(172_800, True)),
        ("30m server", MuteRequest(1800, True)),
        ("off", MuteRequest(None, False)),
        ("off all", MuteRequest(None, True)),
    ],
)
def test_mute_arguments(text, expected):
    assert parse_mute_arguments(text) == expected


@pytest.mark.parametrize("text", ["", "all", "off 1h", "1h spam", "60", f"1h {MEMBER}", f"off {CHANNEL}", "1h <@&5>"])
def test_invalid_mute_arguments_are_refused(text):
    with pytest.raises(UserError):
        parse_mute_arguments(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ()),
        ("List", ()),
        (f"<@!{MEMBER_ID}>", (MEMBER_ID,)),
        (f"{MEMBER}, {OTHER_ID} {MEMBER_ID}", (MEMBER_ID, OTHER_ID)),
    ],
)
def test_member_ids(text, expected):
    assert parse_member_ids(text) == expected


@pytest.mark.parametrize("text", ["@bob", "<@0>", f"{MEMBER} 60", f"{MEMBER} list", CHANNEL, "9" * 30, "²"])
def test_invalid_member_ids_are_refused(text):
    with pytest.raises(UserError):
        parse_member_ids(text)


@pytest.mark.parametrize(
    ("text", "channel_id", "expected"),
    [
        ("Chaos 6", None, SetRequest("chaos", "6", None)),
        ("reply-chance 0,5% server", None, SetRequest("reply_chance", "0.5", 0)),
        (f"speak no {CHANNEL}", None, SetRequest("speak", "off", CHANNEL_ID)),
        ("speak default", CHANNEL_ID, SetRequest("speak", None, CHANNEL_ID)),
        ("retention_days 30 confirm", None, SetRequest("retention_days", "30", None, is_confirmed=True)),
        ("voice server", None, SetRequest("voice", "server", None)),
        ("voice channel server", None, SetRequest("voice", "channel", 0)),
        (f"voice server {CHANNEL}", None, SetRequest("voice", "server", CHANNEL_ID)),
        (f"voice {CHANNEL} server", None, SetRequest("voice", CHANNEL, 0)),
        (f"voice poems {CHANNEL}", None, SetRequest("voice", "poems", CHANNEL_ID)),
        (f"voice {CHANNEL} {OTHER_CHANNEL}", None, SetRequest("voice", f"{CHANNEL} {OTHER_CHANNEL}", None)),
        (f"voice {MEMBER} server", None, SetRequest("voice", MEMBER, 0)),
        (f"voice {MEMBER}", CHANNEL_ID, SetRequest("voice", MEMBER, CHANNEL_ID)),
        ("voice", CHANNEL_ID, SetRequest("voice", CHANNEL, None)),
        ("voice server", CHANNEL_ID, SetRequest("voice", "server", CHANNEL_ID)),
        (f"log_channel {CHANNEL}", None, SetRequest("log_channel", str(CHANNEL_ID), 0)),
        ("log_channel none", None, SetRequest("log_channel", "off", 0)),
        ("auto_listen on", None, SetRequest("auto_listen", "on", 0)),
        (f"required_role <@&{ROLE_ID}>", None, SetRequest("required_role", str(ROLE_ID), None)),
        ("required_role @Old Guard server", None, SetRequest("required_role", str(ROLE_ID), 0)),
    ],
)
def test_set_arguments(text, channel_id, expected):
    assert parse_set_arguments(text, channel_id=channel_id, role_ids={"old guard": ROLE_ID}) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "chaos", f"chaos {CHANNEL}", f"chaos 3 {MEMBER}", f"chaos 3 server {CHANNEL}", f"voice poems {MEMBER}"),
        *(
            f"speak off {CHANNEL} {OTHER_CHANNEL}",
            f"auto_listen on {CHANNEL}",
            f"log_channel {CHANNEL} {OTHER_CHANNEL}",
        ),
    ],
)
def test_invalid_set_arguments_are_refused(text):
    with pytest.raises(UserError):
        parse_set_arguments(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“two words” confirm", ForgetRequest(is_confirmed=True, phrase="two words")),
        (MEMBER, ForgetRequest(member_id=MEMBER_ID)),
        (f"{MEMBER_ID} confirm", ForgetRequest(is_confirmed=True, member_id=MEMBER_ID)),
        (f"<{LINK}>", ForgetRequest(message_link=MessageLink(1, 2, 3))),
        ("since:30m", ForgetRequest(period_seconds=1800)),
        ("file:my notes.txt", ForgetRequest(file_name="my notes.txt")),
        ("from:Poems", ForgetRequest(style="poems")),
        (CHANNEL, ForgetRequest(channel_id=CHANNEL_ID)),
        ("ALL", ForgetRequest()),
    ],
)
def test_forget_arguments_mean_the_same_in_both_forms(text, expected):
    assert parse_forget_arguments(text) == parse_forget_options(what=text) == expected


@pytest.mark.parametrize(
    "text", ["", "two words", "<@0>", "<#0>", f"all {MEMBER}", f"{LINK} {LINK}", "since:1h from:x"]
)
def test_invalid_forget_arguments_are_refused(text):
    with pytest.raises(UserError):
        parse_forget_arguments(text)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"what": "two words"}, ForgetRequest(phrase="two words")),
        ({"what": "please confirm"}, ForgetRequest(phrase="please confirm")),
        ({"phrase": "all", "is_confirmed": True}, ForgetRequest(is_confirmed=True, phrase="all")),
        (
            {"what": "confirm", "member": discord.Object(MEMBER_ID)},
            ForgetRequest(is_confirmed=True, member_id=MEMBER_ID),
        ),
    ],
)
def test_forget_options(options, expected):
    assert parse_forget_options(**options) == expected


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"is_confirmed": True},
        {"what": "all", "since": "1h"},
        {"what": f"all {MEMBER}"},
        {"phrase": "word", "member": discord.Object(MEMBER_ID)},
        {"link": "https://example.com"},
    ],
)
def test_invalid_forget_options_are_refused(options):
    with pytest.raises(UserError):
        parse_forget_options(**options)
