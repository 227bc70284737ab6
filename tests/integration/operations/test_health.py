"""`mimic status`, `/healthz`, `/metrics` and the systemd notifications."""

import asyncio
import json
import signal
import socket
import time
import urllib.error
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.runtime.version import VERSION
from bot.services.process.health import GATEWAY_PROBLEM, WRITE_PROBLEM
from models.errors import DatabaseLockedError, UserError
from models.storage.connection import connect
from tests.support.harness import make_prefixed_messages
from tests.support.terminal import invoke_cli, run_cli, spawn_cli, wait_for_exit, write_harness_config


class MonitoredBot:
    """A bot with `[monitoring]`. Its health service and `mimic status` share a monotonic clock that tests advance."""

    def __init__(self, harness):
        self.harness = harness
        self._offset = 0
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        harness.config["monitoring"] = {"listen": f"127.0.0.1:{self.port}"}
        harness.options["monotonic_clock"] = self.monotonic

    def monotonic(self):
        return time.monotonic() + self._offset

    def advance_time(self, seconds):
        self._offset += seconds

    def fetch_path(self, path):
        """Return the status and the body. This blocks the event loop, which the server must not need."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = opener.open(f"http://127.0.0.1:{self.port}{path}", timeout=10)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def assert_problems(self, *expected_problems):
        """Assert that `/healthz` and `mimic status` agree on the problems, each given by a part of its text."""
        http_status, body = self.fetch_path("/healthz")
        result = invoke_cli(
            "--database", self.harness.database_path, "status", "--json", status=bool(expected_problems)
        )
        problems = json.loads(result.stdout)["problems"]
        assert (http_status, len(problems)) == (503 if expected_problems else 200, len(expected_problems))
        for expected_problem, problem in zip(expected_problems, problems, strict=True):
            assert expected_problem in problem
            assert expected_problem in body

    async def update_report(self):
        await self.harness.components.health.update_report()


@pytest.fixture
async def monitored_bot(stopped_harness, monkeypatch):
    bot = MonitoredBot(stopped_harness)
    monkeypatch.setattr("bot.runtime.status_file.time", bot)
    await stopped_harness.start_bot()
    await bot.update_report()
    bot.assert_problems()
    return bot


async def test_gateway_outage_is_reported_until_it_ends(monitored_bot, monkeypatch):
    harness = monitored_bot.harness
    monkeypatch.setattr("discord.backoff.ExponentialBackoff.delay", lambda self: 0.05)
    harness.discord.gateway.start_outage()
    await harness.client.wait_for("disconnect", timeout=30)
    await monitored_bot.update_report()
    monitored_bot.assert_problems(GATEWAY_PROBLEM)
    harness.discord.gateway.end_outage()
    await harness.client.wait_for("shard_ready", timeout=30)
    await monitored_bot.update_report()
    monitored_bot.assert_problems()


async def test_open_connection_without_heartbeat_acknowledgements_is_reported(monitored_bot):
    # The first acknowledgement arrives just after the connection opens.
    while monitored_bot.harness.client.latency == float("inf"):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await monitored_bot.update_report()
    monitored_bot.advance_time(51)
    await monitored_bot.harness.components.health.probe_writes()
    await monitored_bot.update_report()
    monitored_bot.assert_problems(GATEWAY_PROBLEM)


async def test_blocked_event_loop_is_reported(monitored_bot):
    monitored_bot.advance_time(31)
    monitored_bot.assert_problems("event loop is blocked")
    await monitored_bot.update_report()
    monitored_bot.assert_problems()
    assert "mimic_event_loop_lag_seconds 30." in monitored_bot.fetch_path("/metrics")[1]


async def test_failing_writes_are_reported_until_they_succeed(monitored_bot):
    harness, health = monitored_bot.harness, monitored_bot.harness.components.health
    harness.database.lock_timeout = 0
    with (
        connect(harness.database_path) as connection,
        connection.open_transaction(),
        pytest.raises(DatabaseLockedError),
    ):
        await health.probe_writes()
    await monitored_bot.update_report()
    monitored_bot.assert_problems(WRITE_PROBLEM)
    monitored_bot.advance_time(41)
    await health.probe_writes()
    await monitored_bot.update_report()
    monitored_bot.assert_problems()


async def test_metrics_count_activity_and_hold_no_text_or_id(monitored_bot):
    harness = monitored_bot.harness
    for text in make_prefixed_messages("zqxj"):
        harness.post_message(text)
    assert "zqxj" in await harness.send_as_member("!mimic")
    _, body = monitored_bot.fetch_path("/metrics")
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(body)
        for sample in family.samples
    }
    assert values[("mimic_messages_received_total",)] >= 41
    assert values[("mimic_messages_learned_total",)] == len(harness.get_stored_texts())
    assert values["mimic_replies_total", "command"] == values[("mimic_generation_seconds_count",)] == 1
    assert (values["mimic_queue_depth", "generation"], values["mimic_errors_total", "error"]) == (0, 0)
    assert values[("mimic_healthy",)] == 1
    assert not any(str(text) in body for text in ("zqxj", harness.member.id, harness.general.id, harness.guild.id))
    assert monitored_bot.fetch_path("/")[0] == 404


async def test_port_in_use_is_named(stopped_harness):
    bot = MonitoredBot(stopped_harness)
    with socket.create_server(("127.0.0.1", bot.port)), pytest.raises(UserError, match="Cannot listen on"):
        await stopped_harness.start_bot()


async def test_status_and_doctor_follow_a_real_process_through_sigkill(stopped_harness):
    write_harness_config(stopped_harness)
    assert "No bot is running" in invoke_cli("status", status=1).stdout
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify_socket:
        notify_socket.bind("notify")
        notify_socket.setblocking(False)
        process = await spawn_cli("run", NOTIFY_SOCKET="notify")
        try:
            notifications = []
            async with asyncio.timeout(60):
                while notifications[-1:] != [b"WATCHDOG=1\nSTATUS=Connected."]:
                    notifications.append(await asyncio.get_running_loop().sock_recv(notify_socket, 1024))
            assert notifications[0] == b"READY=1"
            assert "All is well" in (await run_cli("doctor"))[1]
            status = json.loads(invoke_cli("status", "--json").stdout)
            assert (status["healthy"], status["version"], status["servers"], status["queue"]) == (True, VERSION, 1, 0)
        finally:
            process.send_signal(signal.SIGKILL)
            await wait_for_exit(process)
    assert "No bot is running" in invoke_cli("status", status=1).stdout
    assert "NOT running" in (await run_cli("doctor"))[1]
