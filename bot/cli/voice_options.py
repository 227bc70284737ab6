"""The options that select a voice: channels, a style, or files that are learned into memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any
lazy import asyncio

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.options import DISCORD_ID
from bot.cli.output import print_stderr, show_progress_bar
from bot.cli.read_options import add_read_options
from models.errors import UserError
from models.readers.options import ReadOptions
lazy from bot.cli.database_access import open_reader
lazy from bot.cli.source_lookup import find_channel_sources, find_style_source
lazy from models.operations.importing.importer import import_files
lazy from models.operations.importing.job import ImportJob
lazy from models.operations.importing.report import format_reports
lazy from models.operations.load_voice import ResolvedVoice, VoiceLoader, VoiceSpec
lazy from models.readers.inputs import get_total_size
lazy from models.storage.connection import ReadConnection
lazy from models.storage.database import open_in_memory_database
lazy from models.storage.sources import get_all_sources

_OPTIONS = (
    click.argument("files", nargs=-1, metavar="[FILE]..."),
    click.option(
        "--channel", "channel_ids", type=DISCORD_ID, multiple=True, help="A learned channel. Repeat it for a blend."
    ),
    click.option("--style", metavar="NAME", help="A learned style."),
    click.option("--server", "guild_id", type=DISCORD_ID, help="Whose style, if several servers use that name."),
    click.option(
        "--user", "member_ids", type=DISCORD_ID, multiple=True, help="Only this member. Repeat it for a blend."
    ),
    add_read_options,
    add_global_options(),
)


@dataclass(frozen=True)
class SelectedVoice:
    """The voice that the options name, and a reader that holds one snapshot for the whole command."""

    reader: ReadConnection
    spec: VoiceSpec

    def resolve_voice(self) -> ResolvedVoice:
        return VoiceLoader(self.reader).resolve_voice(self.spec)


def add_voice_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to `command`, which receives a `SelectedVoice` in its first parameter."""

    @wraps(command)
    def invoke_command(
        files: tuple[str, ...],
        channel_ids: tuple[int, ...],
        style: str | None,
        guild_id: int | None,
        member_ids: tuple[int, ...],
        read_options: ReadOptions,
        **other_options: Any,
    ) -> None:
        if sum(map(bool, (files, channel_ids, style))) != 1:
            raise click.UsageError("Name one voice: FILE…, --channel ID or --style NAME.")
        if not files and read_options != ReadOptions():
            raise click.UsageError("--as, --encoding, --chat, --author, --map and --text-column apply only to a FILE.")
        with _import_into_memory(files, read_options) if files else open_reader(get_app_paths()) as reader:
            if files:
                sources = get_all_sources(reader)
            elif style:
                sources = [find_style_source(reader, style, guild_id)]
            else:
                sources = find_channel_sources(reader, channel_ids)
            spec = VoiceSpec(
                tuple(sources),
                frozenset(source.guild_id for source in sources),
                tuple(dict.fromkeys(member_ids)),
                is_blend=True,
                block_slurs=any(source.kind == "chat" for source in sources) and _is_slur_filter_on(),
            )
            command(SelectedVoice(reader, spec), **other_options)

    decorated: Callable[..., None] = invoke_command
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


@contextmanager
def _import_into_memory(files: Sequence[str], read_options: ReadOptions) -> Iterator[ReadConnection]:
    """Import `files` into an in-memory database. The block runs outside the event loop, so Ctrl+C interrupts it."""
    job = ImportJob(files, style="files", read_options=read_options)
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        try:
            database = runner.run(stack.enter_async_context(open_in_memory_database()))
            with show_progress_bar("Learning", get_total_size(files)) as set_progress:
                reports = runner.run(import_files(database, job, 0, on_progress=set_progress))
            problem_reports = [report for report in reports if report.error or report.problems or report.is_truncated]
            if not any(report.counts.learned_count for report in reports):
                raise UserError("\n".join(format_reports(problem_reports or reports)))
            if problem_reports:
                print_stderr("\n".join(format_reports(problem_reports)))
            yield database.reader
        finally:
            runner.run(stack.aclose())


def _is_slur_filter_on() -> bool:
    paths = get_app_paths()
    try:
        return not paths.config_path or paths.config.get_default_settings().slur_filter
    except UserError as error:
        # The command needs nothing else from the config, and ./config.toml may be another program's.
        print_stderr(f"The slur filter stays on, because the config is unusable. {error}")
        return True
