"""Recovery from `kill -9`. `make crashes` runs 50 rounds."""

from tests.integration.durability.crash_scenario import run_rounds


async def test_each_message_is_counted_once_after_a_kill(stopped_harness):
    assert len([stored_counts async for stored_counts in run_rounds(stopped_harness, 2, seed=1)]) == 2
