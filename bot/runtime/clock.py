"""The type of the injected clock."""

from collections.abc import Callable

# Returns the current Unix time in seconds. The value can jump in either direction.
type Clock = Callable[[], float]
