"""Two bots, each with one shard, on one database."""

import copy
from contextlib import AsyncExitStack

from tests.support.harness import make_prefixed_messages


async def test_each_bot_applies_the_deletions_of_the_other_and_keeps_its_messages(stopped_harness):
    first, discord = stopped_harness, stopped_harness.discord
    discord.state.shards = 2
    second = copy.copy(first)
    second._exit_stack = AsyncExitStack()
    second.guild = discord.add_guild()
    second.general = discord.add_channel(second.guild, "general")
    discord.add_member(second.guild, first.member)
    first.config["channels"].append({"id": second.general.id})
    for harness in (first, second):
        harness.config = harness.config | {"discord": {"shard_count": 2, "shard_ids": [(harness.guild.id >> 22) % 2]}}
    await first.start_bot()
    await second.start_bot()
    try:
        for text in make_prefixed_messages("zqxj"):
            first.post_message(text)
            second.post_message(text)
        kept = second.post_message("by the owner", by=second.guild.owner)
        await first.wait_until_idle()
        assert "zqxj" in await second.send_as_member("!mimic")

        await first.send_as_member("!optout confirm")
        assert "zqxj" not in await second.send_as_member("!mimic")
        await second.stop_bot()
        missed = second.post_message("during the downtime", by=second.guild.owner)
        await first.restart_bot()
        await first.advance_clock(31 * 86_400)
        await second.start_bot()
        assert second.get_stored_texts() == [kept.content, missed.content]
        assert second.get_ngram_counts() == first.get_ngram_counts()
    finally:
        await second.stop_bot()
