"""`mimic run`: exit codes, signals and logging."""

import asyncio
import signal
from pathlib import Path

import pytest

from bot.demo.fake_discord.driver import TOKEN
from bot.runtime.locks import prevent_bot_start
from models.errors import DatabaseLockedError, ReadOnlyDatabaseError
from tests.support.installations import DATABASE_PATH, add_backup, create_installation
from tests.support.terminal import invoke_cli, run_cli, spawn_cli, wait_for_exit, write_harness_config


@pytest.mark.parametrize(
    ("fault", "expected_hint"),
    [
        ("no token", "There is no bot token"),
        ("wrong token", "rejects the bot token"),
        ("no intent", "intent is off"),
        ("misspelt key", "Did you mean `prefix`"),
        ("second bot", "Another Mimic is running"),
    ],
)
async def test_permanent_error_exits_with_78_and_names_the_fix(stopped_harness, fault, expected_hint):
    keys = {"no token": {"token": ""}, "wrong token": {"token": "a.wrong.one"}, "misspelt key": {"prefx": "?"}}
    write_harness_config(stopped_harness, **keys.get(fault, {}))
    stopped_harness.discord.state.message_content = fault != "no intent"
    if fault == "second bot":
        await stopped_harness.start_bot()
    status, _, log = await run_cli("run")
    assert status == 78
    assert expected_hint in log.splitlines()[-1]
    assert not any(text in log for text in ("Traceback", "a.wrong.one", TOKEN))


async def test_start_during_a_restore_exits_with_75(stopped_harness):
    write_harness_config(stopped_harness)
    with prevent_bot_start(stopped_harness.database_path):
        status, _, log = await run_cli("run", "--hold")
    assert (status, "Wait until it ends" in log) == (75, True)


@pytest.fixture
def prepare_failing_run(monkeypatch):
    """Let `mimic run` execute in this process, with a bot that raises the given error in place of starting."""

    def set_error(error):
        async def raise_error(*args, **kwargs):
            raise error

        monkeypatch.setenv("MIMIC_TOKEN", TOKEN)
        monkeypatch.setattr("signal.signal", lambda *args: None)
        monkeypatch.setattr("bot.cli.run.configure_logging", lambda level: None)
        monkeypatch.setattr("bot.cli.run.run_until_signal", raise_error)

    return set_error


@pytest.mark.parametrize(
    ("error_type", "options", "expected_status"),
    [(DatabaseLockedError, [], 75), (DatabaseLockedError, ["--hold"], 75), (ReadOnlyDatabaseError, [], 78)],
)
def test_exit_code_tells_whether_a_restart_can_succeed(prepare_failing_run, error_type, options, expected_status):
    prepare_failing_run(error_type("The cause."))
    assert invoke_cli("run", *options, status=expected_status).stderr == "Error: The cause.\n"


def test_missing_database_with_backups_is_not_replaced_by_an_empty_one(prepare_failing_run):
    prepare_failing_run(AssertionError("The bot started."))
    create_installation(encrypted=False)
    backup_path = add_backup()
    DATABASE_PATH.unlink()
    assert f"mimic restore {backup_path}" in invoke_cli("run", status=78).stderr
    assert not DATABASE_PATH.exists()


@pytest.mark.parametrize(("stop_signal", "log_level"), [(signal.SIGTERM, "DEBUG"), (signal.SIGINT, "warning")])
async def test_signal_flushes_writes_and_exits_with_0(stopped_harness, stop_signal, log_level, monkeypatch, tmp_path):
    write_harness_config(stopped_harness)
    Path("other_directory").mkdir()
    monkeypatch.chdir("other_directory")
    process = await spawn_cli("--log-level", log_level, "run", MIMIC_CONFIG=str(tmp_path / "config.toml"))
    await stopped_harness.discord.wait_for_next_post(timeout=60)
    for index in range(500):
        stopped_harness.post_message(f"zqprivate message {index}")
    await stopped_harness.discord.wait_until_delivered()
    process.send_signal(stop_signal)
    status, _, log = await wait_for_exit(process)
    assert status == 0
    assert log.split()[-1:] == (["Stopped."] if log_level == "DEBUG" else [])
    assert not any(text in log for text in ("zqprivate", TOKEN, "WARNING", "ERROR"))
    assert "500 messages" in invoke_cli("--config", "../config.toml", "verify").stdout
    assert (tmp_path / "config.toml").stat().st_mode & 0o777 == 0o600


async def test_hold_waits_after_a_permanent_error():
    process = await spawn_cli("run", "--hold")
    assert b"no bot token" in await process.stderr.readline()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(process.wait(), 0.3)
    process.terminate()
    assert (await wait_for_exit(process))[0] == 0
