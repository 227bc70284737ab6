"""Compare the possible readers of two channels, from roles and permission overwrites alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

VIEW, HISTORY = 1 << 10, 1 << 16
READ = VIEW | HISTORY

# The allowed and the denied permission bits.
type Overwrite = tuple[int, int]
# A role's guild permissions, its overwrite in the destination channel, and its overwrite in the source channel.
type _RolePermissions = tuple[int, Overwrite, Overwrite]

EMPTY_OVERWRITE: Overwrite = (0, 0)
# If any set of roles is a counterexample, so is a subset of three: one that grants View Channel in the destination,
# one that grants Read Message History there, and one that denies access to the source.
_MAX_COUNTEREXAMPLE_ROLES = 3


@dataclass(frozen=True)
class Overwrites:
    """The permission overwrites of one channel, with `roles` and `members` keyed by id."""

    everyone: Overwrite
    roles: Mapping[int, Overwrite]
    members: Mapping[int, Overwrite]


def is_audience_subset(everyone: int, roles: Mapping[int, int], destination: Overwrites, source: Overwrites) -> bool:
    """Return whether every possible member who can read `destination` can also read `source`.

    `everyone` and `roles` are guild permissions. The caller omits the roles that bypass overwrites (administrators).
    """
    # Id 0 represents the members without an overwrite.
    member_overwrites = {
        (_get_read_bits(destination.members, member_id), _get_read_bits(source.members, member_id))
        for member_id in {0, *destination.members, *source.members}
    }
    distinct_roles = {
        (permissions & READ, _get_read_bits(destination.roles, role_id), _get_read_bits(source.roles, role_id))
        for role_id, permissions in roles.items()
    }
    default_role = (everyone & READ, _mask_overwrite(destination.everyone), _mask_overwrite(source.everyone))
    return not _has_counterexample(default_role, frozenset(distinct_roles), frozenset(member_overwrites))


def _get_read_bits(overwrites: Mapping[int, Overwrite], target_id: int) -> Overwrite:
    return _mask_overwrite(overwrites.get(target_id, EMPTY_OVERWRITE))


def _mask_overwrite(overwrite: Overwrite) -> Overwrite:
    return overwrite[0] & READ, overwrite[1] & READ


@lru_cache(maxsize=4096)
def _has_counterexample(
    default_role: _RolePermissions,
    roles: frozenset[_RolePermissions],
    member_overwrites: frozenset[tuple[Overwrite, Overwrite]],
) -> bool:
    """Return whether some combination of roles and member overwrite can read the destination but not the source."""
    for role_count in range(_MAX_COUNTEREXAMPLE_ROLES + 1):
        for member_roles in combinations(roles, role_count):
            guild_bits = default_role[0]
            for role in member_roles:
                guild_bits |= role[0]
            destination_role_bits = _apply_overwrites(guild_bits, default_role[1], *(role[1] for role in member_roles))
            source_role_bits = _apply_overwrites(guild_bits, default_role[2], *(role[2] for role in member_roles))
            for destination_overwrite, source_overwrite in member_overwrites:
                destination_bits = _apply_overwrites(destination_role_bits, destination_overwrite)
                source_bits = _apply_overwrites(source_role_bits, source_overwrite)
                # View Channel without Read Message History still shows each new message.
                if destination_bits & VIEW and destination_bits & ~source_bits:
                    return True
    return False


def _apply_overwrites(permissions: int, first_overwrite: Overwrite, *role_overwrites: Overwrite) -> int:
    """Apply `first_overwrite`, then `role_overwrites`, among which an allow takes precedence over a deny."""
    allowed = denied = 0
    for allow, deny in role_overwrites:
        allowed, denied = allowed | allow, denied | deny
    return (permissions & ~first_overwrite[1] | first_overwrite[0]) & ~denied | allowed
