"""The complete transition matrix of a small voice."""

from dataclasses import dataclass

from models.analysis.states import State, advance_state, count_transitions, validate_query
from models.analysis.successors import PhrasePredicate, SuccessorDistribution, rank_successors
from models.errors import UserError
from models.markov.voice import Voice

MAX_STATES = 60


@dataclass(frozen=True)
class TransitionMatrix:
    """A row of probabilities per state, the start first, and a column per word, the end (None) last.

    The field names are keys of the `--json` output.
    """

    states: list[State]
    words: list[str | None]
    rows: list[list[float]]


def get_all_distributions(
    voice: Voice, *, order: int = 1, is_hidden: PhrasePredicate | None = None
) -> list[SuccessorDistribution]:
    """Return the successors of every reachable state, in breadth-first order from the start state."""
    validate_query(voice, order)
    states: list[State] = [()]
    distributions = []
    for state in states:
        transitions = count_transitions(voice, state, order)
        distribution = rank_successors(voice, state, order, transitions, limit=MAX_STATES + 1, is_hidden=is_hidden)
        distributions.append(distribution)
        words = (successor.word for successor in distribution.successors if successor.word is not None)
        next_states = (advance_state(state, word, order) for word in words)
        states += [next_state for next_state in next_states if next_state not in states]
        if len(states) > MAX_STATES:
            raise UserError(f"This voice has more than {MAX_STATES} states, too many to show. Select one with --word.")
    return distributions


def build_transition_matrix(
    voice: Voice, *, order: int = 1, is_hidden: PhrasePredicate | None = None
) -> TransitionMatrix:
    """Return the transition matrix of `voice`, or raise `UserError` if it has more than `MAX_STATES` states."""
    distributions = get_all_distributions(voice, order=order, is_hidden=is_hidden)
    rows = [
        {successor.word: successor.probability for successor in distribution.successors}
        for distribution in distributions
    ]
    words = [*dict.fromkeys(word for row in rows for word in row if word is not None), None]
    states = [distribution.state for distribution in distributions]
    return TransitionMatrix(states, words, [[row.get(word, 0.0) for word in words] for row in rows])
