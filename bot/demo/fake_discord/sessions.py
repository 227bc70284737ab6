"""Gateway connections, and the sessions that can be resumed across them."""

import asyncio
import secrets
from collections import deque
from contextlib import suppress
from enum import IntEnum
from itertools import islice

import msgspec
from aiohttp import WSMsgType, web

from bot.demo.fake_discord.entities import Guild
from bot.demo.fake_discord.snowflakes import TIMESTAMP_SHIFT


class Opcode(IntEnum):
    DISPATCH = 0
    HEARTBEAT = 1
    IDENTIFY = 2
    PRESENCE_UPDATE = 3
    RESUME = 6
    REQUEST_GUILD_MEMBERS = 8
    INVALID_SESSION = 9
    HELLO = 10
    HEARTBEAT_ACK = 11


class Intent(IntEnum):
    GUILDS = 1 << 0
    GUILD_MEMBERS = 1 << 1
    GUILD_EXPRESSIONS = 1 << 3
    GUILD_PRESENCES = 1 << 8
    GUILD_MESSAGES = 1 << 9
    GUILD_MESSAGE_REACTIONS = 1 << 10
    DIRECT_MESSAGES = 1 << 12
    DIRECT_MESSAGE_REACTIONS = 1 << 13
    MESSAGE_CONTENT = 1 << 15


class Connection:
    """A WebSocket whose frames are sent in the order in which they were queued."""

    def __init__(self, socket: web.WebSocketResponse, transport: asyncio.Transport | None) -> None:
        self.socket = socket
        self.session: Session | None = None
        self.ping_count = 0
        self.pong_count = 0
        self.is_open = True
        self._transport = transport
        self._send_queue: asyncio.Queue[tuple[bytes, WSMsgType]] = asyncio.Queue()

    def send_frame(self, frame: bytes) -> None:
        self._send_queue.put_nowait((frame, WSMsgType.TEXT))

    def send_opcode(self, opcode: Opcode, data: object = None) -> None:
        self.send_frame(msgspec.json.encode({"op": opcode, "d": data, "s": None, "t": None}))

    def send_ping(self) -> int:
        """Queue a ping and return its number. The client sends the pong after reading all earlier frames."""
        self._send_queue.put_nowait((b"", WSMsgType.PING))
        self.ping_count += 1
        return self.ping_count

    async def write_frames(self) -> None:
        with suppress(ConnectionError):
            while True:
                await self.socket.send_frame(*await self._send_queue.get())

    def detach_session(self) -> None:
        if self.session:
            self.session.connection = None
            self.session = None

    def abort_transport(self) -> None:
        self.detach_session()
        self.is_open = False
        if self._transport:
            self._transport.abort()


class Session:
    """Assigns sequence numbers to one shard's events, and buffers them for RESUME until they are acknowledged."""

    def __init__(self, shard_id: int, shard_count: int, intents: int) -> None:
        self.id = secrets.token_hex(16)
        self.shard_id = shard_id
        self.shard_count = shard_count
        self.intents = intents
        self.connection: Connection | None = None
        self._sequence = 0
        self._replay_buffer: deque[bytes] = deque()

    def handles_guild(self, guild: Guild | None) -> bool:
        """Return whether `guild` belongs to this shard. DMs (`guild` is None) belong to shard 0."""
        return self.shard_id == ((guild.id >> TIMESTAMP_SHIFT) % self.shard_count if guild else 0)

    def attach_connection(self, connection: Connection) -> None:
        if self.connection:
            self.connection.abort_transport()
        self.connection, connection.session = connection, self

    def dispatch_event(self, event_name: str, data: object) -> None:
        self._sequence += 1
        frame = msgspec.json.encode({"op": Opcode.DISPATCH, "t": event_name, "s": self._sequence, "d": data})
        self._replay_buffer.append(frame)
        if self.connection:
            self.connection.send_frame(frame)

    def acknowledge_sequence(self, sequence: int) -> None:
        while len(self._replay_buffer) > max(0, self._sequence - sequence):
            self._replay_buffer.popleft()

    def get_frames_after(self, sequence: int) -> list[bytes] | None:
        """Return the frames after `sequence`, or None if they are no longer all buffered."""
        start = len(self._replay_buffer) - (self._sequence - sequence)
        return list(islice(self._replay_buffer, start, None)) if 0 <= start <= len(self._replay_buffer) else None
