"""The arguments of `!train` and `!listen`."""

import pytest

from bot.commands.parsers.listen import ListenRequest, parse_listen_arguments
from bot.commands.parsers.train import ChannelSelection, TrainRequest, parse_train_arguments
from models.errors import UserError

FIRST_ID, SECOND_ID = 905112233445566801, 905112233445566802
FIRST, SECOND = f"<#{FIRST_ID}>", f"<#{SECOND_ID}>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", TrainRequest()),
        ("STATUS", TrainRequest("status")),
        ("5,000", TrainRequest(message_limit=5000)),
        ("as:Poems confirm", TrainRequest(style="poems", is_confirmed=True)),
        (
            f"{FIRST}, {SECOND} limit:20",
            TrainRequest(included=ChannelSelection((FIRST_ID, SECOND_ID)), message_limit=20),
        ),
        (f"stop {FIRST_ID}", TrainRequest("stop", included=ChannelSelection((FIRST_ID,)))),
        ("Text Channels 50", TrainRequest(included=ChannelSelection((), ("Text Channels",)), message_limit=50)),
        ('category:"Year 2024"', TrainRequest(included=ChannelSelection((), ("Year 2024",)))),
        (f"all except{FIRST}", TrainRequest(is_all=True, excluded=ChannelSelection((FIRST_ID,)))),
        (
            f"all except {FIRST} and {SECOND} 5,000",
            TrainRequest(is_all=True, excluded=ChannelSelection((FIRST_ID, SECOND_ID)), message_limit=5000),
        ),
        (
            f"All Except {FIRST}, Staff, Old stuff limit:1,000 confirm",
            TrainRequest(
                is_all=True,
                excluded=ChannelSelection((FIRST_ID,), ("Staff", "Old stuff")),
                message_limit=1000,
                is_confirmed=True,
            ),
        ),
    ],
)
def test_train_arguments_are_parsed(text, expected):
    assert parse_train_arguments(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "0",
        "-5",
        "5 6",
        "limit:many",
        "<@1>",
        "all except",
        f"all {FIRST}",
        f"except {FIRST}",
        "stop 5",
        f"status {FIRST}",
    ],
)
def test_invalid_train_arguments_are_refused(text):
    with pytest.raises(UserError):
        parse_train_arguments(text)


def test_listen_arguments_are_parsed():
    assert parse_listen_arguments(f"{FIRST} OFF") == ListenRequest(is_enabled=False, channel_ids=(FIRST_ID,))


@pytest.mark.parametrize("text", ["", "on off", "on <@1>", "maybe"])
def test_invalid_listen_arguments_are_refused(text):
    with pytest.raises(UserError):
        parse_listen_arguments(text)
