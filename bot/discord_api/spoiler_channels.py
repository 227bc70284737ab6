"""Track which channels have the spoiler flag. discord.py discards the flags of text and voice channels."""

from collections.abc import Mapping
from typing import Any, override

from discord.state import AutoShardedConnectionState

from bot.discord_api.channels import ParentChannel

_SPOILER_FLAG = 1 << 21


class SpoilerTrackingState(AutoShardedConnectionState[Any]):
    """Reads the flag from the raw payloads, before discord.py updates its cache and dispatches the event."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.spoiler_channel_ids: set[int] = set()

    @override
    def parse_guild_create(self, data: Any) -> None:
        for channel_data in data.get("channels", ()):
            self._record_flag(channel_data)
        super().parse_guild_create(data)

    @override
    def parse_channel_create(self, data: Any) -> None:
        self._record_flag(data)
        super().parse_channel_create(data)

    @override
    def parse_channel_update(self, data: Any) -> None:
        self._record_flag(data)
        super().parse_channel_update(data)

    @override
    def parse_channel_delete(self, data: Any) -> None:
        self.spoiler_channel_ids.discard(int(data["id"]))
        super().parse_channel_delete(data)

    def _record_flag(self, channel_data: Mapping[str, Any]) -> None:
        if channel_data.get("flags", 0) & _SPOILER_FLAG:
            self.spoiler_channel_ids.add(int(channel_data["id"]))
        else:
            self.spoiler_channel_ids.discard(int(channel_data["id"]))


def is_spoiler_channel(channel: ParentChannel) -> bool:
    return isinstance(channel._state, SpoilerTrackingState) and channel.id in channel._state.spoiler_channel_ids
