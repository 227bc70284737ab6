import pytest

from models.text.cleanup import clean_chat_text, is_command, mark_holes, strip_color_codes
from models.text.tokens import HOLE_TOKEN


def show_holes(text):
    return " ".join(mark_holes(text).replace(HOLE_TOKEN, "_").split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the ending is ||she was a ghost|| honestly", "the ending is _ honestly"),
        ("||two\nlines|| and ||more||", "_ and _"),
        ("try ```py\nprint(1)\n``` first", "try _ first"),
        ("see https://example.com/a?b=c now", "see _ now"),
        ("see <https://example.com> WWW.example.org or", "see _ or"),
        ("join discord.gg/abc today", "join _ today"),
        ("read [the guide](https://example.com/a_(b)) first", "read the guide first"),
        ("write to a.b+c@example.co.uk please", "write to _ please"),
        ("write to иван@пример.рф please", "write to _ please"),
        ("hello <@!123>", "hello <@123>"),
        ("use </mimic:123> here", "use /mimic here"),
        ("a\x1b[31m\u202eb\ud800", "ab"),
    ],
)
def test_links_addresses_spoilers_and_code_blocks_become_holes(text, expected):
    assert show_holes(text) == expected


@pytest.mark.parametrize(
    "link",
    [
        "example.xyz/claim?id=7",
        "example.co.uk/news",
        "example.de/karte",
        "example.com",
        "Example.COM",
        "free-gift.click",
        "play.example.net:25565",
        "example.shop?ref=1",
        "example.py/noticias",
        "Www.example.sh",
        "пример.рф/страница",
        "xn--e1afmkfd.xn--p1ai",
        "example.onion",
        "s3://bucket/key",
    ],
)
def test_link_without_scheme_becomes_a_hole_under_any_top_level_domain(link):
    assert show_holes(f"it is at {link} for now") == "it is at _ for now"


@pytest.mark.parametrize(
    "text",
    [
        "a || b",
        "`a || b` or `c || d`",
        "and/or 24/7",
        "edit /etc/fstab or /etc/ld.so",
        "run main.py with node.js, see README.md",
        "node.js/express",
        "call items.map(f)",
        "e.g. at 5 p.m. or v1.2",
        "awww. ok",
        "well...so what",
        "me @ home",
        "👩‍👩‍👧",
    ],
)
def test_text_that_only_resembles_a_link_is_kept(text):
    assert mark_holes(text) == text


def test_query_text_has_no_holes():
    assert clean_chat_text("https://example.com printers").split() == ["printers"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[32mthe build is green\x1b[0m", "the build is green"),
        ("\x1b[38;5;208morange\x1b(B\x1b[m", "orange"),
        ("\x0304the bus is late\x03 again", "the bus is late again"),
        ("\x0304,12\x02bold\x0f 04", "bold 04"),
    ],
)
def test_color_codes_are_removed(text, expected):
    assert strip_color_codes(text) == mark_holes(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("!mimic", "?ban someone", ".play song", "$balance", "!привет", ">>help", ";;play", "+rep heron", "/roll 2d6"),
        *("pk;switch otter", "pk;m list", "m!probability 20", "t!rank heron", "T!rank"),
    ],
)
def test_commands_of_any_bot_are_recognized(text):
    assert is_command(text, ">>")


@pytest.mark.parametrize(
    "text",
    [
        *("...well", "?? what", "! wow", "$5 each", ";)", "say !mimic", ">> quoted", "", "+1 to that", "=D", "=P ok"),
        *("-play rain sounds", ">be me", "/etc/fstab is fine", "tl;dr no", "hi!how are you", "don;t go", "no! stop"),
    ],
)
def test_speech_is_not_a_command(text):
    assert not is_command(text, ">>")
