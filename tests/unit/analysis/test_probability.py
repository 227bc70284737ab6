import pytest

from models.analysis.probability import Transition, compute_sentence_probability
from models.errors import UserError
from tests.unit.analysis.examples import FISH, make_fish_voice, make_title_voice


@pytest.mark.parametrize(
    ("text", "order", "probability"),
    [
        ("One fish", 1, 0.25),
        ("One fish blue fish", 1, 0.0625),
        ("One fish red fish two fish blue fish red fish", 1, 0.25**5),
        ("one FISH!", 1, 0.25),
        ("One", 1, 0),
        ("red fish", 1, 0),
        ("One zebra fish", 1, 0),
        ("One fish", 2, 0),
        *((FISH, order, 1) for order in (2, 3, 4)),
    ],
)
def test_probability_is_the_product_of_the_transitions(text, order, probability):
    assert compute_sentence_probability(make_fish_voice(), text, order=order).probability == probability


def test_transitions_run_from_start_to_end():
    assert compute_sentence_probability(make_title_voice(), "The Client", order=2).steps == [
        Transition((), "The", 10, 10),
        Transition(("The",), "Client", 2, 10),
        Transition(("The", "Client"), None, 1, 2),
    ]


def test_empty_sentence_is_rejected():
    with pytest.raises(UserError, match="empty"):
        compute_sentence_probability(make_fish_voice(), "  ")
