"""`mimic forget`."""

import time
lazy import asyncio

import click

from bot.cli.global_options import get_app_paths
from bot.cli.message_options import MessageFilterOptions, add_message_options
from bot.cli.options import yes_option
from bot.cli.output import print_stderr, print_stdout, require_confirmation
from bot.config.paths import AppPaths
from bot.runtime.locks import CONCURRENT_WRITE_DELAY_SECONDS, is_bot_running
from models.message import timestamp_to_snowflake
from models.text.plurals import format_count
lazy from bot.cli.database_access import open_reader, open_writer, update_erasure_record
lazy from models.operations.delete import DeletionRequest, delete_messages
lazy from models.storage.deletion import compact_database
lazy from models.storage.message_filter import MessageFilter


@click.command("forget")
@add_message_options
@yes_option
def forget_messages(options: MessageFilterOptions, *, is_confirmed: bool) -> None:
    """Erase stored messages.

    A member's never return. A channel is no longer listened to, and `!train` can learn it again.
    """
    paths = get_app_paths()
    with open_reader(paths, check_integrity=True) as reader:
        request = _build_request(options, options.build_filter(reader))
        message_count = request.count_messages(reader)
    description = f"This erases {format_count(message_count, 'message')} from {paths.database_path}."
    require_confirmation(description, is_confirmed=is_confirmed)
    erased_count = asyncio.run(_apply_request(paths, request))
    print_stdout(f"Erased {format_count(erased_count, 'message')} from {paths.database_path}.")
    update_erasure_record(paths)


def _build_request(options: MessageFilterOptions, message_filter: MessageFilter) -> DeletionRequest:
    if not (options.style or options.file_name):
        if options.author_id:
            end_id = timestamp_to_snowflake(time.time())
            return DeletionRequest.for_member(
                options.author_id, end_id, guild_id=options.guild_id, channel_id=options.channel_id
            )
        if options.channel_id:
            return DeletionRequest.for_channel(options.channel_id, guild_id=options.guild_id)
    return DeletionRequest(message_filter, is_permanent=options.author_id is not None)


async def _apply_request(paths: AppPaths, request: DeletionRequest) -> int:
    has_running_bot = is_bot_running(paths.database_path)
    async with open_writer(paths, check_integrity=False) as database:
        delay_seconds = CONCURRENT_WRITE_DELAY_SECONDS if has_running_bot else 0
        result = await delete_messages(database, request, delay_seconds=delay_seconds)
        if not result.is_wal_truncated:
            print_stderr("A backup or an export is reading the database. The text leaves its files when that ends.")
        elif result.message_count and not has_running_bot:
            await compact_database(database, time.time())
    return result.message_count
