"""The sd_notify protocol, for the unit's `Type=notify` and `WatchdogSec`."""

import os
import socket
from contextlib import suppress


def notify_systemd(state: str) -> None:
    """Send `state`, such as `READY=1`, to the socket in NOTIFY_SOCKET. Do nothing if that is unset."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as connection:
            connection.sendto(state.encode(), f"\0{address[1:]}" if address.startswith("@") else address)
