"""`mimic export`."""

import sys

import click

from bot.cli.global_options import get_app_paths
from bot.cli.message_options import MessageFilterOptions, add_message_options
from bot.cli.output import print_stderr
from models.text.plurals import format_count
lazy from bot.cli.database_access import open_reader
lazy from models.operations.export import export_messages


@click.command("export")
@add_message_options
def run_export(options: MessageFilterOptions) -> None:
    """Print stored messages as JSON Lines, which `import` reads back."""
    with open_reader(get_app_paths()) as reader:
        message_filter = options.build_filter(reader)
        sys.stdout.writelines(export_messages(reader, message_filter))
        print_stderr(f"Exported {format_count(message_filter.count_messages(reader), 'message')}.")
