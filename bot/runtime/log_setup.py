"""Logging to stderr. The log never contains the token or message text, at any level."""

import logging
import traceback
from typing import Any, override

_MAX_TRACEBACK_ENTRIES = 200


class _RedactingFormatter(logging.Formatter):
    @override
    def formatException(self, ei: Any) -> str:
        """Format the frames and the type of each chained exception. Omit its message, which could quote any text."""
        entries: list[str] = []
        error: BaseException | None = ei[1]
        while error and len(entries) < _MAX_TRACEBACK_ENTRIES:
            entries += [*traceback.format_tb(error.__traceback__), f"{type(error).__qualname__}\n"]
            error = error.__cause__
        return "".join(entries).rstrip()


def configure_logging(level: int = logging.INFO) -> None:
    """Log Mimic's records at `level` and above, and libraries' records at WARNING and above."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    # Below WARNING, discord.py logs session ids and whole payloads, and aiosqlite logs bound values.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    for package in ("bot", "models"):
        logging.getLogger(package).setLevel(level)
