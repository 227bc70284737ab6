"""Detect IPv4 and IPv6 addresses."""

import re
lazy import ipaddress

# `contains_ip_address` can match only in a text with at least this many digits.
MIN_DIGITS = 4

_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4_ADDRESS = re.compile(
    rf"(?:(?<![0-9A-Za-z])|(?<=ip|IP))(?<!\d\.)(?<!\d\.\d-){_OCTET}(?:\.{_OCTET}){{3}}(?![0-9A-Za-z]|\.\d)"
)
_FOUR_DIGIT_GROUPS = re.compile(r"[0-9](?:[][(). ,dot]{1,7}+[0-9]{1,3}+){3}")
_DISGUISED_DOT = re.compile(r"(?<=\d)(?: ?[\[(](?:\.|dot)[\])] ?| dot | \. ?|\. )(?=\d)", re.IGNORECASE)
# Loopback, "any" and netmasks identify no host. Groups of 000 are thousands separators.
_NON_IDENTIFYING_ADDRESS = re.compile(r"(?:127|0|255)\.|.*\.000$")
_VERSION_SHAPE = re.compile(r"(?:\d|1[1-9])\.[12]?\d\.[1-3]?\d\.\d\d?$|[2-9]\d\.0\.\d\.\d$")
_VERSION_LABEL = re.compile(
    r"\b(?:v|ver|versi\w+|patch|build|release|firmware|driver|kernel|update)\W+(?:(?:is|to)\W+)?$",
    re.IGNORECASE,
)
_NETWORK_KEYWORD = re.compile(
    r"\b(?:ips?|ipv4|addr\w*|server|host|ssh|ping|connect|join|dns|router|gateway|port|vps|ddos)\b|\d:\d{2,5}\b",
    re.IGNORECASE,
)
_CONTEXT_LENGTH = 30

_SPACED_IPV4_ADDRESS = re.compile(rf"\b[Ii][Pp](?: address)?(?: is|:)? {_OCTET}(?:[ ,]{_OCTET}){{3}}\b")

_IPV6_HINT = re.compile(r":[0-9A-Fa-f]{0,4}:")
_IPV6_CANDIDATE = re.compile(r"(?<![0-9A-Za-z])[0-9A-Fa-f]{4}(?::[0-9A-Fa-f]{0,4}){2,7}(?![0-9A-Za-z])")


def contains_ip_address(text: str) -> bool:
    """Return whether `text` contains an IPv4 or IPv6 address."""
    return _contains_ipv4_address(text) or (":" in text and _contains_ipv6_address(text))


def _contains_ipv4_address(text: str) -> bool:
    """Return whether `text` contains an IPv4 address that is not recognizable as a version number."""
    if not _FOUR_DIGIT_GROUPS.search(text):
        return False
    if _SPACED_IPV4_ADDRESS.search(text):
        return True
    text = _DISGUISED_DOT.sub(".", text)
    has_network_keyword = bool(_NETWORK_KEYWORD.search(text))
    return any(
        not _NON_IDENTIFYING_ADDRESS.match(match[0])
        and not _VERSION_LABEL.search(text, max(0, match.start() - _CONTEXT_LENGTH), match.start())
        and (has_network_keyword or not _VERSION_SHAPE.match(match[0]))
        for match in _IPV4_ADDRESS.finditer(text)
    )


def _contains_ipv6_address(text: str) -> bool:
    """Return whether `text` contains an IPv6 address whose first group has four digits, as all routable ones do."""
    return bool(_IPV6_HINT.search(text)) and any(map(_is_ipv6_address, _IPV6_CANDIDATE.findall(text)))


def _is_ipv6_address(candidate: str) -> bool:
    try:
        ipaddress.IPv6Address(candidate if candidate.endswith("::") else candidate.removesuffix(":"))
    except ValueError:
        return False
    return True
