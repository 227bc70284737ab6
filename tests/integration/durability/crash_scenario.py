"""Kill `mimic run` and `mimic import` at random times, then check that each message is counted exactly once.

Usage: python -m tests.integration.durability.crash_scenario ROUND_COUNT [SEED]
"""

import asyncio
import contextlib
import json
import sys
import tempfile
from pathlib import Path
from random import Random

from bot.demo.fake_discord import FakeDiscord
from models.markov.preprocessing import MessagePreprocessor
from models.storage.message_filter import MessageFilter
from models.storage.opening import open_read_connection
from models.text.tokens import join_tokens
from tests.support import terminal
from tests.support.databases import read_texts
from tests.support.harness import AdjustableClock, BotHarness, load_sample_messages

FIRST_FILE_CHANNEL_ID = 42
HISTORY_MESSAGE_COUNT, FILE_MESSAGE_COUNT = 8_000, 24_000


class CrashScenario:
    def __init__(self, harness, rng):
        self.harness, self.discord, self.rng = harness, harness.discord, rng
        preprocess_text = MessagePreprocessor().preprocess_text
        # Only texts that are stored unchanged, so that they can be compared directly.
        self.sample_texts = [
            text
            for text in load_sample_messages()
            if isinstance(tokens := preprocess_text(f"{text} n12345"), list) and join_tokens(tokens[:-1]) == text
        ]
        self.live_messages, self.texts_by_channel = [], {}

    def sample_text(self):
        return f"{self.rng.choice(self.sample_texts)} n{self.rng.randrange(10**5)}"

    async def start_bot(self):
        process = await terminal.spawn_cli("run")
        await self.discord.wait_until_connected(timeout=60)
        self.discord.take_posts()
        return process

    async def generate_traffic(self):
        while True:
            self.live_messages.append(self.harness.post_message(self.sample_text()))
            message = self.rng.choice(self.live_messages[-20:])
            if not message.deleted and self.rng.random() < 0.2:
                if self.rng.random() < 0.5:
                    self.discord.delete_message(message)
                else:
                    self.discord.edit_message(message, self.sample_text())
            await asyncio.sleep(0.02)

    async def kill_processes(self, channel, file_channel_id):
        """Kill the bot and an import during live traffic and a training. Return the two channels' message counts."""
        for channel_id, message_count in ((channel.id, HISTORY_MESSAGE_COUNT), (file_channel_id, FILE_MESSAGE_COUNT)):
            self.texts_by_channel[channel_id] = [self.sample_text() for _ in range(message_count)]
        self.harness.load_history(self.texts_by_channel[channel.id], channel)
        records = ({"channel": file_channel_id, "text": text} for text in self.texts_by_channel[file_channel_id])
        Path(f"{file_channel_id}.jsonl").write_text("\n".join(map(json.dumps, records)))

        bot_process = await self.start_bot()
        traffic_task = asyncio.create_task(self.generate_traffic())
        await asyncio.sleep(self.rng.uniform(0, 0.8))
        self.harness.post_message("!train", channel, self.harness.admin)
        await self.discord.wait_for_next_post(
            lambda post: post.channel is channel and "Training" in post.content, timeout=60
        )
        import_process = await terminal.spawn_cli("import", f"{file_channel_id}.jsonl")
        await self.wait_until(MessageFilter(channel_id=channel.id).count_messages)
        if self.rng.random() < 0.8:
            await self.wait_until(MessageFilter(channel_id=file_channel_id).count_messages)
        for process in self.rng.sample([bot_process, import_process], 2):
            await asyncio.sleep(self.rng.uniform(0, 0.4))
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        await asyncio.gather(bot_process.communicate(), import_process.communicate(), asyncio.sleep(0.2))
        traffic_task.cancel()
        with open_read_connection(self.harness.database_path) as reader:
            return [
                MessageFilter(channel_id=channel_id).count_messages(reader)
                for channel_id in (channel.id, file_channel_id)
            ]

    async def wait_until(self, predicate):
        """Poll the database, since the work is done by another process."""
        async with asyncio.timeout(120):
            while True:
                with open_read_connection(self.harness.database_path) as reader:
                    if predicate(reader):
                        return
                await asyncio.sleep(0.05)

    async def verify_recovery(self, channel, file_channel_id):
        live_filter = MessageFilter(channel_id=self.harness.general.id)
        live_texts = sorted(message.content for message in self.live_messages if not message.deleted)
        bot_process = await self.start_bot()
        try:
            assert (await terminal.run_cli("import", f"{file_channel_id}.jsonl"))[0] == 0
            await self.wait_until(lambda reader: not reader.fetch_scalar("SELECT 1 FROM trainings"))
            await self.wait_until(lambda reader: read_texts(reader, live_filter) == live_texts)
        finally:
            bot_process.terminate()
            exit_status, _, log = await terminal.wait_for_exit(bot_process)
        assert (exit_status, "Traceback" in log) == (0, False), log
        with open_read_connection(self.harness.database_path) as reader:
            for channel_id, texts in self.texts_by_channel.items():
                assert MessageFilter(channel_id=channel_id).count_messages(reader) == len(texts)
            for channel_id in (channel.id, file_channel_id):
                assert read_texts(reader, MessageFilter(channel_id=channel_id)) == sorted(
                    self.texts_by_channel[channel_id]
                )
        exit_status, report, _ = await terminal.run_cli("verify")
        assert exit_status == 0, report


async def run_rounds(harness, round_count, seed):
    """Yield, for each round, the numbers of history and file messages that were stored at the time of the kill."""
    terminal.write_harness_config(harness)
    scenario = CrashScenario(harness, Random(seed))
    for round_index in range(round_count):
        channel, file_channel_id = harness.add_channel(f"history{round_index}"), FIRST_FILE_CHANNEL_ID + round_index
        stored_counts = await scenario.kill_processes(channel, file_channel_id)
        await scenario.verify_recovery(channel, file_channel_id)
        yield stored_counts


async def main(round_count=50, seed=1):
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        clock = AdjustableClock()
        async with FakeDiscord(clock) as discord:
            harness = BotHarness(discord, clock, Path(directory, "mimic.db"))
            async for history_count, file_count in run_rounds(harness, round_count, seed):
                trained_share, imported_share = history_count / HISTORY_MESSAGE_COUNT, file_count / FILE_MESSAGE_COUNT
                print(f"Exact. Killed at {trained_share:.0%} trained, {imported_share:.0%} imported.", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
