"""`mimic quiz`."""

import sys
from random import Random

import click

from bot.cli.options import seed_option
from bot.cli.output import print_stdout
from bot.cli.voice_options import SelectedVoice, add_voice_options
lazy from models.operations.generate import TextGenerator

_REAL_MESSAGE_PROBABILITY = 0.5


@click.command("quiz")
@add_voice_options
@click.option(
    "-n", "--rounds", "round_count", type=click.IntRange(1), default=10, metavar="N", help="Rounds. Default: 10."
)
@seed_option
def play_quiz(selected_voice: SelectedVoice, *, round_count: int, seed: int | None) -> None:
    """Play "real or generated?"."""
    rng, generator = Random(seed), TextGenerator(selected_voice.reader)
    correct_count = answer_count = 0
    while answer_count < round_count:
        pair = generator.generate_quiz_pair(selected_voice.spec, rng.getrandbits(64))
        is_real = rng.random() < _REAL_MESSAGE_PROBABILITY
        print_stdout(f"\n{answer_count + 1}. {pair.real_text if is_real else pair.generated_text}")
        if (guess := _read_guess()) is None:
            break
        answer_count += 1
        correct_count += guess == is_real
        print_stdout(f"{'Right' if guess == is_real else 'Wrong'}: it was {'real' if is_real else 'generated'}.")
    print_stdout(f"\nYou got {correct_count} of {answer_count}.")


def _read_guess() -> bool | None:
    """Return True for "real", False for "generated", and None for "quit", end of input or Ctrl+C."""
    while True:
        click.echo("(r)eal, (g)enerated or (q)uit? ", nl=False, err=True)
        try:
            answer = (sys.stdin.readline() or "q").strip().lower()[:1]
        except KeyboardInterrupt:
            return None
        if answer in ("r", "g", "q"):
            return None if answer == "q" else answer == "r"
