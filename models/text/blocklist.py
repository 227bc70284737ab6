"""The check that every output must pass: blocked phrases, slurs, mentions of opted-out members, and holes."""

import re
from collections.abc import Collection, Iterable

from models.text.phrase_matching import MatchMode, PhraseMatcher
from models.text.phrase_parsing import expand_stored_phrase
from models.text.slurs import contains_slur
from models.text.tokens import HOLE_TOKEN

_MEMBER_MENTION = re.compile(r"<@!?(\d{1,20})>")


class Blocklist:
    """Rejects text that contains one of `phrases` in any variant spelling, or mentions one of `member_ids`."""

    def __init__(
        self, phrases: Iterable[str] = (), member_ids: Collection[int] = (), *, block_slurs: bool = False
    ) -> None:
        expanded_phrases = (phrase for stored_phrase in phrases for phrase in expand_stored_phrase(stored_phrase))
        self._matcher = PhraseMatcher(expanded_phrases, MatchMode.VARIANTS)
        self._member_ids = member_ids
        self._block_slurs = block_slurs

    def is_allowed(self, text: str) -> bool:
        """Return whether `text` may be shown. Text that contains `HOLE_TOKEN` never may."""
        return not (
            HOLE_TOKEN in text
            or any(int(member_id) in self._member_ids for member_id in _MEMBER_MENTION.findall(text))
            or self._matcher.matches(text)
            or (self._block_slurs and contains_slur(text))
        )
