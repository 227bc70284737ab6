"""The built-in list of slurs, which exists to keep the bot from saying them.

It covers race, religion, sexuality, gender and disability, and not swearing. A word is left out if its ordinary
meaning, in English or another language, is the more common one and cannot be recognized from the adjacent words.
"""

import re
from functools import cache

from models.text.normalization import normalize_text
from models.text.phrase_matching import MatchMode, PhraseMatcher

_SLURS = (
    # Race and ethnicity
    "nigger", "nigga", "niggah", "niggaz", "niglet", "sand nigger", "jigaboo", "porch monkey", "jungle bunny", "darkie",
    "coon", "golliwog", "wog", "chink", "ching chong", "gook", "zipperhead", "japs", "paki", "spic", "wetback",
    "beaner", "injun", "gyppo", "pikey",
    # Religion
    "kike", "heeb", "christ killer", "raghead", "towelhead", "muzzie", "camel jockey",
    # Sexuality and gender
    "faggot", "fag", "faggy", "dyke", "bull dyke", "poofter", "batty boy", "tranny", "shemale",
    # Disability
    "retard", "retarded", "spaz", "mongoloid", "window licker",
    # Other languages
    "kanake", "schwuchtel", "bougnoule", "youpin", "maricon", "sudaca", "frocio", "пидор", "пидорас",
    "черножопый",
)  # fmt: skip

# Names, idioms and words of other languages that are spelled like a slur or a variant of one.
_FALSE_POSITIVE = re.compile(
    r"""\b(?:
        maine[ ]coons? | coons?[ ](?:rapids|valley|creek|lake|hounds?|cats?)
      | chinks?[ ](?:in|of|between) | spic[ -](?:and|n|&)[ -]span | gobbledy[ -]gook
      | (?:van|devil['’]?s|offa['’]?s|wat['’]?s|car|greg)[ ]dykes? | dykes?[ ](?:road|lane|bridge|swarms?)
      | (?:en|du|de|le|un|mon|ton|son|ce|sans|au|les|des|gros|petit|amb|flame|fire)[ ]retards?
      | (?:et|mit|mitt|dit|ditt|dette|hvilke[t]?|alle|andre)[ ]fag | fag[ ](?:ends?|break|packet)
      | paki[ -](?:usap|sabi|bigay|check|send) | kike[ ](?:garc[ií]a|hern[aá]ndez)
      | sp[ií]č | spíc\w* | kiik+e\w* | faag
    )\b""",
    re.VERBOSE,
)


def contains_slur(text: str) -> bool:
    """Return whether `text` contains a listed slur or a variant spelling of one."""
    matcher = _build_matcher()
    return matcher.matches(text) and matcher.matches(_FALSE_POSITIVE.sub("x", normalize_text(text)))


@cache
def _build_matcher() -> PhraseMatcher:
    return PhraseMatcher(_SLURS, MatchMode.WORD_VARIANTS)
