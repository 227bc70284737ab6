import asyncio
import json
from types import SimpleNamespace

import discord
import pytest
import yarl
from discord.ext import commands
from discord.gateway import DiscordWebSocket
from discord.http import Route

from bot.demo.fake_discord import FakeDiscord


class Client(commands.AutoShardedBot):
    """A plain discord.py bot that records its events."""

    def __init__(self, message_content=True):
        intents = discord.Intents(
            guilds=True, messages=True, reactions=True, expressions=True, message_content=message_content
        )
        super().__init__(
            "!",
            intents=intents,
            guild_ready_timeout=0.02,
            max_messages=None,
            help_command=None,
            enable_debug_events=True,
        )
        self.events = []

    async def before_identify_hook(self, shard_id, *, initial=False):
        """Skip the default delay of 5 s."""

    def dispatch(self, event, /, *args, **kwargs):
        self.events.append((event, args))
        super().dispatch(event, *args, **kwargs)

    def get_events(self, name):
        return [args[0] for event, args in self.events if event == name]

    def get_raw_events(self, name):
        frames = map(json.loads, self.get_events("socket_raw_receive"))
        return [frame["d"] for frame in frames if frame["t"] == name]


@pytest.fixture
async def fake(monkeypatch):
    async with FakeDiscord() as fake:
        monkeypatch.setattr(Route, "BASE", fake.api_url)
        monkeypatch.setattr(DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(fake.gateway_url))
        yield fake
    assert fake.server.unknown_routes == []


@pytest.fixture
def fake_guild(fake):
    guild = fake.add_guild("Guild")
    return SimpleNamespace(
        guild=guild, general=fake.add_channel(guild, "general"), member=fake.add_member(guild, "ann")
    )


@pytest.fixture
async def connect_client(fake):
    clients = []

    async def connect_client(token=fake.token, **options):
        client = Client(**options)
        task = asyncio.create_task(client.start(token))
        ready = asyncio.Event()
        client.add_listener(make_event_listener(ready), "on_ready")
        task.add_done_callback(lambda _: ready.set())
        clients.append((client, task))
        await asyncio.wait_for(ready.wait(), 10)
        if task.done():
            task.result()
        return client

    yield connect_client
    for client, task in clients:
        if task.done():
            await client.http.close()
        else:
            await client.close()
            await task


def make_event_listener(event):
    async def set_event():
        event.set()

    return set_event


@pytest.fixture
async def client(fake_guild, connect_client):
    return await connect_client()


@pytest.fixture
def channel(fake_guild, client):
    return client.get_channel(fake_guild.general.id)
