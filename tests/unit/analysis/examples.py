"""Voices whose counts are small enough to verify by inspection."""

from tests.support.voices import make_voice

FISH = "One fish two fish red fish blue fish"
TITLES = [
    "The Christmas Wish",
    "The Client",
    "The Client List",
    "The Clique",
    "The Cold Heart of a Killer",
    "The Colony",
    "The Color of Courage",
    "The Color of Love: Jacey's Story",
    "The Color Purple",
    "The Con",
]


def make_fish_voice():
    return make_voice([FISH])


def make_title_voice():
    """Return the titles in segments of unequal size, so that every query sums over segments."""
    return make_voice(TITLES, segment_size=7)
