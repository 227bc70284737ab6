"""The gateway protocol: HELLO, IDENTIFY, RESUME, heartbeats, member requests and disconnection."""

import asyncio
import json

from aiohttp import WSMsgType, web

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.entities import Guild, Json
from bot.demo.fake_discord.sessions import Connection, Intent, Opcode, Session
from bot.demo.fake_discord.state import ServerState
from bot.demo.fake_discord.waiting import ActivityNotifier

_SESSION_ENDING_CLOSE_CODES = (1000, 1001)
# With an immediate ACK, discord.py can record it before the send time, and then warns of a full interval of latency.
_HEARTBEAT_ACK_DELAY_SECONDS = 0.05
_MAX_REQUESTED_MEMBERS = 100


class GatewayCloseError(Exception):
    """Closes the WebSocket with one of Discord's close codes."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Gateway:
    def __init__(self, state: ServerState, notifier: ActivityNotifier) -> None:
        self._state = state
        self._notifier = notifier
        self._sessions: dict[str, Session] = {}
        self._connections: set[Connection] = set()
        self._is_available = True
        # Sent in HELLO, so a change applies to later connections.
        self.heartbeat_interval_ms = 41_250
        self.heartbeat_count = 0
        self.identify_count = 0
        self.resume_count = 0

    @property
    def is_connected(self) -> bool:
        """Whether every shard has a connected session."""
        sessions = [session for session in self._sessions.values() if session.connection]
        return bool(sessions) and len({session.shard_id for session in sessions}) >= sessions[0].shard_count

    def get_sessions(self, guild: Guild | None) -> list[Session]:
        return [session for session in self._sessions.values() if session.handles_guild(guild)]

    def drop_sockets(self) -> None:
        """Abort every TCP connection. The sessions can be resumed."""
        for connection in self._connections:
            connection.abort_transport()

    async def close_sockets(self, code: int) -> None:
        """Close every WebSocket with `code`, such as 4004 (token reset) or 4014 (intent removed)."""
        for connection in list(self._connections):
            connection.detach_session()
            await connection.socket.close(code=code)

    def invalidate_sessions(self) -> None:
        """Force a new IDENTIFY. Events until then are not replayed."""
        for session in self._sessions.values():
            if connection := session.connection:
                connection.detach_session()
                connection.send_opcode(Opcode.INVALID_SESSION, data=False)
        self._sessions.clear()

    def start_outage(self) -> None:
        """Discard all sessions, and answer new connections with HTTP 503 until `end_outage`. REST stays available."""
        self._is_available = False
        self.drop_sockets()
        self._sessions.clear()

    def end_outage(self) -> None:
        self._is_available = True

    async def wait_until_delivered(self, timeout: float | None) -> None:
        pings = {connection: connection.send_ping() for connection in self._connections if connection.session}
        await self._notifier.wait_until(
            lambda: all(connection.pong_count >= ping or not connection.is_open for connection, ping in pings.items()),
            timeout,
            "the bot to read its events",
        )

    async def handle_connection(self, request: web.Request) -> web.StreamResponse:
        if not self._is_available:
            return web.Response(status=503)
        socket = web.WebSocketResponse(compress=False, autoping=False, timeout=1)
        await socket.prepare(request)
        connection = Connection(socket, request.transport)
        connection.send_opcode(Opcode.HELLO, {"heartbeat_interval": self.heartbeat_interval_ms})
        self._connections.add(connection)
        writer = asyncio.create_task(connection.write_frames())
        try:
            await self._read_frames(connection)
        except GatewayCloseError as error:
            await socket.close(code=error.code, message=str(error).encode())
        finally:
            writer.cancel()
            connection.detach_session()
            connection.is_open = False
            self._connections.discard(connection)
            self._notifier.notify_waiters()
        return socket

    async def _read_frames(self, connection: Connection) -> None:
        while (frame := await connection.socket.receive()).type in (WSMsgType.TEXT, WSMsgType.PONG):
            if frame.type is WSMsgType.PONG:
                connection.pong_count += 1
            else:
                self._handle_frame(connection, json.loads(frame.data))
            self._notifier.notify_waiters()
        if frame.type is WSMsgType.CLOSE and frame.data in _SESSION_ENDING_CLOSE_CODES and connection.session:
            del self._sessions[connection.session.id]

    def _handle_frame(self, connection: Connection, frame: Json) -> None:
        match frame["op"]:
            case Opcode.HEARTBEAT:
                self._handle_heartbeat(connection, frame["d"] or 0)
            case Opcode.IDENTIFY:
                self._handle_identify(connection, frame["d"])
            case Opcode.RESUME:
                self._handle_resume(connection, frame["d"])
            case Opcode.REQUEST_GUILD_MEMBERS:
                self._handle_member_request(connection, frame["d"])
            case Opcode.PRESENCE_UPDATE:
                pass
            case _:
                raise GatewayCloseError(4001, "Unknown opcode.")

    def _handle_heartbeat(self, connection: Connection, sequence: int) -> None:
        self.heartbeat_count += 1
        if connection.session:
            connection.session.acknowledge_sequence(sequence)
        loop = asyncio.get_running_loop()
        loop.call_later(_HEARTBEAT_ACK_DELAY_SECONDS, connection.send_opcode, Opcode.HEARTBEAT_ACK)

    def _authenticate_connection(self, connection: Connection, data: Json) -> None:
        if connection.session:
            raise GatewayCloseError(4005, "Already authenticated.")
        if data["token"].removeprefix("Bot ") != self._state.token:
            raise GatewayCloseError(4004, "Authentication failed.")

    def _handle_identify(self, connection: Connection, data: Json) -> None:
        self._authenticate_connection(connection, data)
        shard_id, shard_count = data.get("shard", (0, 1))
        if not 0 <= shard_id < shard_count:
            raise GatewayCloseError(4010, "Invalid shard.")
        disallowed_intents = Intent.GUILD_MEMBERS | Intent.GUILD_PRESENCES
        if not self._state.message_content:
            disallowed_intents |= Intent.MESSAGE_CONTENT
        if data["intents"] & disallowed_intents:
            raise GatewayCloseError(4014, "Disallowed intent(s).")
        # Discard this shard's disconnected sessions: that of a killed client would buffer events indefinitely.
        self._sessions = {
            session_id: session
            for session_id, session in self._sessions.items()
            if session.connection or session.shard_id != shard_id
        }
        session = Session(shard_id, shard_count, data["intents"])
        session.attach_connection(connection)
        self._sessions[session.id] = session
        self.identify_count += 1
        self._dispatch_ready(session)

    def _dispatch_ready(self, session: Session) -> None:
        state = self._state
        guilds = [guild for guild in state.get_joined_guilds() if session.handles_guild(guild)]
        data = {
            "v": 10,
            "user": payloads.serialize_user(state.bot),
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
            "session_id": session.id,
            "resume_gateway_url": state.gateway_url,
            "shard": [session.shard_id, session.shard_count],
            "application": {"id": str(state.bot.id), "flags": payloads.serialize_application(state)["flags"]},
        }
        session.dispatch_event("READY", data)
        for guild in guilds:
            if guild.available and session.intents & Intent.GUILDS:
                guild_data = payloads.serialize_gateway_guild(state, guild)
                session.dispatch_event("GUILD_CREATE", guild_data | {"unavailable": False})

    def _handle_resume(self, connection: Connection, data: Json) -> None:
        self._authenticate_connection(connection, data)
        session = self._sessions.get(data["session_id"])
        missed_frames = session.get_frames_after(data["seq"] or 0) if session else None
        if session is None or missed_frames is None:
            connection.send_opcode(Opcode.INVALID_SESSION, data=False)
            return
        session.attach_connection(connection)
        for frame in missed_frames:
            connection.send_frame(frame)
        session.dispatch_event("RESUMED", {})
        self.resume_count += 1

    def _handle_member_request(self, connection: Connection, data: Json) -> None:
        """Look up members by `user_ids` or `query`. Listing all members needs an intent that is never granted."""
        if connection.session is None:
            raise GatewayCloseError(4003, "Not authenticated.")
        guild = self._state.guilds.get(int(data["guild_id"]))
        if guild is None or self._state.bot not in guild.members:
            return
        if user_ids := data.get("user_ids"):
            users = [user for user_id in user_ids if (user := self._state.users.get(int(user_id))) in guild.members]
        else:
            users = guild.search_members(data["query"])[: data["limit"]] if data.get("query") else []
        chunk = {
            "guild_id": str(guild.id),
            "members": [payloads.serialize_member(guild, user) for user in users[:_MAX_REQUESTED_MEMBERS]],
            "chunk_index": 0,
            "chunk_count": 1,
            "nonce": data.get("nonce"),
        }
        connection.session.dispatch_event("GUILD_MEMBERS_CHUNK", chunk)
