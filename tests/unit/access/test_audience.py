"""`is_audience_subset` against a brute-force check of every possible member."""

from itertools import chain, combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.access.audience import HISTORY, READ, VIEW, Overwrites, is_audience_subset

ROLE_IDS = range(1, 6)
# Member 0 has no overwrite of their own.
MEMBER_IDS = (0, 11, 12)
PERMISSION_BITS = st.sampled_from([0, VIEW, HISTORY, READ])
OVERWRITES = st.tuples(PERMISSION_BITS, PERMISSION_BITS).map(lambda pair: (pair[0], pair[1] & ~pair[0]))
CHANNELS = st.builds(
    Overwrites,
    OVERWRITES,
    st.dictionaries(st.sampled_from(ROLE_IDS), OVERWRITES),
    st.dictionaries(st.sampled_from(MEMBER_IDS[1:]), OVERWRITES),
)


def compute_permissions(permissions, overwrites, role_ids, member_id):
    """Apply a channel's overwrites to guild `permissions`, in Discord's order: everyone, roles, member."""
    role_overwrites = [overwrites.roles.get(role_id, (0, 0)) for role_id in role_ids]
    for layer in ([overwrites.everyone], role_overwrites, [overwrites.members.get(member_id, (0, 0))]):
        for _, denied in layer:
            permissions &= ~denied
        for allowed, _ in layer:
            permissions |= allowed
    return permissions


@settings(max_examples=500)
@given(PERMISSION_BITS, st.fixed_dictionaries(dict.fromkeys(ROLE_IDS, PERMISSION_BITS)), CHANNELS, CHANNELS)
def test_subset_holds_only_if_no_member_can_read_more_in_destination(everyone, roles, destination, source):
    has_leak = False
    for role_ids in chain.from_iterable(combinations(ROLE_IDS, size) for size in range(len(ROLE_IDS) + 1)):
        guild_permissions = everyone
        for role_id in role_ids:
            guild_permissions |= roles[role_id]
        for member_id in MEMBER_IDS:
            in_destination = compute_permissions(guild_permissions, destination, role_ids, member_id)
            in_source = compute_permissions(guild_permissions, source, role_ids, member_id)
            has_leak |= bool(in_destination & VIEW and in_destination & ~in_source)
    assert is_audience_subset(everyone, roles, destination, source) is not has_leak
