"""Links to Discord messages."""

import re
from typing import NamedTuple

from models.message import MAX_ID

_LINK_PATTERN = re.compile(
    r"<?https://(?:\w+\.)?discord(?:app)?\.com/channels/([0-9]{1,19})/([0-9]{1,19})/([0-9]{1,19})/?>?"
)


class MessageLink(NamedTuple):
    guild_id: int
    channel_id: int
    message_id: int


def parse_message_link(text: str) -> MessageLink | None:
    match = _LINK_PATTERN.fullmatch(text.strip())
    return MessageLink(*(min(int(digits), MAX_ID) for digits in match.groups())) if match else None
