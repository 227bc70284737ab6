"""Generation runs off the event loop, behind a bounded queue that is fair between guilds."""

import asyncio
import threading

import pytest

from bot.services.shared.generation_executor import MAX_JOBS_PER_GUILD, QueueFullError
from tests.support.harness import make_prefixed_messages


@pytest.fixture
async def blocked_worker(harness):
    """Occupy the worker thread with a job of the harness's guild until the event is set."""
    await harness.train_channel(make_prefixed_messages("aa"))
    release_event = threading.Event()
    task = asyncio.create_task(harness.components.executor.run_job(harness.guild.id, lambda _: release_event.wait(60)))
    await asyncio.sleep(0)
    yield release_event
    release_event.set()
    await task


async def test_other_guild_is_served_before_waiting_jobs_of_busy_guild(harness, blocked_worker):
    order, run_job = [], harness.components.executor.run_job
    tasks = [asyncio.create_task(run_job(harness.guild.id, lambda _: order.append("busy"))) for _ in range(30)]
    tasks.append(asyncio.create_task(run_job(harness.guild.id + 1, lambda _: order.append("other"))))
    await asyncio.sleep(0)
    blocked_worker.set()
    await asyncio.gather(*tasks)
    assert order == ["other", *["busy"] * 30]


async def test_full_queue_refuses_only_its_own_guild(harness, blocked_worker):
    run_job = harness.components.executor.run_job
    guild_ids = [harness.guild.id] * MAX_JOBS_PER_GUILD + [harness.guild.id + 1]
    tasks = [asyncio.create_task(run_job(guild_id, lambda _: "done")) for guild_id in guild_ids]
    await asyncio.sleep(0)
    blocked_worker.set()
    *accepted_results, refused_result, other_result = await asyncio.gather(*tasks, return_exceptions=True)
    assert {*accepted_results, other_result} == {"done"}
    assert isinstance(refused_result, QueueFullError)


async def test_help_is_answered_while_generation_is_blocked(harness, blocked_worker):
    harness.post_message("!mimic")
    harness.discord.invoke_slash_command(harness.general, harness.other_member, "help")
    assert "**Anyone**" in (await harness.discord.wait_for_next_post()).content
    blocked_worker.set()
    [post] = await harness.wait_until_idle()
    assert post.content.startswith("aa")


async def test_waiting_slash_command_is_deferred_and_answered_later(harness, blocked_worker):
    interaction = harness.discord.invoke_slash_command(harness.general, harness.member, "mimic")
    await harness.discord.wait_until(lambda: interaction.acknowledged)
    blocked_worker.set()
    [post] = await harness.wait_until_idle()
    assert post is interaction.original_response
    assert post.content.startswith("aa")
    assert not post.ephemeral
