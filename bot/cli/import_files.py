"""`mimic import`."""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path
lazy import asyncio

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.options import DISCORD_ID
from bot.cli.output import print_stderr, print_stdout, show_progress_bar
from bot.cli.read_options import add_read_options
from bot.config.paths import AppPaths
from bot.runtime.locks import CONCURRENT_WRITE_DELAY_SECONDS, is_bot_running
from models.errors import UserError
from models.readers.options import ReadOptions
lazy from bot.cli.database_access import open_writer
lazy from models.markov.preprocessing import MessagePreprocessor
lazy from models.operations.importing.importer import import_files
lazy from models.operations.importing.job import ImportJob
lazy from models.operations.importing.report import ImportReport, format_author_counts, format_reports
lazy from models.operations.importing.style_names import normalize_style_name
lazy from models.operations.importing.worker import ImportWorker, start_worker_for_large_files
lazy from models.readers.inputs import get_total_size
lazy from models.storage.database import open_in_memory_database
lazy from models.storage.repositories import guilds, settings
lazy from models.storage.sources import get_channel_guild_id

# While a bot runs, smaller batches keep each transaction, and so the bot's wait for the write lock, short.
_CONCURRENT_BATCH_SIZE = 4_000


@click.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--channel", "channel_id", type=DISCORD_ID, help="Learn into this channel, whichever the files name.")
@click.option("--style", metavar="NAME", help="Learn into a style.")
@add_read_options
@click.option("--dry-run", is_flag=True, help="Report the messages and their authors, and store nothing.")
@add_global_options()
def run_import(
    *,
    files: tuple[str, ...],
    channel_id: int | None,
    style: str | None,
    read_options: ReadOptions,
    dry_run: bool,
) -> None:
    """Learn files: chat exports, logs, tables, subtitles, prose, verse or code.

    A FILE may also be a directory, a .gz, a .zst, a .zip, or - for standard input.
    """
    if channel_id and style:
        raise click.UsageError("Give either --channel or --style, not both.")
    paths = get_app_paths()
    style = None if style is None else normalize_style_name(style)
    # The worker inherits the lower priority, which keeps a running bot responsive.
    if sys.platform != "win32" and is_bot_running(paths.database_path):
        os.nice(10)
    with start_worker_for_large_files(files) as worker:
        job = ImportJob(files, channel_id, style, read_options=read_options)
        reports = asyncio.run(_run_job(paths, job, worker, dry_run=dry_run))
    if not any(report.has_records for report in reports):
        raise UserError("\n".join(format_reports(reports)))
    print_stdout("\n".join(format_reports([report for report in reports if report.has_records], dry_run=dry_run)))
    if rejected_reports := [report for report in reports if not report.has_records]:
        print_stderr("\n".join(format_reports(rejected_reports)))
    if dry_run:
        if author_lines := format_author_counts(reports):
            print_stdout("\n".join(author_lines))
        print_stderr("This was a dry run: nothing is stored.")
    else:
        print_stderr(_format_usage_hint(paths.database_path, reports, style))
    if any(report.is_truncated or (report.error and report.has_records) for report in reports):
        sys.exit(1)


async def _run_job(
    paths: AppPaths, job: ImportJob, worker: ImportWorker | None, *, dry_run: bool
) -> list[ImportReport]:
    is_in_memory = dry_run and not paths.database_path.exists()
    async with open_in_memory_database() if is_in_memory else open_writer(paths, create=True) as database:
        reader, config = database.reader, paths.config
        bot_names = guilds.get_bot_names(reader, get_channel_guild_id(reader, job.channel_id or 0))
        preprocessor = MessagePreprocessor(config.discord.prefix, reader.get_metadata("bot"), bot_names)
        job = replace(job, preprocessor=preprocessor)

        def get_retention_days(channel_id: int) -> int:
            overrides = settings.get_overrides(reader, get_channel_guild_id(reader, channel_id), channel_id)
            texts = {name: text for name, (text, _) in overrides.items()}
            return config.get_default_settings().apply_overrides(texts).retention_days or 0

        batch_delay = 0.0
        if is_bot_running(paths.database_path):
            job, batch_delay = replace(job, batch_size=_CONCURRENT_BATCH_SIZE), CONCURRENT_WRITE_DELAY_SECONDS
        with show_progress_bar("Importing", get_total_size(job.paths)) as set_progress:
            return await import_files(
                database,
                job,
                time.time(),
                dry_run=dry_run,
                batch_delay=batch_delay,
                worker=worker,
                on_progress=set_progress,
                get_retention_days=get_retention_days,
            )


def _format_usage_hint(database_path: Path, reports: list[ImportReport], style: str | None) -> str:
    targets = [target for report in reports for target in report.targets]
    if style:
        scope = "on every server"
        if any(target.origin_guild_id or target.origin_channel_id for target in targets):
            scope = "only where the exported channels may be used"
        return f"The style {style} in {database_path} is available {scope}: try `!mimic from:{style}`."
    channel_ids = sorted({target.channel_id or 0 for target in targets})
    hint = f" Try `mimic say --channel {channel_ids[0]}`." if channel_ids else ""
    return f"The database is {database_path}.{hint}"
