"""The specification of a scheduled post, and the computation of its run times."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import Self

from cronsim import CronSim

from bot.config.durations import DAY, HOUR, MINUTE, format_duration
from bot.config.recurrence import MINUTES_PER_DAY, parse_cron, parse_interval, parse_quiet_hours
from bot.config.time_zones import load_time_zone, parse_time_zone
from models.errors import UserError

MAX_SCHEDULES_PER_CHANNEL = 10
MISFIRE_GRACE_SECONDS = HOUR
# A cron expression has the same times on each of its days, so a few days show whether all of them are quiet.
_MAX_QUIET_CRON_DAYS = 4


@dataclass(frozen=True)
class PostContent:
    """What a schedule posts: a quiz round, or text with the options of `!mimic`. None selects the default."""

    is_quiz: bool = False
    topic: str = ""
    start: str = ""
    chaos: int | None = None
    min_words: int | None = None
    max_words: int | None = None
    sentences: int = 1

    def format_options(self) -> list[str]:
        word_range = "-".join(map(str, dict.fromkeys((self.min_words, self.max_words)))) if self.max_words else None
        values = {
            "topic": self.topic or None,
            "start": self.start or None,
            "chaos": self.chaos,
            "words": word_range,
            "sentences": self.sentences if self.sentences > 1 else None,
        }
        options = [f"{name}:{value}" for name, value in values.items() if value is not None]
        return ["quiz"] if self.is_quiz else options


@dataclass(frozen=True)
class ScheduleSpec:
    """An interval of `every` seconds, a random one from `every` to `max_every`, or a `cron` expression.

    `quiet_from` and `quiet_until` are minutes of the local day. `label` is the timing as it was typed. The field names
    are the keys of the stored JSON.
    """

    every: int = 0
    cron: str = ""
    timezone: str = "UTC"
    voice: str = ""
    quiet_from: int = 0
    quiet_until: int = 0
    always: bool = False
    max_every: int = 0
    content: PostContent = field(default_factory=PostContent)
    label: str = field(default="", compare=False)

    @classmethod
    def parse_options(cls, *, every: str, cron: str, timezone: str, voice: str, quiet: str, always: bool) -> Self:
        """Build a schedule from the texts of its options. `voice` is already in its stored form."""
        if bool(every) == bool(cron):
            raise UserError("A schedule takes either `every`, such as `6h`, or `cron`, such as `0 9 * * 1`.")
        min_seconds, max_seconds = parse_interval(every) if every else (0, 0)
        return cls(
            min_seconds,
            cron and parse_cron(cron),
            parse_time_zone(timezone),
            voice,
            *parse_quiet_hours(quiet),
            always,
            max_seconds if max_seconds > min_seconds else 0,
            label=f"every {every.strip()}" if every else f"cron {cron.strip()}",
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"content": PostContent(**fields.get("content", {}))})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def get_next_run_time(self, timestamp: float, anchor: float, rng: Random) -> float | None:
        """Return the first run time after `timestamp` outside the quiet hours, or None if there is none.

        A fixed interval runs at `anchor + n * every`. If all of those within a day are quiet, it runs when the quiet
        hours end.
        """
        if self.cron:
            return self._get_next_cron_time(timestamp)
        if self.max_every:
            run_time = timestamp + rng.uniform(self.every, self.max_every)
            return self._get_quiet_end(run_time) if self.is_quiet(run_time) else run_time
        first_run_time = run_time = anchor + ((timestamp - anchor) // self.every + 1) * self.every
        while self.is_quiet(run_time):
            run_time += self.every
            if run_time - first_run_time >= DAY:
                return self._get_quiet_end(first_run_time)
        return run_time

    def get_claimable_run_time(self, due_time: float, now: float, rng: Random) -> float | None:
        """Return the run time that a post at `now` serves, or None if all runs since `due_time` are too late."""
        grace_start = now - MISFIRE_GRACE_SECONDS
        run_time = due_time if due_time >= grace_start else self.get_next_run_time(grace_start, due_time, rng)
        return run_time if run_time is not None and run_time <= now and not self.is_quiet(now) else None

    def is_quiet(self, timestamp: float) -> bool:
        return self._get_remaining_quiet_minutes(self.to_local_time(timestamp)) > 0

    def to_local_time(self, timestamp: float) -> datetime:
        return datetime.fromtimestamp(timestamp, load_time_zone(self.timezone))

    def format_options(self) -> str:
        """Return the timing as it was typed, and the options other than the voice and the time zone."""
        parts = [self.label or (f"every {format_duration(self.every)}" if self.every else f"cron {self.cron}")]
        if self.quiet_from != self.quiet_until:
            bounds = (f"{minute // 60}:{minute % 60:02}" for minute in (self.quiet_from, self.quiet_until))
            parts.append(f"quiet:{'-'.join(bounds)}")
        if self.always:
            parts.append("always")
        return " ".join([*parts, *self.content.format_options()])

    def _get_next_cron_time(self, timestamp: float) -> float | None:
        quiet_dates = set()
        for local_time in CronSim(self.cron, self.to_local_time(timestamp)):
            # During the repeated DST hour, cronsim can yield a time earlier than `timestamp`.
            if local_time.timestamp() > timestamp and not self._get_remaining_quiet_minutes(local_time):
                return local_time.timestamp()
            quiet_dates.add(local_time.date())
            if len(quiet_dates) > _MAX_QUIET_CRON_DAYS:
                break
        return None

    def _get_remaining_quiet_minutes(self, local_time: datetime) -> int:
        elapsed_minutes = (local_time.hour * 60 + local_time.minute - self.quiet_from) % MINUTES_PER_DAY
        return max(0, (self.quiet_until - self.quiet_from) % MINUTES_PER_DAY - elapsed_minutes)

    def _get_quiet_end(self, timestamp: float) -> float:
        """Return the start of the first minute after `timestamp` that is not quiet."""
        local_time = self.to_local_time(timestamp).replace(second=0, microsecond=0)
        remaining = timedelta(minutes=self._get_remaining_quiet_minutes(local_time))
        # The local end can be repeated or skipped by a DST change, so the search starts an hour before it.
        end_time = max(local_time.timestamp(), (local_time + remaining).timestamp() - HOUR)
        while self.is_quiet(end_time):
            end_time += MINUTE
        return end_time
