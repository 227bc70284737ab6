"""Running `mimic`, in the test's process or in a subprocess."""

import asyncio
import json
import os
import sys
from pathlib import Path

import tomlkit
from click.testing import CliRunner

from bot.cli.main import cli
from models.storage.opening import open_read_connection
from tests.support.databases import read_ngram_counts

REPOSITORY_DIRECTORY = Path(__file__).parents[2]


def invoke_cli(*arguments, stdin=None, status=0):
    """Run a command in this process, and assert that it exits with `status`."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


async def spawn_cli(*arguments, **environment):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY_DIRECTORY)} | environment
    return await asyncio.create_subprocess_exec(
        sys.executable, "-m", "bot", *map(str, arguments), env=environment, **pipes
    )


async def wait_for_exit(process, stdin=b""):
    """Return the exit status, stdout and stderr of `process`."""
    try:
        stdout, stderr = await asyncio.wait_for(process.communicate(stdin), 60)
    finally:
        if process.returncode is None:
            process.kill()
    return process.returncode, stdout.decode(), stderr.decode()


async def run_cli(*arguments, stdin=b"", **environment):
    return await wait_for_exit(await spawn_cli(*arguments, **environment), stdin)


def write_harness_config(harness, **discord_keys):
    """Write ./config.toml for the fake Discord and the database of `harness`."""
    config = harness.build_config()
    config["storage"] = config.get("storage", {}) | {"database": str(harness.database_path)}
    config["discord"] |= {"token": harness.discord.token} | discord_keys
    Path("config.toml").write_text(tomlkit.dumps(config))


def read_counts(path):
    with open_read_connection(Path(path)) as reader:
        return read_ngram_counts(reader)


def read_message_counts(*arguments):
    statistics = json.loads(invoke_cli(*arguments, "stats", "--json").stdout)
    return {row.get("id") or row["name"]: row["messages"] for row in statistics["channels"] + statistics["styles"]}
