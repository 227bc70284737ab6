"""After any sequence of events, the database has exactly the messages and counts that nobody erased."""

import json
from pathlib import Path
from random import Random

import pytest

from models.message import snowflake_to_timestamp, timestamp_to_snowflake
from models.operations.importing.importer import import_files
from models.operations.importing.job import ImportJob
from tests.support.databases import compute_expected_counts

WORDS = [
    "the",
    "The",
    "cat",
    "sat",
    "on",
    "mat.",
    "a",
    "dog",
    "été",
    "👩‍👩‍👧",
    "猫が好き",
    "one\ntwo",
    "||hidden||",
    "!no",
]
# Unix times in 2016, 2024 and 2036.
FIRST_ACCOUNT_TIME, FIRST_START_TIME, LAST_START_TIME = 1_460_000_000, 1_710_000_000, 2_100_000_000


class RandomScenario:
    """Performs random actions, and tracks independently which messages must be stored."""

    def __init__(self, harness, rng):
        self.harness, self.discord, self.rng = harness, harness.discord, rng
        harness.clock.set_time(max(harness.clock(), rng.randrange(FIRST_START_TIME, LAST_START_TIME)))
        self.channels = [harness.general, harness.add_channel("games", channel_id=self.sample_snowflake())]
        self.channels_and_threads = [*self.channels, self.discord.add_thread(harness.general, "thread")]
        self.members = [
            self.discord.add_member(harness.guild, name, user_id=self.sample_snowflake()) for name in "abcd"
        ]
        self.messages, self.exports, self.archive_records = [], [], []
        self.excluded_ids, self.opted_out_members, self.ever_opted_out_members = set(), set(), set()
        harness.config["channels"] = [{"id": channel.id} for channel in self.channels]

    def sample_snowflake(self):
        return timestamp_to_snowflake(self.rng.uniform(FIRST_ACCOUNT_TIME, FIRST_START_TIME)) | self.rng.getrandbits(22)

    def sample_text(self):
        return " ".join(self.rng.choices(WORDS, k=self.rng.randint(1, 8)))

    def get_existing_messages(self):
        return [message for message in self.messages if not message.deleted]

    async def post_messages(self):
        for _ in range(self.rng.randint(1, 6)):
            self.harness.clock.advance_time(self.rng.choice([0, 0, 1, self.rng.uniform(0, 1800)]))
            author, channel = self.rng.choice(self.members), self.rng.choice(self.channels_and_threads)
            self.messages.append(self.harness.post_message(self.sample_text(), channel, author))
            if author in self.opted_out_members:
                self.excluded_ids.add(self.messages[-1].id)

    async def edit_message(self):
        self.discord.edit_message(self.rng.choice(self.get_existing_messages()), self.sample_text())

    async def delete_messages(self):
        message = self.rng.choice(self.get_existing_messages())
        if self.rng.random() < 0.7:
            self.discord.delete_message(message)
        else:
            same_channel = [other for other in self.get_existing_messages() if other.channel is message.channel]
            self.discord.bulk_delete_messages(same_channel[-2:])

    async def toggle_opt_out(self):
        member = self.rng.choice(self.members)
        await self.harness.send_message("!optin" if member in self.opted_out_members else "!optout confirm", by=member)
        self.opted_out_members ^= {member}
        if member in self.opted_out_members:
            self.ever_opted_out_members.add(member)
            self.excluded_ids |= {message.id for message in self.messages if message.author is member}
            self.excluded_ids |= {record["id"] for record in self.archive_records if record["author"] == member.id}

    async def save_export(self):
        """Save the current messages, to import them when some have been edited or deleted."""
        await self.harness.wait_until_idle()
        self.exports.append(
            [
                {
                    "id": message.id,
                    "author": message.author.id,
                    "channel": get_parent_id(message),
                    "text": message.content,
                }
                | {"time": snowflake_to_timestamp(message.id)}
                for message in self.get_existing_messages()
            ]
        )

    async def import_exports(self):
        """Import an outdated export, and an archive of messages that are not on Discord."""
        await self.harness.wait_until_idle()
        author = self.rng.choice(self.members)
        record = {"id": self.sample_snowflake(), "author": author.id, "channel": self.harness.general.id}
        self.archive_records.append(record | {"text": self.sample_text()})
        if author in self.ever_opted_out_members:
            self.excluded_ids.add(record["id"])
        files = {"export.jsonl": self.rng.choice(self.exports), "archive.jsonl": self.archive_records}
        for name, records in files.items():
            Path(name).write_text("\n".join(map(json.dumps, records)))
        await import_files(self.harness.database, ImportJob(list(files)), self.harness.clock())

    async def restart_bot(self):
        await self.harness.wait_until_idle()
        await self.harness.stop_bot()
        for action in self.rng.choices([self.post_messages, self.edit_message, self.delete_messages], k=3):
            await action()
        await self.harness.start_bot()

    async def train_channel(self):
        await self.harness.send_as_admin("!train", self.rng.choice(self.channels))

    def get_expected_texts(self):
        """Return the texts of all messages that were neither deleted nor excluded, by channel id."""
        texts = {channel.id: [] for channel in self.channels}
        for message in self.get_existing_messages():
            if message.id not in self.excluded_ids:
                texts[get_parent_id(message)].append(message.content)
        for record in self.archive_records:
            if record["id"] not in self.excluded_ids:
                texts[record["channel"]].append(record["text"])
        return texts


def get_parent_id(message):
    return (message.channel.parent or message.channel).id


@pytest.mark.parametrize("seed", range(10))
async def test_counts_equal_those_of_exactly_the_messages_that_nobody_erased(stopped_harness, seed, monkeypatch):
    # Small segments and blocks, so that a short scenario crosses many of their boundaries.
    monkeypatch.setattr("models.storage.segment_writer.MAX_SEGMENT_TOKENS", 150)
    monkeypatch.setattr("models.storage.blocks.MAX_BLOCK_ROWS", 7)
    scenario = RandomScenario(stopped_harness, Random(seed))
    await stopped_harness.start_bot()
    for action in [scenario.post_messages] * 8 + [scenario.save_export]:
        await action()
    weights = {
        scenario.post_messages: 8,
        scenario.edit_message: 6,
        scenario.delete_messages: 3,
        scenario.import_exports: 2,
        scenario.toggle_opt_out: 1,
        scenario.save_export: 1,
        scenario.restart_bot: 1,
        scenario.train_channel: 1,
    }
    for _ in range(3):
        for action in scenario.rng.choices(list(weights), list(weights.values()), k=20):
            await action()
        await stopped_harness.wait_until_idle()
        # Equality holds in both directions: erased text is absent, and all other text is learned.
        assert stopped_harness.get_ngram_counts() == await compute_expected_counts(scenario.get_expected_texts())
