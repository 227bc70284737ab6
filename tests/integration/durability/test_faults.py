"""The bot loses no message on HTTP errors, dropped connections, a locked database or a full disk."""

import asyncio

import pytest

from models.storage.connection import connect
from tests.support.harness import make_prefixed_messages

TEXTS = [f"message number {index}" for index in range(700)]


@pytest.fixture(autouse=True)
def disable_reconnect_backoff(monkeypatch):
    monkeypatch.setattr("discord.backoff.ExponentialBackoff.delay", lambda self: 0)


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_training_retries_http_errors(harness, faults, status):
    harness.load_history(TEXTS)
    fault = faults.fail_requests("GET /channels/*/messages", status, skip=2, times=1 if status == 500 else 3)
    faults.fail_requests("PATCH /channels/*/messages/*", status)
    assert "Training is done" in await harness.send_as_admin("!train")
    assert not fault.remaining
    assert harness.get_stored_texts() == sorted(TEXTS)


async def test_403_ends_training_with_a_hint_and_keeps_its_messages(harness, faults):
    harness.load_history(TEXTS)
    faults.fail_requests("GET /channels/*/messages", 403, skip=5)
    assert "Read Message History" in await harness.send_as_admin("!train")
    assert len(harness.get_stored_texts()) > 490
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == sorted(TEXTS)


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_reply_is_sent_once_after_an_http_error(harness, faults, status):
    await harness.train_channel(make_prefixed_messages("aa"))
    faults.fail_requests("POST /channels/*/messages", status)
    [reply] = await harness.send_message("!mimic")
    assert reply.content.startswith("aa")


async def test_forbidden_reply_does_not_affect_the_next_one(harness, faults):
    await harness.train_channel(make_prefixed_messages("aa"))
    faults.fail_requests("POST /channels/*/messages", 403, times=2)
    assert await harness.send_message("!mimic") == []
    assert (await harness.send_as_member("!mimic")).startswith("aa")


@pytest.mark.parametrize(
    "route", ["GET /users/@me", "GET /gateway/bot", "GET /channels/*/threads/archived/public", "PUT *"]
)
async def test_startup_retries_during_an_outage(stopped_harness, faults, route):
    fault = faults.fail_requests(route, 503, times=2)
    await stopped_harness.start_bot()
    assert not fault.remaining
    assert "This channel" in (await stopped_harness.invoke_slash_command("stats"))[0].content


@pytest.mark.parametrize("failure_mode", ["drop_sockets", "invalidate_sessions"])
async def test_events_between_two_connections_are_recovered(harness, failure_mode):
    deleted = harness.post_message("to be deleted")
    await harness.wait_until_idle()
    getattr(harness.discord.gateway, failure_mode)()
    harness.discord.delete_message(deleted)
    for text in TEXTS:
        harness.post_message(text)
    await harness.discord.wait_until_connected()
    harness.post_message("after it")
    await harness.discord.wait_until(lambda: harness.client.get_guild(harness.guild.id))
    async with asyncio.timeout(10):
        while harness.get_stored_texts() != sorted([*TEXTS, "after it"]):
            await harness.wait_until_idle()
    assert "701 messages" in await harness.send_as_member("!stats")


async def test_locked_database_allows_replies_and_defers_writes(harness, caplog):
    await harness.train_channel(make_prefixed_messages("aa"))
    harness.database.lock_timeout = 0.05
    with connect(harness.database_path) as other_connection:
        other_connection.execute_sql("BEGIN IMMEDIATE")
        harness.post_message("aasaid aawhile aalocked")
        harness.post_message("!mimic")
        assert (await harness.discord.wait_for_next_post()).content.startswith("aa")
        harness.post_message("!set chaos 5", by=harness.admin)
        assert "database is busy" in (await harness.discord.wait_for_next_post()).content
    harness.database.lock_timeout = 5
    await harness.wait_until_idle()
    assert "aasaid aawhile aalocked" in harness.get_stored_texts()
    assert "is locked by another program" in caplog.text


async def test_full_disk_allows_replies_and_defers_writes(harness, caplog):
    await harness.train_channel(make_prefixed_messages("aa"))

    async def limit_page_count(page_count):
        async with harness.database.open_transaction() as tx:
            await tx.execute_sql(f"PRAGMA max_page_count = {page_count}")

    await limit_page_count(1)
    for text in TEXTS:
        harness.post_message(text)
    harness.post_message("!mimic")
    assert (await harness.discord.wait_for_next_post()).content
    assert "the disk is full" in caplog.text
    await limit_page_count(10**9)
    await harness.wait_until_idle()
    assert len(harness.get_stored_texts()) == len(TEXTS) + 40
    assert harness.get_ngram_counts()


async def test_message_unwritten_at_shutdown_is_fetched_after_restart(harness):
    with connect(harness.database_path) as other_connection:
        other_connection.execute_sql("BEGIN IMMEDIATE")
        harness.post_message("said while locked")
        await harness.discord.wait_until_delivered()
        await harness.stop_bot()
    await harness.start_bot()
    assert harness.get_stored_texts() == ["said while locked"]
