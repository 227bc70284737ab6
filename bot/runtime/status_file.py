"""The health report of a running bot, which `mimic status` reads from a file beside the database."""

import time
from pathlib import Path

import msgspec

from bot.runtime.locks import get_running_shard_ids, get_status_path

# A report is rewritten at least every 10 seconds, unless the event loop is blocked or the disk refuses the write.
MAX_REPORT_AGE_SECONDS = 30


class StatusReport(msgspec.Struct, frozen=True):
    """The state of one bot process. The times are from `time.monotonic`, which all processes of a machine share."""

    version: str
    started_at: float
    updated_at: float
    shard_ids: list[int]
    guild_count: int
    queue_depths: dict[str, int]
    problems: list[str]

    def get_problems(self, now: float) -> list[str]:
        """Return why the bot is unhealthy at the monotonic time `now`. The list is empty if it is healthy."""
        age = abs(now - self.updated_at)
        if age > MAX_REPORT_AGE_SECONDS:
            return [f"The bot has not reported for {age:.0f} s: its event loop is blocked, or it cannot write to disk."]
        return self.problems


class BotStatus(msgspec.Struct, frozen=True):
    """The combined state of all bot processes on one database."""

    is_running: bool
    reports: list[StatusReport]
    problems: list[str]


def write_status_report(path: Path, report: StatusReport) -> None:
    temporary_path = path.with_name(f".{path.name}.tmp")
    temporary_path.touch(0o600)
    temporary_path.write_bytes(msgspec.json.encode(report))
    temporary_path.replace(path)


def read_bot_status(database_path: Path) -> BotStatus:
    """Read the report of each process that holds a shard lock. A report without a lock is left from a crash."""
    shard_ids = get_running_shard_ids(database_path)
    if not shard_ids:
        return BotStatus(is_running=False, reports=[], problems=[f"No bot is running on {database_path}."])
    reports: list[StatusReport] = []
    problems: list[str] = []
    for shard_id in shard_ids:
        if any(shard_id in report.shard_ids for report in reports):
            continue
        try:
            report = msgspec.json.decode(get_status_path(database_path, shard_id).read_bytes(), type=StatusReport)
        except FileNotFoundError, msgspec.DecodeError:
            problems.append("The bot has not reported yet: it is starting, or it cannot write to disk.")
        except OSError as error:
            problems.append(f"Cannot read the bot's status file: {error.strerror}. Run this as the bot's user.")
        else:
            reports.append(report)
            problems += report.get_problems(time.monotonic())
    return BotStatus(is_running=True, reports=reports, problems=list(dict.fromkeys(problems)))
