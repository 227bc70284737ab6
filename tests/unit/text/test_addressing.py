import pytest

from models.text.addressing import strip_bot_name

BOT_NAMES = ("Mimic", "Mr. Echo (beta)")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mimic, what about the printer", "what about the printer"),
        ("mimic what about the printer", "what about the printer"),
        ("@Mimic: hello", "hello"),
        ("hey Mimic, what about the printer", "hey what about the printer"),
        ("Good morning, MIMIC!", "Good morning"),
        ("what do you think, Mimic?", "what do you think?"),
        ("is it lunch yet mimic 🙂", "is it lunch yet 🙂"),
        ("mr. echo (beta) are you there", "are you there"),
        ("Mimic", ""),
    ],
)
def test_name_at_the_start_or_end_or_after_a_greeting_is_stripped(text, expected):
    assert strip_bot_name(text, BOT_NAMES) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I can mimic a duck",
        "that accent is hard to mimic",
        "the chest was a mimic!",
        "mimicry is fascinating",
        "Mimic's jokes are bad",
        "mimic.py crashed",
        "I typed !mimic",
        "",
    ],
)
def test_other_uses_of_the_name_do_not_address_the_bot(text):
    assert strip_bot_name(text, BOT_NAMES) is None
