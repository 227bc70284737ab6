import logging

import pytest
from hypothesis import settings

from bot.demo.fake_discord import FakeDiscord
from tests.support.faults import FaultInjector
from tests.support.harness import AdjustableClock, BotHarness

SUPPRESS_EMBEDS = 1 << 2

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    """Keep the tests from reading the config, token or database of the user who runs them."""
    for name in (
        "MIMIC_TOKEN",
        "MIMIC_CONFIG",
        "MIMIC_DATABASE",
        "MIMIC_KEY_FILE",
        "MIMIC_BACKUP_DIRECTORY",
        "NOTIFY_SOCKET",
    ):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
async def stopped_harness(tmp_path, caplog):
    """A harness whose bot is not started. The test fails if the bot logs an error, pings or allows an embed."""
    clock = AdjustableClock()
    async with FakeDiscord(clock) as discord:
        harness = BotHarness(discord, clock, tmp_path / "mimic.db")
        try:
            yield harness
        finally:
            await harness.stop_bot()
    assert not discord.server.unknown_routes
    assert not [post for post in discord.posts + discord.edits if post.notified_ids or not post.flags & SUPPRESS_EMBEDS]
    errors = [record for record in caplog.get_records("call") + caplog.records if record.levelno >= logging.ERROR]
    assert not [record for record in errors if not record.getMessage().startswith("Attempting a reconnect")]


@pytest.fixture
async def harness(stopped_harness):
    await stopped_harness.start_bot()
    return stopped_harness


@pytest.fixture
def faults(stopped_harness):
    return FaultInjector(stopped_harness.discord)
