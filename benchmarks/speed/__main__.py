"""Measure Mimic against markovify, cobe and itself on one corpus, and print Markdown tables."""

import asyncio
import os
import platform
import tempfile
import time
from pathlib import Path

import click
import psutil

from benchmarks.speed import baselines, commands, live, scaling
from benchmarks.speed.corpus import CHANNEL_ID, MIN_MESSAGE_COUNT, Corpus
from benchmarks.speed.processes import build_mimic_command, run_process
from benchmarks.speed.report import print_header
from models.errors import UserError
from models.storage.connection import SQLITE_VERSION

DEFAULT_PARTS = ("peers", "scaling", "commands")
PARTS = (*DEFAULT_PARTS, "live")


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--only", "parts", type=click.Choice(PARTS), multiple=True, help="Run this part. Default: all but live.")
@click.option("--messages", "limit", type=click.IntRange(MIN_MESSAGE_COUNT), help="Use only the first N messages.")
@click.option("--encrypted", is_flag=True, help="Encrypt every database.")
def run_benchmark(*, files: tuple[str, ...], parts: tuple[str, ...], limit: int | None, encrypted: bool) -> None:
    """FILES are a corpus in any format that `mimic import` reads: make bench CORPUS=chat.jsonl"""
    start_time = time.perf_counter()
    parts = parts or DEFAULT_PARTS
    with tempfile.TemporaryDirectory(prefix="mimic-bench-") as directory:
        try:
            corpus = Corpus.read_files(files, Path(directory), limit)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        _isolate_environment(corpus.directory)
        if encrypted:
            _enable_encryption(corpus)
        print(
            f"{corpus.message_count:,} messages, {'encrypted' if encrypted else 'plain'}; "
            f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
            f"SQLite {SQLITE_VERSION}"
        )
        if "peers" in parts or "scaling" in parts:
            print_header("Measure", "Measured", "Reference", "Measured / reference")
        if "peers" in parts:
            baselines.compare_with_baselines(corpus)
        if "scaling" in parts:
            asyncio.run(scaling.measure_scaling(corpus))
        if "commands" in parts:
            asyncio.run(commands.measure_commands(corpus))
        if "live" in parts:
            asyncio.run(live.measure_live_ingestion(corpus))
    print(f"\nThe run took {(time.perf_counter() - start_time) / 60:.1f} minutes.")


def _isolate_environment(directory: Path) -> None:
    """Keep the user's own config, token and key from the subprocesses, and let them cache bytecode."""
    # Otherwise each start compiles Mimic, unlike the peers, whose bytecode pip has written.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in [name for name in os.environ if name.startswith("MIMIC_")]:
        del os.environ[name]
    config_path = directory / "empty.toml"
    config_path.touch()
    os.environ["MIMIC_CONFIG"] = str(config_path)


def _enable_encryption(corpus: Corpus) -> None:
    """Create a key by encrypting a small database. Subprocesses inherit `MIMIC_KEY_FILE`."""
    database_path = corpus.directory / "key-setup.db"
    run_process(build_mimic_command(database_path, "import", corpus.write_jsonl(1), "--channel", CHANNEL_ID))
    os.environ["MIMIC_KEY_FILE"] = str(corpus.directory / "keys" / "mimic.key")
    run_process(build_mimic_command(database_path, "encrypt"))


if __name__ == "__main__":
    run_benchmark()
