"""SIGKILL at each step of `backup`, `restore`, `encrypt` and `decrypt`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bot.config.paths import AppPaths
from tests.support.installations import (
    AUTHOR_IDS,
    add_backup,
    count_messages,
    create_installation,
    find_plaintext_files,
)
from tests.support.terminal import REPOSITORY_DIRECTORY, invoke_cli


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")
@pytest.mark.parametrize("command", ["backup", "restore", "encrypt", "decrypt"])
def test_kill_leaves_whole_files_and_the_command_can_be_repeated(command, monkeypatch, tmp_path):
    template_directory = tmp_path / "template"
    template_directory.mkdir()
    monkeypatch.chdir(template_directory)
    create_installation(encrypted=command != "encrypt")
    backup_name = add_backup().name
    invoke_cli("forget", "--user", AUTHOR_IDS[0], "--yes")
    options = {"restore": [f"backups/{backup_name}", "--yes"], "encrypt": ["--key-file", "keys/mimic.key"]}
    arguments = [command, *options.get(command, [])]
    subprocess.run(
        [sys.executable, "-m", "tests.support.kill_points", template_directory, *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(REPOSITORY_DIRECTORY), "OPENBLAS_NUM_THREADS": "1"},
        check=True,
    )
    attempt_directories = list(tmp_path.glob("attempt-*"))
    assert len(attempt_directories) > 2
    for directory in attempt_directories:
        monkeypatch.chdir(directory)
        if command in ("backup", "restore"):
            assert find_plaintext_files() == []
        assert count_messages() == 200
        for backup in AppPaths().backup_directory.list_backups():
            assert count_messages("--database", backup.path) == (300 if backup.path.name == backup_name else 200)
        invoke_cli(*arguments)
        assert count_messages() == 200
        assert len(find_plaintext_files()) == (2 if command == "decrypt" else 0)
        assert not list(Path().rglob("*.partial*"))
