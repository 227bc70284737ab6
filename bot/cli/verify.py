"""`mimic verify`."""

lazy import asyncio

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.output import print_stdout
from bot.config.paths import AppPaths
from models.errors import UserError
from models.text.plurals import format_count
lazy from bot.cli.database_access import open_reader, open_writer
lazy from models.storage.deletion import complete_pending_deletions
lazy from models.storage.message_filter import MessageFilter
lazy from models.storage.repair import repair_segment
lazy from models.storage.verification import find_inconsistencies


@click.command("verify")
@click.option("--repair", is_flag=True, help="Rebuild what differs from the stored messages.")
@add_global_options()
def verify_database(*, repair: bool) -> None:
    """Recount everything from the stored messages, and report any difference."""
    paths = get_app_paths()
    segment_ids = _report_inconsistencies(paths)
    if segment_ids and repair:
        dropped_count = asyncio.run(_repair_segments(paths, segment_ids))
        print_stdout(f"Repaired {paths.database_path}.")
        if dropped_count:
            print_stdout(f"Dropped {format_count(dropped_count, 'unreadable message')}; `!train` learns them again.")
        segment_ids = _report_inconsistencies(paths)
    if segment_ids:
        hint = "`mimic restore` replaces it with a backup." if repair else "`mimic verify --repair` rebuilds it."
        raise UserError(f"{paths.database_path} differs from a recount. {hint}")


def _report_inconsistencies(paths: AppPaths) -> set[int]:
    """Print the inconsistencies, and return the ids of the segments that have any."""
    with open_reader(paths, check_integrity=True) as reader:
        inconsistencies = list(find_inconsistencies(reader))
        message_count = MessageFilter().count_messages(reader)
    for inconsistency in inconsistencies:
        print_stdout(inconsistency.description)
    if not inconsistencies:
        print_stdout(f"{paths.database_path} is clean: the counts match its {format_count(message_count, 'message')}.")
    return {inconsistency.segment_id for inconsistency in inconsistencies}


async def _repair_segments(paths: AppPaths, segment_ids: set[int]) -> int:
    """Return the number of messages that could not be decoded and were deleted."""
    async with open_writer(paths, check_integrity=False) as database:
        dropped_count = sum([await repair_segment(database, segment_id) for segment_id in sorted(segment_ids)])
        await complete_pending_deletions(database)
    return dropped_count
