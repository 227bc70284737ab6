"""Links without a scheme, and the other links and e-mail addresses that the base clean-up does not recognize."""

import re
from functools import cache

lazy from linkify_it.tlds import TLDS

# Top-level domains that are more often file extensions. They make a link only when a path follows.
_FILE_EXTENSIONS = frozenset(
    {"py", "md", "sh", "rs", "so", "java", "zip", "mov", "run", "properties", "example", "test"}
)
_SPECIAL_USE_DOMAINS = ("onion", "example", "test", "invalid")

_POSSIBLE_LINK = re.compile(r"\.(?<=\w\.)[^\W\d_]{2}")
_HOST_AND_PATH = re.compile(
    r"""(?<![\w-]) (?<!\w\.) (?:(?<!\+)[\w.+-]{1,64}@)? (?P<host>[\w-]++(?:\.[\w-]++)++)
        (?::\d{2,5}\b)? (?P<path>(?:/|[?\#]\w+=)\S*)?""",
    re.VERBOSE,
)
_ASCII_PREFIX = re.compile(r"[a-z]+(?=[^\x00-\u0dff])")
_SCHEME = re.compile(r"(?<![\w+.-])[\w+.-]++://\S*")


def replace_links(text: str, replacement: str) -> str:
    """Substitute `replacement` for each host name under a top-level domain, with its user name and path."""
    if "://" in text:
        text = _SCHEME.sub(replacement, text)
    if not _POSSIBLE_LINK.search(text):
        return text

    def replace_match(match: re.Match[str]) -> str:
        return replacement if _is_link(match) else match[0]

    return " ".join([_HOST_AND_PATH.sub(replace_match, word) if "." in word else word for word in text.split(" ")])


def _is_link(match: re.Match[str]) -> bool:
    word, start, end = match.string, match.start(), match.end()
    name, _, domain = match["host"].rstrip("_-").lower().rpartition(".")
    # In a script without spaces, the next word follows the domain directly.
    if prefix := _ASCII_PREFIX.match(domain):
        domain = prefix[0]
    if domain not in _load_top_level_domains():
        return False
    if match["path"]:
        return True
    is_file_name = domain in _FILE_EXTENSIONS or word[start - 1 : start] == "/"
    is_code = word[end : end + 1] == "(" or "_" in name.lstrip("_") or word[start - 1 : start] == "$"
    return name.startswith("www.") or "@" in match[0] or not (is_file_name or is_code)


@cache
def _load_top_level_domains() -> frozenset[str]:
    punycode_domains = [f"xn--{domain.encode('punycode').decode()}" for domain in TLDS if not domain.isascii()]
    return frozenset([*TLDS, *punycode_domains, *_SPECIAL_USE_DOMAINS])
