"""`mimic status`."""

import sys
import time
from collections import Counter
from datetime import UTC, datetime

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.options import json_option
from bot.cli.output import print_json, print_stdout
from bot.config.durations import format_duration
lazy from bot.runtime.status_file import read_bot_status


@click.command("status")
@add_global_options()
@json_option
def show_status(*, as_json: bool) -> None:
    """Report on the running bot. Exit with 0 only if it is connected, responsive and able to write."""
    paths, now = get_app_paths(), time.time()
    status = read_bot_status(paths.database_path)
    reports = status.reports
    version = reports[0].version if reports else None
    uptime_seconds = int(time.monotonic() - max(report.started_at for report in reports)) if reports else None
    guild_count = sum(report.guild_count for report in reports)
    queue_depths: Counter[str] = Counter()
    for report in reports:
        queue_depths.update(report.queue_depths)
    backup = paths.backup_directory.get_last_backup(now) if paths.config.backup else None
    backup_time = datetime.fromtimestamp(backup.timestamp, UTC).isoformat() if backup else None
    if as_json:
        print_json(
            {
                "healthy": not status.problems,
                "running": status.is_running,
                "problems": status.problems,
                "version": version,
                "uptime_seconds": uptime_seconds,
                "servers": guild_count,
                "queue": queue_depths.total(),
                "queues": queue_depths,
                "last_backup": backup_time,
            }
        )
    else:
        print_stdout("\n".join(status.problems) or "The bot is running and connected.")
        if uptime_seconds is not None:
            print_stdout(f"version      {version}\nuptime       {format_duration(uptime_seconds)}")
            print_stdout(f"servers      {guild_count}\nqueue        {queue_depths.total()}")
        if backup:
            print_stdout(f"last backup  {backup_time}, {format_duration(int(now - backup.timestamp))} ago")
        else:
            print_stdout(f"last backup  {'none yet' if paths.config.backup else 'none: the config has no [backup]'}")
    sys.exit(1 if status.problems else 0)
