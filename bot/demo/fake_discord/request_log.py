"""The log of the bot's HTTP requests."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

# The statuses that count towards Discord's limit on invalid requests.
_REFUSED_STATUSES = (401, 403, 429)


@dataclass(slots=True)
class RequestRecord:
    """`route` has the form `GET /channels/1/messages`. `status` is None until the response is complete."""

    route: str
    query: Mapping[str, str]
    timestamp: float
    status: int | None = None


class RequestLog(list[RequestRecord]):
    """Requests in order of arrival, timed by the fake Discord's clock. Each `pattern` is a glob over `route`."""

    def find_requests(self, pattern: str) -> list[RequestRecord]:
        return [record for record in self if fnmatchcase(record.route, pattern)]

    def find_refused_requests(self) -> list[RequestRecord]:
        """Return the requests that were answered with 401, 403 or 429."""
        return [record for record in self if record.status in _REFUSED_STATUSES]

    def get_peak_count(self, pattern: str, window_seconds: float) -> int:
        """Return the highest number of matching requests in any period of `window_seconds`."""
        timestamps = sorted(record.timestamp for record in self.find_requests(pattern))
        counts = (bisect_left(timestamps, start + window_seconds) - index for index, start in enumerate(timestamps))
        return max(counts, default=0)
