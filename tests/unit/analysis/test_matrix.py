import pytest

from models.analysis.matrix import MAX_STATES, build_transition_matrix
from models.errors import UserError
from tests.support.voices import make_voice
from tests.unit.analysis.examples import make_fish_voice, make_title_voice


def test_matrix_has_every_state_including_start_and_end():
    result = build_transition_matrix(make_fish_voice())
    assert result.states == [(), ("One",), ("fish",), ("blue",), ("red",), ("two",)]
    assert result.words == ["One", "fish", "blue", "red", "two", None]
    to_fish = [0, 1, 0, 0, 0, 0]
    assert result.rows == [[1, 0, 0, 0, 0, 0], to_fish, [0, 0, 0.25, 0.25, 0.25, 0.25], to_fish, to_fish, to_fish]


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_each_row_sums_to_one(order):
    rows = build_transition_matrix(make_title_voice(), order=order).rows
    assert list(map(sum, rows)) == pytest.approx([1] * len(rows))


def test_hidden_word_has_no_row_or_column():
    assert "red" not in repr(build_transition_matrix(make_fish_voice(), is_hidden=lambda phrase: "red" in phrase))


def test_voice_with_too_many_states_is_rejected():
    with pytest.raises(UserError, match="--word"):
        build_transition_matrix(make_voice(f"word{number}" for number in range(MAX_STATES)))
