import json
from pathlib import Path

import pytest

from tests.support.harness import load_sample_messages
from tests.support.terminal import invoke_cli

TITLES = """The Christmas Wish
The Client
The Client List
The Clique
The Cold Heart of a Killer
The Colony
The Color of Courage
The Color of Love: Jacey's Story
The Color Purple
The Con
"""


@pytest.fixture(autouse=True)
def create_input_files(isolate_environment):
    Path("fish.txt").write_text("One fish two fish red fish blue fish\n")
    Path("titles.txt").write_text(TITLES)
    records = (
        {"id": 10**18 + index, "author": 1 + index % 3, "text": text}
        for index, text in enumerate(load_sample_messages())
    )
    Path("chat.jsonl").write_text("\n".join(map(json.dumps, records)))


@pytest.fixture
def database_path(create_input_files, monkeypatch, tmp_path):
    """The path of a plain database that holds the sample chat as channel 7."""
    monkeypatch.setenv("MIMIC_DATABASE", "chat.db")
    invoke_cli("import", "chat.jsonl", "--channel", 7)
    return tmp_path / "chat.db"
