"""Plain-text tables for a terminal or a code block."""

from collections.abc import Sequence

from rich.cells import cell_len

from models.analysis.labels import WordFormatter, format_percentage, sanitize_label
from models.analysis.matrix import TransitionMatrix
from models.analysis.probability import SentenceProbability
from models.analysis.states import State
from models.analysis.successors import SuccessorDistribution


def format_successor_table(distribution: SuccessorDistribution, format_word: WordFormatter = str) -> str:
    """Return a row for each listed successor, and one for all omitted ones."""
    rows = [
        (
            _format_successor(successor.word, format_word),
            f"{successor.count:,}",
            format_percentage(successor.probability),
        )
        for successor in distribution.successors
    ]
    if omitted_count := distribution.omitted_count:
        rows.append(("(others)", f"{omitted_count:,}", format_percentage(omitted_count / distribution.total_count)))
    state_label = _format_state(distribution.state, distribution.order, format_word)
    return format_table([(f"after {state_label}", "count", "chance"), *rows])


def format_matrix_table(matrix: TransitionMatrix, order: int) -> str:
    """Return a row for each state and a column for each word."""
    rows = [
        (_format_state(state, order), *(format_percentage(probability) if probability else "." for probability in row))
        for state, row in zip(matrix.states, matrix.rows, strict=True)
    ]
    return format_table([("", *map(_format_successor, matrix.words)), *rows])


def format_probability_table(sentence: SentenceProbability, order: int) -> str:
    """Return a row for each transition, followed by the product of their probabilities."""
    rows = [
        (
            f"{_format_state(step.state, order)} -> {_format_successor(step.word)}",
            f"{step.count:,} of {step.total:,}",
            format_percentage(step.probability),
        )
        for step in sentence.steps
    ]
    return f"{format_table([('step', 'seen', 'chance'), *rows])}\nprobability {sentence.probability:.6g}"


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Align the first column to the left and the others to the right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def format_row(row: Sequence[str]) -> str:
        paddings = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        return "  ".join([row[0] + paddings[0], *map(str.__add__, paddings[1:], row[1:], strict=True)])

    return "\n".join(map(format_row, rows))


def _format_successor(word: str | None, format_word: WordFormatter = str) -> str:
    return "(end)" if word is None else sanitize_label(format_word(word))


def _format_state(state: State, order: int, format_word: WordFormatter = str) -> str:
    start_label = ["(start)"] if len(state) < order or not state else []
    return " ".join([*start_label, *(_format_successor(word, format_word) for word in state)])
