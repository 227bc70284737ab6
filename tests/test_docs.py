"""The manual names every command, option, key, format and table, and its links resolve."""

import re
from pathlib import Path

import click
import pytest

from bot.cli.main import cli
from bot.config.schema import get_known_keys
from models.readers.registry import FORMAT_NAMES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def find_undocumented(names, *page_names):
    text = "\n".join((ROOT / "docs" / page_name).read_text("utf-8") for page_name in page_names)
    return [name for name in names if not re.search(rf"{re.escape(name)}(?![\w-])", text)]


async def test_every_discord_command_is_documented(harness):
    assert not find_undocumented([f"`!{name}" for name in harness.client.all_commands], "commands.md")


def test_every_terminal_command_and_option_is_documented():
    context = click.Context(cli)
    commands = [cli.get_command(context, name) for name in cli.list_commands(context)]
    assert not find_undocumented([f"`mimic {command.name}" for command in commands], "terminal.md")
    option_names = [
        option.opts for command in commands for option in command.params if isinstance(option, click.Option)
    ]
    assert not [names for names in option_names if find_undocumented(names, "terminal.md", "importing.md") == names]


def test_every_config_key_is_documented():
    keys = [f"`{key}`" for table, table_keys in get_known_keys().items() if table for key in table_keys]
    assert not find_undocumented(keys, "configuration.md")


def test_every_format_is_documented():
    assert not find_undocumented([f"`{name}`" for name in FORMAT_NAMES], "importing.md")


async def test_privacy_policy_lists_every_table(harness):
    tables = harness.reader.fetch_column(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    )
    assert not find_undocumented([f"`{table}`" for table in tables], "privacy.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / path if path else page).read_text("utf-8")
        anchors = [
            re.sub(r"[^\w -]", "", line).strip().lower().replace(" ", "-") for line in re.findall("(?m)^#+ .*", text)
        ]
        assert not anchor or anchor in anchors, (path, anchor)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_source_path_exists(page):
    paths = re.findall(r"`((?:bot|models|tests|benchmarks|deploy)/[\w./]*)`", page.read_text("utf-8"))
    assert not [path for path in paths if not (ROOT / path).exists()]
