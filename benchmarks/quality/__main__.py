"""The command line of the quality benchmark. `docs/quality.md` describes the procedure."""

import asyncio
import json
import sys
from pathlib import Path
from random import Random

import click

from benchmarks.quality import fit, sheets
from benchmarks.quality.corpus import open_corpus
from benchmarks.quality.samples import sample_replies, sample_sentences
from benchmarks.quality.training import sample_reply_rows, sample_splice_rows
from models.errors import UserError
from models.generation.request import GenerationRequest

_INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT_PATH = click.Path(path_type=Path)

prompts_option = click.option("--prompts", metavar="FILE", help="Other chat, whose messages are answered.")
count_option = click.option("--count", type=click.IntRange(1), default=1000, show_default=True, help="Number of rows.")
seed_option = click.option("--seed", default=1, show_default=True)


@click.group()
def main() -> None:
    """Measure how generated text reads, and fit the rankers. CORPUS is any file that `mimic import` reads."""


@main.command("sample")
@click.argument("corpus")
@click.argument("output_directory", type=_OUTPUT_PATH)
@click.option("--mode", type=click.Choice(["sentences", "topics", "members"]), default="sentences", show_default=True)
@click.option("--words", type=(int, int), default=(9, 14), show_default=True, metavar="MIN MAX")
@prompts_option
@count_option
@seed_option
def write_sample(
    corpus: str, output_directory: Path, mode: str, words: tuple[int, int], prompts: str | None, count: int, seed: int
) -> None:
    """Write mimic.jsonl and real.jsonl, and print the figures that need no reader."""

    async def run_sample() -> None:
        async with open_corpus(corpus) as opened:
            if prompts:
                sample = sample_replies(opened, await _read_exchanges(prompts), count, seed)
            else:
                request = GenerationRequest(min_words=words[0], max_words=words[1])
                sample = sample_sentences(opened, request, count, seed, mode)
        sheets.write_rows(output_directory / "mimic.jsonl", sample.generated_rows)
        sheets.write_rows(output_directory / "real.jsonl", sample.real_rows)
        click.echo(json.dumps({name: round(value, 3) for name, value in sample.figures.items()}))

    output_directory.mkdir(parents=True, exist_ok=True)
    asyncio.run(run_sample())


@main.command("sample-training")
@click.argument("corpus")
@click.argument("output", type=_OUTPUT_PATH)
@prompts_option
@count_option
@seed_option
def write_training_sample(corpus: str, output: Path, prompts: str | None, count: int, seed: int) -> None:
    """Write candidates with their features, for a sheet whose labels `add-labels` takes."""

    async def run_sample() -> None:
        async with open_corpus(corpus) as opened:
            if prompts:
                exchanges = await _read_exchanges(prompts)
                texts = [prompt for prompt, _ in Random(seed).sample(exchanges, min(count, len(exchanges)))]
                sheets.write_rows(output, sample_reply_rows(opened.voice, texts, seed))
            else:
                sheets.write_rows(output, sample_splice_rows(opened.voice, count, seed))

    asyncio.run(run_sample())


@main.command("create-sheet")
@click.argument("sheet", type=_OUTPUT_PATH)
@click.argument("key", type=_OUTPUT_PATH)
@click.argument("systems", nargs=-1, required=True, type=_INPUT_FILE)
@click.option("--count", type=click.IntRange(1), default=300, show_default=True, help="Rows of each system.")
@seed_option
def write_sheet(sheet: Path, key: Path, systems: tuple[Path, ...], count: int, seed: int) -> None:
    """Shuffle rows of the JSON Lines files SYSTEMS into a SHEET for a reader, and write its KEY."""
    text, rows = sheets.create_sheet({str(path): sheets.read_rows(path) for path in systems}, count, Random(seed))
    sheet.write_text(text, "utf-8")
    sheets.write_rows(key, rows)


@main.command("score-sheet")
@click.argument("key", type=_INPUT_FILE)
@click.argument("labels", type=_INPUT_FILE)
def print_scores(key: Path, labels: Path) -> None:
    """Print the share of each system's rows that the reader accepted."""
    click.echo(sheets.format_scores(sheets.attach_labels(sheets.read_rows(key), labels.read_text("utf-8"))))


@main.command("add-labels")
@click.argument("key", type=_INPUT_FILE)
@click.argument("labels", type=_INPUT_FILE)
def add_labels(key: Path, labels: Path) -> None:
    """Add the features and labels of a training sheet to the project's label files."""
    fit.append_labels(sheets.attach_labels(sheets.read_rows(key), labels.read_text("utf-8")))


@main.command("fit")
def fit_rankers() -> None:
    """Fit the rankers to the label files, and overwrite models/generation/weights.json."""
    datasets = fit.load_datasets()
    fit.write_weights({name: fit.fit_weights(*arguments) for name, arguments in datasets.items()})
    for name, (dataset, penalty) in datasets.items():
        auc = fit.compute_cross_validated_auc(dataset, penalty)
        click.echo(f"{name}: {len(dataset.values)} labels, {len(dataset.feature_names)} features, AUC {auc:.3f}")


async def _read_exchanges(path: str) -> list[tuple[str, str]]:
    async with open_corpus(path) as corpus:
        if exchanges := corpus.find_exchanges():
            return exchanges
    raise UserError(f"{path} has no exchanges. --prompts needs messages with authors and times.")


if __name__ == "__main__":
    try:
        main(prog_name="python -m benchmarks.quality")
    except UserError as error:
        sys.exit(str(error))
