"""Fixtures that open a copy of the files written by release 0.1.0."""

import shutil
import tomllib
from pathlib import Path

import pytest

from tests.compatibility.release import DIRECTORY, RestoredDiscord


@pytest.fixture(autouse=True)
def copy_release_files(tmp_path):
    """Copy the config and the database to the working directory, where `mimic` finds them."""
    for name in ("config.toml", "database.sqlite3"):
        shutil.copyfile(DIRECTORY / name, tmp_path / name)
    shutil.copytree(DIRECTORY / "imports", tmp_path / "imports")


@pytest.fixture
async def restored(stopped_harness):
    """Start the bot on the 0.1.0 database, against the fake Discord as it was when 0.1.0 stopped."""
    restored = RestoredDiscord(stopped_harness)
    stopped_harness.database_path = Path("database.sqlite3").resolve()
    stopped_harness.config = tomllib.loads(Path("config.toml").read_text("utf-8"))
    await stopped_harness.start_bot()
    return restored
