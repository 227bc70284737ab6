"""`mimic stats`."""

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.options import json_option
from bot.cli.output import print_json, print_stderr, print_stdout
lazy from bot.cli.database_access import open_reader
lazy from models.analysis.tables import format_table
lazy from models.storage.repositories.channels import get_listened_channel_ids
lazy from models.storage.sources import get_all_sources
lazy from models.text.plurals import format_count

type _Row = dict[str, object]


@click.command("stats")
@add_global_options()
@json_option
def show_statistics(*, as_json: bool) -> None:
    """List the learned channels and styles."""
    paths = get_app_paths()
    with open_reader(paths) as reader:
        sources, listened_ids = get_all_sources(reader), set(get_listened_channel_ids(reader))
    channel_rows: list[_Row] = []
    style_rows: list[_Row] = []
    for source in sources:
        columns = {
            "messages": source.message_count + source.quarantined_count,
            "server": str(source.guild_id) if source.guild_id else None,
        }
        if source.channel_id:
            channel_rows.append(
                {"id": str(source.channel_id), **columns, "listening": source.channel_id in listened_ids}
            )
        else:
            style_rows.append({"name": source.style, **columns, "kind": source.kind})
    quarantined_count = sum(source.quarantined_count for source in sources)
    if as_json:
        print_json({"channels": channel_rows, "styles": style_rows, "quarantined": quarantined_count})
        return
    print_stderr(f"{paths.database_path}, {paths.database_path.stat().st_size / 1e6:,.1f} MB")
    tables = [_format_rows(title, rows) for title, rows in (("channel", channel_rows), ("style", style_rows)) if rows]
    print_stdout("\n\n".join(tables) or "Nothing is learned yet. Run `!train` in Discord, or `mimic import FILE`.")
    if quarantined_count:
        print_stdout(f"\nIn no voice, for holding a secret or a link: {format_count(quarantined_count, 'message')}.")


def _format_rows(title: str, rows: list[_Row]) -> str:
    """Format `rows` as a table, with `title` as the heading of the first column."""
    header = [title, *list(rows[0])[1:]]
    return format_table([header, *([_format_cell(value) for value in row.values()] for row in rows)])


def _format_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else str(value or "-")
