"""Determine whether the bot is healthy, and report it to `mimic status`, `/healthz`, the metrics and systemd."""

import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import discord

from bot.runtime.locks import get_status_path
from bot.runtime.metrics import Metrics
from bot.runtime.status_file import StatusReport, write_status_report
from bot.runtime.systemd import notify_systemd
from bot.runtime.tasks import TaskRegistry
from bot.runtime.version import VERSION
from models.storage.database import Database
lazy from bot.runtime.monitoring_server import serve_monitoring

log = logging.getLogger(__name__)

GATEWAY_PROBLEM = "The bot is not connected to Discord."
WRITE_PROBLEM = "Writes to the database fail. The bot's log has the cause."

_SAMPLE_INTERVAL_SECONDS = 1
_LAG_SAMPLE_COUNT = 60
_STATUS_FILE_INTERVAL_SECONDS = 10
# Discord's heartbeat interval is 41.25 s. discord.py notices a silent connection only after up to 101 s.
_HEARTBEAT_TIMEOUT_SECONDS = 50
_WRITE_PROBE_INTERVAL_SECONDS = 20
_WRITE_PROBE_TIMEOUT_SECONDS = 50
# Longer than the probe interval plus the lock timeout, so that a lasting failure is reported without gaps.
_WRITE_FAILURE_WINDOW_SECONDS = 40


class HealthService:
    """`monotonic_clock` must be `time.monotonic` outside tests, because other processes compare its values."""

    def __init__(
        self,
        client: discord.AutoShardedClient,
        database: Database,
        metrics: Metrics,
        monitoring_address: tuple[str, int] | None,
        monotonic_clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._client = client
        self._database = database
        self._metrics = metrics
        self._monitoring_address = monitoring_address
        self._clock = monotonic_clock
        self._shard_ids: Sequence[int] = client.shard_ids or [0]
        self._status_path = get_status_path(Path(database.reader.name), min(self._shard_ids))
        self._started_at = self._last_probe_time = monotonic_clock()
        self._failed_write_count = 0
        self._last_write_failure_time: float | None = None
        # By shard id: the latest heartbeat latency, and when it was first seen.
        self._heartbeats: dict[int, tuple[float, float]] = {}
        self._lag_samples: deque[float] = deque(maxlen=_LAG_SAMPLE_COUNT)
        self._report = self._build_report(self._started_at)
        self._written_report: StatusReport | None = None
        metrics.healthy.set_function(lambda: not self.get_problems())

    @asynccontextmanager
    async def run_monitoring(self) -> AsyncIterator[None]:
        """Report the bot's health until the block ends. Enter it before the login, which an outage can delay."""
        tasks = TaskRegistry()
        with ExitStack() as stack:
            stack.enter_context(self._metrics.count_logged_errors())
            if self._monitoring_address:
                stack.enter_context(
                    serve_monitoring(self._monitoring_address, self._metrics.registry, self.get_problems)
                )
            notify_systemd("READY=1")
            tasks.start_periodic_task(self.update_report, _SAMPLE_INTERVAL_SECONDS)
            tasks.start_periodic_task(self.probe_writes, _WRITE_PROBE_INTERVAL_SECONDS)
            try:
                yield
            finally:
                await tasks.stop_all_tasks()
                notify_systemd("STOPPING=1")
                with suppress(OSError):
                    self._status_path.unlink()

    def get_problems(self) -> list[str]:
        """Return why the bot is unhealthy. Safe to call from any thread, also while the event loop is blocked."""
        return self._report.get_problems(self._clock())

    async def probe_writes(self) -> None:
        """Commit a small change, so that an idle bot also notices a full disk or a held lock."""
        async with self._database.open_transaction() as tx:
            await tx.set_metadata("write_probe", time.time_ns())
        self._last_probe_time = self._clock()

    async def update_report(self) -> None:
        now, previous_report = self._clock(), self._report
        self._lag_samples.append(max(now - previous_report.updated_at - _SAMPLE_INTERVAL_SECONDS, 0))
        self._metrics.event_loop_lag_seconds.set(max(self._lag_samples))
        self._report = report = self._build_report(now)
        if WRITE_PROBLEM in previous_report.problems and WRITE_PROBLEM not in report.problems:
            log.info("Writes to the database succeed again.")
        written = self._written_report
        if (
            written is None
            or (written.problems, written.guild_count) != (report.problems, report.guild_count)
            or now - written.updated_at >= _STATUS_FILE_INTERVAL_SECONDS
        ):
            self._written_report = report
            self._publish_report(report)

    def _publish_report(self, report: StatusReport) -> None:
        # The watchdog covers only a blocked event loop: a restart fixes neither an outage nor a full disk.
        notify_systemd(f"WATCHDOG=1\nSTATUS={' '.join(report.problems) or 'Connected.'}")
        try:
            write_status_report(self._status_path, report)
        except OSError as error:
            log.warning("Cannot write %s: %s.", self._status_path, error.strerror)
            self._last_write_failure_time = report.updated_at

    def _build_report(self, now: float) -> StatusReport:
        checks = {GATEWAY_PROBLEM: self._is_connected(now), WRITE_PROBLEM: self._are_writes_succeeding(now)}
        return StatusReport(
            version=VERSION,
            started_at=self._started_at,
            updated_at=now,
            shard_ids=list(self._shard_ids),
            guild_count=len(self._client.guilds),
            queue_depths=self._metrics.sample_queue_depths(),
            problems=[problem for problem, has_passed in checks.items() if not has_passed],
        )

    def _is_connected(self, now: float) -> bool:
        """Return whether every shard is open and gets heartbeat acknowledgements, each of which sets a new latency."""
        shards = self._client.shards
        for shard_id, shard in shards.items():
            if shard.is_closed():
                self._heartbeats.pop(shard_id, None)
            elif shard_id not in self._heartbeats or self._heartbeats[shard_id][0] != shard.latency:
                self._heartbeats[shard_id] = shard.latency, now
        return self._client.is_ready() and all(
            shard_id in self._heartbeats and now - self._heartbeats[shard_id][1] < _HEARTBEAT_TIMEOUT_SECONDS
            for shard_id in shards
        )

    def _are_writes_succeeding(self, now: float) -> bool:
        # A full disk can accept the probe, which fits the existing WAL, and still refuse larger transactions.
        if self._database.failed_write_count != self._failed_write_count:
            self._failed_write_count, self._last_write_failure_time = self._database.failed_write_count, now
        failure_time = self._last_write_failure_time
        has_recent_failure = failure_time is not None and now - failure_time < _WRITE_FAILURE_WINDOW_SECONDS
        return not has_recent_failure and now - self._last_probe_time < _WRITE_PROBE_TIMEOUT_SECONDS
