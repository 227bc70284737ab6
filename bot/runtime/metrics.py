"""Prometheus metrics. No metric or label holds message text, or the id of a member, a channel or a server."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, get_args, override

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

type ReplyKind = Literal["command", "reply", "autopost"]

_GENERATION_BUCKETS_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class _CountingHandler(logging.Handler):
    def __init__(self, counter: Counter) -> None:
        super().__init__(logging.WARNING)
        self._counters = {level: counter.labels(level) for level in ("warning", "error")}

    @override
    def emit(self, record: logging.LogRecord) -> None:
        self._counters["error" if record.levelno >= logging.ERROR else "warning"].inc()


class Metrics:
    """The metrics of one bot, in a registry of their own. Every counter and histogram is thread-safe."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.messages_received = Counter("mimic_messages_received", "Messages from the gateway.", registry=registry)
        self.messages_learned = Counter("mimic_messages_learned", "Messages stored.", registry=registry)
        self.generation_seconds = Histogram(
            "mimic_generation_seconds",
            "Duration of one generation job.",
            buckets=_GENERATION_BUCKETS_SECONDS,
            registry=registry,
        )
        self.recheck_requests = Counter("mimic_recheck_requests", "Pages of history rechecked.", registry=registry)
        self.recheck_pending_channels = Gauge(
            "mimic_recheck_pending_channels", "Channels and threads that remain to be rechecked.", registry=registry
        )
        self.event_loop_lag_seconds = Gauge(
            "mimic_event_loop_lag_seconds", "Longest timer delay in the last minute.", registry=registry
        )
        self.healthy = Gauge("mimic_healthy", "1 if /healthz answers 200, else 0.", registry=registry)
        self.last_backup_timestamp_seconds = Gauge(
            "mimic_last_backup_timestamp_seconds", "Unix time of the newest backup, or 0.", registry=registry
        )
        self._errors = Counter("mimic_errors", "Logged warnings and errors.", ["level"], registry=registry)
        self._replies = Counter("mimic_replies", "Generated messages sent.", ["kind"], registry=registry)
        self._queue_depth = Gauge("mimic_queue_depth", "Items waiting in a queue.", ["queue"], registry=registry)
        self._queue_depth_getters: dict[str, Callable[[], int]] = {}
        for kind in get_args(ReplyKind.__value__):
            self._replies.labels(kind)

    def count_reply(self, kind: ReplyKind) -> None:
        self._replies.labels(kind).inc()

    @contextmanager
    def count_logged_errors(self) -> Iterator[None]:
        """Count the log records of level WARNING and above until the block ends."""
        handler = _CountingHandler(self._errors)
        logging.getLogger().addHandler(handler)
        try:
            yield
        finally:
            logging.getLogger().removeHandler(handler)

    def register_queue(self, name: str, get_depth: Callable[[], int]) -> None:
        """Report `get_depth()` as the depth of the queue `name`. It is called on the event loop only."""
        self._queue_depth_getters[name] = get_depth

    def sample_queue_depths(self) -> dict[str, int]:
        """Update the queue gauges, and return their values by queue name."""
        depths = {name: get_depth() for name, get_depth in self._queue_depth_getters.items()}
        for name, depth in depths.items():
            self._queue_depth.labels(name).set(depth)
        return depths
