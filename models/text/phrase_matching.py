"""Find any of many phrases in a text, in one pass over a trie."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

lazy import regex

from models.text.lookalikes import get_readings
from models.text.normalization import normalize_text

WILDCARD = "*"

_INNER_PUNCTUATION = re.compile(r"(?<=[^\W_])[-_.,'’]+(?=[^\W_])")
# Scripts in which a word can begin or end at any character. Korean has spaces, but its particles attach to the word.
_UNDELIMITED_SCRIPT = r"[\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=SA}\p{Hangul}]"
_SPACED_LETTERS = re.compile(r"(?<![\w'’])\w(?:\s+\w\b){2,}")
_COMBINING_DIACRITICS = re.compile("[\u0300-\u036f]")

# Doubling one of these letters rarely makes another word. Doubling others does: "god" and "good".
_RARELY_DOUBLED_LETTERS = "ahijkquvwxy"
# From this many letters into a phrase, any doubled letter except "s" is accepted: "idioot", but not "princess".
_MIN_DEPTH_FOR_DOUBLING = 4
_MIN_LENGTH_FOR_PLURAL = 3


class MatchMode(Enum):
    """Which spellings of a phrase match. Without a wildcard, no mode matches inside a longer word."""

    # Any case, with any non-letters between the letters.
    LITERAL = auto()
    # Also wildcards, plurals, repeated letters, digits for letters and lookalike letters.
    VARIANTS = auto()
    # As VARIANTS, but adjacent words are not joined, unless they are single letters.
    WORD_VARIANTS = auto()


class _Node:
    """A trie node: the state after matching `depth` characters, the last of which is `character`.

    `character` is empty for the root and for a wildcard. `is_plural_ending` is true if only a generated plural passes
    through the node; such an ending must follow its word directly. `after_space` is the state after white space, if
    the match can continue there.
    """

    __slots__ = ("after_space", "character", "children", "depth", "is_final", "is_plural_ending", "wildcard_child")

    def __init__(self, character: str, depth: int) -> None:
        self.character = character
        self.depth = depth
        self.children: dict[str, _Node] = {}
        self.wildcard_child: _Node | None = None
        self.is_final = False
        self.after_space: _Node | None = None
        self.is_plural_ending = True


class PhraseMatcher:
    """Tracks the set of reachable trie nodes and never backtracks, so the time is linear in the length of the text."""

    def __init__(self, phrases: Iterable[str], mode: MatchMode = MatchMode.LITERAL) -> None:
        self._mode = mode
        self._root = _Node("", 0)
        for phrase in phrases:
            if words := _INNER_PUNCTUATION.sub("", self._normalize_text(phrase)).split():
                self._add_phrase(words)
        self._initial_nodes = [self._root, *filter(None, [self._root.wildcard_child])]

    def matches(self, text: str) -> bool:
        """Return whether `text` contains one of the phrases."""
        if not self._root.children and not self._root.wildcard_child:
            return False
        text = self._normalize_text(text)
        if self._mode is MatchMode.WORD_VARIANTS:
            text = _SPACED_LETTERS.sub(lambda match: ".".join(match[0].split()), text)
        nodes: set[_Node] = set()
        for word in text.split():
            is_plain = word.isascii() and word.isalpha()
            if is_plain and not nodes and not self._can_begin_match(word):
                continue
            readings = word if is_plain or self._mode is MatchMode.LITERAL else get_readings(word)
            nodes.update(self._initial_nodes)
            for index in range(len(word)):
                nodes = self._advance_nodes(nodes, word, index, readings[index])
                if is_plain and not nodes:
                    break
                if index + 1 == len(word) or (not is_plain and _is_word_boundary(word[index], word[index + 1])):
                    if any(node.is_final for node in nodes):
                        return True
                    if index + 1 < len(word):
                        nodes.update(self._initial_nodes)
            if nodes:
                nodes = {node.after_space for node in nodes if node.after_space}
        return False

    def _can_begin_match(self, word: str) -> bool:
        """Return False if the first two letters of `word`, which is all ASCII letters, rule out a match."""
        if self._root.wildcard_child:
            return True
        node = self._root.children.get(word[0])
        return node is not None and (
            word[1:2] in ("", word[0]) or word[1] in node.children or bool(node.wildcard_child)
        )

    def _normalize_text(self, text: str) -> str:
        text = normalize_text(text)
        return text if text.isascii() or self._mode is MatchMode.LITERAL else _COMBINING_DIACRITICS.sub("", text)

    def _add_phrase(self, words: list[str]) -> None:
        node = self._root
        for word in words:
            for character in word:
                node = self._add_child(node, character)
                node.is_plural_ending = False
                if node.character and self._mode is not MatchMode.WORD_VARIANTS:
                    node.after_space = node
            if node.character:
                node.after_space = node
            elif node.depth and not node.after_space:
                # A wildcard ends with its word, so it continues as a node with the same children and no loop.
                node.after_space = _Node(" ", node.depth)
                node.after_space.children = node.children
        node.is_final = True
        if self._mode is not MatchMode.LITERAL:
            for plural in _get_plurals("".join(words)):
                node = self._root
                for character in plural:
                    node = self._add_child(node, character)
                node.is_final = True

    def _add_child(self, node: _Node, character: str) -> _Node:
        if character == WILDCARD and self._mode is not MatchMode.LITERAL:
            if node.character or node is self._root:
                node.wildcard_child = node.wildcard_child or _Node("", node.depth)
                return node.wildcard_child
            return node
        if character not in node.children:
            node.children[character] = _Node(character, node.depth + 1)
        return node.children[character]

    def _advance_nodes(self, nodes: set[_Node], word: str, index: int, readings: str) -> set[_Node]:
        """Return the nodes that are reachable from `nodes` by consuming `word[index]` as any of its `readings`."""
        character = word[index]
        is_letter = _is_letter(character)
        allows_plural_ending = index > 0 and word[index - 1] not in "'’"
        next_nodes = set()
        for node in nodes:
            for reading in readings:
                if (child := node.children.get(reading)) and (allows_plural_ending or not child.is_plural_ending):
                    next_nodes.add(child)
                    if child.wildcard_child:
                        next_nodes.add(child.wildcard_child)
            if not node.character:
                if node is not self._root and (is_letter or len(readings) > 1 or character == WILDCARD):
                    next_nodes.add(node)
                elif node.after_space:
                    next_nodes.add(node.after_space)
            elif not is_letter:
                if _is_letter(node.character) and (node.after_space or character not in "'’"):
                    next_nodes.add(node)
            elif node.character in readings and self._mode is not MatchMode.LITERAL and _is_repeat(node, word, index):
                next_nodes.add(node)
                if node.wildcard_child:
                    next_nodes.add(node.wildcard_child)
        return next_nodes


def _get_plurals(phrase: str) -> list[str]:
    if len(phrase) < _MIN_LENGTH_FOR_PLURAL or not (phrase[-1].isascii() and phrase[-1].isalpha()):
        return []
    if phrase.endswith(("s", "x", "z", "ch", "sh")):
        return [f"{phrase}es"]
    plurals = [f"{phrase}s"]
    if phrase.endswith("o") and len(phrase) > _MIN_DEPTH_FOR_DOUBLING:
        plurals.append(f"{phrase}es")
    if phrase.endswith("y"):
        plurals.append(f"{phrase[:-1]}ies")
    return plurals


def _is_repeat(node: _Node, word: str, index: int) -> bool:
    """Return whether `word[index]` only repeats the letter that `node` matched, and does not spell another word."""
    character = word[index]
    return index > 0 and (
        character * 3 in word[max(0, index - 2) : index + 3]
        or node.character in _RARELY_DOUBLED_LETTERS
        or character.isdigit()
        or (node.depth >= _MIN_DEPTH_FOR_DOUBLING and character != "s")
    )


def _is_letter(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character)[0] == "M"


def _is_word_boundary(left: str, right: str) -> bool:
    return not (_is_letter(left) and _is_letter(right)) or _is_undelimited(left) or _is_undelimited(right)


@lru_cache(maxsize=4096)
def _is_undelimited(character: str) -> bool:
    return not character.isascii() and bool(regex.match(_UNDELIMITED_SCRIPT, character))
