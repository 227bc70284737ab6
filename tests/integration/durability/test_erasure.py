"""While the bot runs, deleted text is in no output and in none of the database's files, plain or decrypted."""

import asyncio
import json
from pathlib import Path
from random import Random

import pytest

from bot.demo.fake_discord import HistoryEntry
from tests.support import terminal
from tests.support.databases import search_database_files
from tests.support.encryption import TEST_KEY
from tests.support.harness import load_sample_messages

DAY = 86400
DELETION_METHODS = [
    *("edit", "delete", "bulk", "thread", "channel", "optout", "member", "link", "phrase", "since"),
    *("file", "style", "forgetchannel", "terminal", "retention", "offline", "removal"),
]
MARKERS_PER_MESSAGE, MESSAGES_PER_METHOD = 24, 50
MARKER_PREFIX_PATTERN = f"zq(?:{'|'.join(DELETION_METHODS)})x"
MARKER_PATTERN = f"{MARKER_PREFIX_PATTERN}[a-jy]+z"
KEY_PATH = Path("mimic.key")


@pytest.fixture(params=["plain", "encrypted"])
async def harness(request, stopped_harness, monkeypatch):
    if request.param == "encrypted":
        KEY_PATH.write_text(TEST_KEY.hex())
        stopped_harness.key = TEST_KEY
        monkeypatch.setenv("MIMIC_KEY_FILE", str(KEY_PATH.absolute()))
    await stopped_harness.start_bot()
    return stopped_harness


def make_marker(method, message_index, token_index):
    """Return a unique token. It has no digits, which would make it resemble an API key."""
    return f"zq{method}x{message_index}y{token_index}z".translate(str.maketrans("0123456789", "abcdefghij"))


def search_files(harness, pattern):
    return search_database_files(harness.database_path, pattern, key=harness.key)


class ErasureScenario:
    """Stores messages with distinct marker tokens for each deletion method, and applies the methods."""

    def __init__(self, harness):
        self.harness, self.discord = harness, harness.discord
        self.rng, self.sample_words = (
            Random(1),
            [[word for word in text.split() if word.isalpha()] for text in load_sample_messages()],
        )
        self.other_guild = self.discord.add_guild()
        self.authors = {
            method: self.discord.add_member(harness.guild, method) for method in ("optout", "member", "terminal")
        }
        self.authors["removal"] = self.other_guild.owner
        self.channels = {method: harness.add_channel(method) for method in ("channel", "forgetchannel", "retention")}
        self.channels["removal"] = self.discord.add_channel(self.other_guild, "removal")
        self.channels["thread"] = self.discord.add_thread(harness.general, "thread")
        self.messages = {method: [] for method in DELETION_METHODS if method not in ("file", "style", "since")}

    def make_text(self, method, message_index):
        markers = [make_marker(method, message_index, index) for index in range(MARKERS_PER_MESSAGE)]
        words = [*self.rng.choice(self.sample_words), *markers]
        return " ".join(["well", *self.rng.sample(words, len(words)), *["hidden plan"] * (method == "phrase")])

    def post_message(self, method, message_index):
        return self.harness.post_message(
            self.make_text(method, message_index), self.channels.get(method), self.authors.get(method)
        )

    async def store_messages(self):
        harness = self.harness
        for method in ("channel", "forgetchannel", "retention", "removal"):
            await harness.send_message("!listen on", self.channels[method], self.channels[method].guild.owner)
        for index in range(MESSAGES_PER_METHOD):
            harness.post_message(" ".join([*self.rng.choice(self.sample_words), f"retained{index}"]))
            for method, messages in self.messages.items():
                messages.append(self.post_message(method, index))
            if not index % 5:
                await harness.wait_until_idle()
        for method, command in (("file", "!train"), ("style", "!train as:poems")):
            records = [
                {"channel": harness.general.id, "text": self.make_text(method, index)}
                for index in range(MESSAGES_PER_METHOD)
            ]
            export = "\n".join(map(json.dumps, records)).encode()
            await harness.send_as_admin(command, files={f"{method}.jsonl": export})
        await harness.advance_clock(2 * DAY)
        for index in range(MESSAGES_PER_METHOD):
            self.post_message("since", index)
        await harness.wait_until_idle()

    async def apply_method(self, method):
        harness, discord, messages = self.harness, self.discord, self.messages.get(method)
        match method:
            case "edit":
                for message in messages:
                    discord.edit_message(message, "never mind")
            case "delete":
                for message in messages:
                    discord.delete_message(message)
            case "bulk":
                discord.bulk_delete_messages(messages)
            case "thread" | "channel":
                discord.delete_channel(self.channels[method])
            case "optout":
                harness.post_message("!optout confirm", by=self.authors[method])
            case "link":
                for message in messages:
                    harness.post_message(f"!forget {message.link} confirm", by=harness.admin)
            case "terminal":
                arguments = ("--database", harness.database_path, "forget", "--user", self.authors[method].id, "--yes")
                exit_status, _, stderr = await terminal.run_cli(*arguments)
                assert exit_status == 0, stderr
            case "retention":
                await harness.send_as_admin("!set retention_days 1 confirm", self.channels[method])
            case "offline":
                await harness.stop_bot()
                for message in messages:
                    discord.delete_message(message)
                await harness.start_bot()
                await harness.send_as_admin("!train")
            case "removal":
                discord.remove_bot(self.other_guild)
                await harness.wait_until_idle()
                await harness.advance_clock(29 * DAY)
                assert search_files(harness, "zqremoval")
                await harness.advance_clock(2 * DAY)
            case _:
                arguments = {
                    "member": self.authors["member"].mention,
                    "phrase": '"Hidden plan"',
                    "since": "since:1h",
                    "file": "file:file.jsonl",
                    "style": "from:poems",
                    "forgetchannel": self.channels["forgetchannel"].mention,
                }
                await harness.send_as_admin(f"!forget {arguments[method]} confirm")
        await harness.wait_until_idle()
        await harness.components.maintenance.purge_deleted_text()


async def test_each_deletion_method_removes_tokens_from_output_and_files(harness):
    scenario = ErasureScenario(harness)
    await scenario.store_messages()
    assert len(search_files(harness, MARKER_PATTERN)) > 20_000
    if harness.key:
        assert not search_database_files(harness.database_path, MARKER_PATTERN)

    remaining_methods = set(DELETION_METHODS)
    for method in DELETION_METHODS:
        mention, marker = scenario.authors.get(method, harness.member).mention, make_marker(method, 1, 1)
        # This fills the cache of member voices.
        await harness.send_message(f"!mimic {mention}")
        await scenario.apply_method(method)
        remaining_methods.remove(method)
        assert search_files(harness, MARKER_PREFIX_PATTERN) == {f"zq{remaining}x" for remaining in remaining_methods}, (
            method
        )
        for arguments in (marker, mention, f"{marker} {mention}"):
            assert f"zq{method}x" not in await harness.send_as_member(f"!mimic {arguments}")
    assert not [ngram for ngram in harness.get_ngram_counts() if "zq" in str(ngram)]
    assert len(search_files(harness, r"retained\d+")) >= MESSAGES_PER_METHOD


async def test_bot_truncates_the_wal_without_a_command(harness):
    message = harness.post_message("a zqmarker word")
    await harness.wait_until_idle()
    assert search_files(harness, "zqmarker")
    harness.discord.delete_message(message)
    async with asyncio.timeout(30):
        while await asyncio.to_thread(search_files, harness, "zqmarker"):
            assert not harness.application.connection_task.done()


async def test_file_is_compacted_within_a_day(harness):
    await harness.train_channel([f"word{index} " * 100 for index in range(1500)])
    await harness.send_as_admin("!forget all confirm")
    initial_size = harness.database_path.stat().st_size
    await harness.advance_clock(DAY)
    assert harness.database_path.stat().st_size < initial_size / 2
    assert harness.reader.fetch_scalar("SELECT count(*) FROM vocabulary") == 0


@pytest.mark.parametrize("harness", ["plain"], indirect=True)
async def test_retention_keeps_deleting_old_messages_except_in_styles(harness):
    now = harness.clock()
    entries = [HistoryEntry(harness.member, f"{days} days old", timestamp=now - days * DAY) for days in (40, 25, 5)]
    harness.discord.load_history(harness.general, entries)
    await harness.send_as_admin("!train")
    record = {"text": "an old poem", "time": "1990-01-01", "channel": harness.general.id}
    await harness.send_as_admin("!train as:old", files={"old.jsonl": json.dumps(record).encode()})
    [question] = await harness.send_message("!set retention_days 30 server", by=harness.admin)
    assert "1 message" in question.content
    assert len(harness.get_stored_texts()) == 3
    await harness.click_button(question, "Erase", harness.admin)
    await harness.advance_clock(6 * DAY)
    assert harness.get_stored_texts() == ["5 days old"]
    assert "`from:old` 1" in await harness.send_as_member("!stats")
