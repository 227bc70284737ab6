"""Lookup of members and channels by the names that a user types."""

import unicodedata
from collections import defaultdict

import regex

_MAX_NAME_LENGTH = 100
# A position that is not followed by a letter, mark, digit, underscore or hyphen.
_NAME_END = regex.compile(r"(?<=\S)(?![\w-])")


class NameIndex[T]:
    """Names may contain spaces and any script. Case, Unicode normalization and invisible characters are ignored."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._entries: dict[str, T] = {}
        self._entries_by_first_word: dict[str, list[T]] = defaultdict(list)

    def __contains__(self, name: str) -> bool:
        return _normalize_name(name) in self._entries

    def add_entry(self, name: str, entry: T) -> None:
        key = _normalize_name(name)
        self.names.append(name)
        self._entries[key] = entry
        self._entries_by_first_word[key.partition(" ")[0]].append(entry)

    def get_entry(self, name: str) -> T | None:
        """Return the entry named `name`, or else the only entry whose name has `name` as its first word."""
        key = _normalize_name(name)
        candidates = self._entries_by_first_word.get(key, [])
        return self._entries.get(key, candidates[0] if len(candidates) == 1 else None)

    def match_prefix(self, text: str) -> tuple[T, int] | None:
        """Return the entry for the longest name at the start of `text`, and the length of that name in `text`."""
        for end in reversed([match.start() for match in _NAME_END.finditer(text[: _MAX_NAME_LENGTH + 1])]):
            if (entry := self.get_entry(text[:end])) is not None:
                return entry, end
        return None


def _normalize_name(name: str) -> str:
    return " ".join(regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFKC", name)).casefold().split())
