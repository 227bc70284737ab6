"""The cooldown of members, the limit of channels, and the limit of reactions."""

from types import SimpleNamespace

import pytest

from bot.services.shared.rate_limit import (
    MAX_REACTIONS_PER_MINUTE,
    MAX_REPLIES_PER_MINUTE,
    REACTION_COOLDOWN_SECONDS,
    RateLimiter,
)

GUILD_ID, CHANNEL_ID, MEMBER_ID = 112345678901234567, 212345678901234567, 312345678901234567


@pytest.fixture
def clock():
    return SimpleNamespace(now=1_800_000_000.0)


@pytest.fixture
def limiter(clock):
    return RateLimiter(lambda: clock.now)


def test_cooldown_applies_to_one_member_in_all_channels_of_one_guild(limiter):
    assert limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 10)
    assert not limiter.try_acquire(GUILD_ID, CHANNEL_ID + 1, MEMBER_ID, 10)
    assert limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID + 1, 10)
    assert limiter.try_acquire(GUILD_ID + 1, CHANNEL_ID + 2, MEMBER_ID, 10)


def test_refused_request_does_not_extend_the_cooldown(limiter, clock):
    results = []
    for _ in range(3):
        results.append(limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 10))
        clock.now += 5
    assert results == [True, False, True]


def test_channel_limit_is_a_sliding_minute(limiter, clock):
    results = [limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID + offset, 1) for offset in range(100)]
    assert sum(results) == MAX_REPLIES_PER_MINUTE
    assert limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 0)
    clock.now += 60
    assert limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 1)


def test_cooldown_ends_if_the_clock_steps_back(limiter, clock):
    limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 10)
    clock.now -= 3600
    assert limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 10)


def test_removal_of_expired_entries_keeps_the_longest_cooldown(limiter, clock):
    limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 3600)
    clock.now += 3599
    limiter.remove_expired_entries()
    assert not limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 3600)


def test_reactions_have_limits_of_their_own(limiter, clock):
    assert limiter.try_acquire_reaction(GUILD_ID, CHANNEL_ID, MEMBER_ID)
    assert not limiter.try_acquire_reaction(GUILD_ID, CHANNEL_ID, MEMBER_ID)
    assert limiter.try_acquire(GUILD_ID, CHANNEL_ID, MEMBER_ID, 10)
    clock.now += REACTION_COOLDOWN_SECONDS
    results = [limiter.try_acquire_reaction(GUILD_ID, CHANNEL_ID, MEMBER_ID + offset) for offset in range(100)]
    assert sum(results) == MAX_REACTIONS_PER_MINUTE - 1
