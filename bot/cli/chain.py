"""`mimic next`, `odds` and `graph`, which inspect the Markov chain of a voice."""

from dataclasses import asdict
from pathlib import Path

import click

from bot.cli.options import json_option, order_option
from bot.cli.output import print_json, print_stderr, print_stdout
from bot.cli.voice_options import SelectedVoice, add_voice_options
from models.errors import UserError
lazy from models.analysis.diagram import render_voice_diagram
lazy from models.analysis.matrix import build_transition_matrix
lazy from models.analysis.probability import compute_sentence_probability
lazy from models.analysis.successors import get_successors
lazy from models.analysis.tables import format_matrix_table, format_probability_table, format_successor_table
lazy from models.operations.load_voice import ResolvedVoice

_DEFAULT_ROW_COUNT = 25
_word_option = click.option("--word", "words", multiple=True, metavar="WORD", help="The preceding words. Up to four.")


@click.command("next")
@add_voice_options
@_word_option
@order_option
@click.option("--top", type=click.IntRange(1), metavar="N", help=f"Rows. Default: {_DEFAULT_ROW_COUNT}, in JSON all.")
@click.option("--matrix", "as_matrix", is_flag=True, help="The whole transition matrix of a small voice.")
@json_option
def show_successors(
    selected_voice: SelectedVoice,
    *,
    words: tuple[str, ...],
    order: int | None,
    top: int | None,
    as_matrix: bool,
    as_json: bool,
) -> None:
    """Show what follows some words, or the start, and how often."""
    resolved_voice = selected_voice.resolve_voice()
    if as_matrix:
        if words:
            raise click.UsageError("--matrix shows every state, so it takes no --word.")
        _show_matrix(resolved_voice, 1 if order is None else order, as_json=as_json)
        return
    limit = top or (None if as_json else _DEFAULT_ROW_COUNT)
    distribution = get_successors(
        resolved_voice.voice, words, order=order, limit=limit, is_hidden=resolved_voice.is_hidden
    )
    if as_json:
        print_json([vars(successor) for successor in distribution.successors])
    else:
        print_stdout(format_successor_table(distribution))


def _show_matrix(resolved_voice: ResolvedVoice, order: int, *, as_json: bool) -> None:
    matrix = build_transition_matrix(resolved_voice.voice, order=order, is_hidden=resolved_voice.is_hidden)
    if as_json:
        print_json(asdict(matrix))
    else:
        print_stdout(format_matrix_table(matrix, order))


@click.command("odds")
@add_voice_options
@click.option("--text", required=True, metavar="SENTENCE", help="The sentence, in its exact case and punctuation.")
@order_option
@json_option
def show_probability(selected_voice: SelectedVoice, *, text: str, order: int | None, as_json: bool) -> None:
    """Compute the probability of a sentence, step by step."""
    order = 1 if order is None else order
    result = compute_sentence_probability(selected_voice.resolve_voice().voice, text, order=order)
    if as_json:
        steps = [asdict(step) | {"probability": step.probability} for step in result.steps]
        print_json({"probability": result.probability, "steps": steps})
    else:
        print_stdout(format_probability_table(result, order))


@click.command("graph")
@add_voice_options
@_word_option
@order_option
@click.option(
    "-o", "--output", "path", required=True, type=click.Path(path_type=Path), metavar="FILE", help="A .png or .svg."
)
def write_diagram(selected_voice: SelectedVoice, *, words: tuple[str, ...], order: int | None, path: Path) -> None:
    """Draw the state diagram of a small voice, or around some words."""
    suffix = path.suffix.lower()
    if suffix not in (".png", ".svg"):
        raise click.UsageError("The name after -o must end in .png or .svg.")
    resolved_voice = selected_voice.resolve_voice()
    diagram = render_voice_diagram(
        resolved_voice.voice,
        words,
        order=order,
        image_format="png" if suffix == ".png" else "svg",
        is_hidden=resolved_voice.is_hidden,
    )
    try:
        path.write_bytes(diagram.image)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name another path after -o.") from None
    print_stderr(f"Wrote {path}. {diagram.note or ''}".strip())
