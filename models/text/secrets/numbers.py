"""Detect phone, payment card and bank account numbers."""

# A split string keeps a long word list on a few lines.
# ruff: noqa: SIM905

import re
from functools import cache

lazy from phonenumbers import PhoneMetadata
lazy from stdnum import luhn, numdb

from models.text.secrets.keywords import KeywordRule

# `contains_secret_number` can match only in a text with at least this many digits.
MIN_DIGITS = 6

_DIGIT_WORDS = {
    word: str(digit)
    for words in (
        "zero one two three four five six seven eight nine",
        "cero uno dos tres cuatro cinco seis siete ocho nueve",
        "zero un deux trois quatre cinq six sept huit neuf",
        "null eins zwei drei vier funf sechs sieben acht neun",
        "oh",
    )
    for digit, word in enumerate(words.split())
}
_WORD = re.compile(r"[A-Za-z]+")
_NEXT_WORD = re.compile(r"[ ,-]{1,2}([A-Za-z]+)")
_SPELLED_OUT_LENGTH = 120
_REPEATED_DIGIT = re.compile(r"(?:double|triple) (\d)")

_NON_SECRET_NUMBER = re.compile(
    r"""(?<![\d.+/-])(?=[\d$€£¥₹])(?:
        (?:19|20)\d\d ([-./ ]) (?:0?[1-9]|1[0-2]) \1 [0-3]?\d (?![-./]?\d)                      # 2024-01-31
      | (?<!\d[ ]) [0-3]?\d ([-./ ]) [0-3]?\d \2 (?:19|20)\d\d (?![-./]?\d)                     # 31.01.2024
      | (?<!\d[ ]) (?:1\d|20)\d\d [ ]?[-/][ ]? (?:1\d|20)\d\d (?![-./ ]?\d)                     # 1914-1918
      | [0-2]?\d : [0-5]\d (?::[0-5]\d (?:[.,]\d+)?)? (?:[ ]?[-+]\d\d:?\d\d)? (?!\d)            # 23:59:59 +0100
      | [$€£¥₹][ ]? \d+ (?:[ .,]\d{3}(?!\d))* (?:[.,]\d\d?)?                                    # $1 250 000.50
      | \d{1,3} (?:,\d{3})+ (?:\.\d+)? (?!\d)                                                   # 1,250,000
    )""",
    re.VERBOSE,
)
_NUMBER = re.compile(
    r"""(?: (?<![0-9A-Za-z_]) (?:\+[ (]?|\()? | (?<=[A-Za-z]{2})(?=\d{10}) )
        \d (?: (?:[ ./_·•-] | \)[ .-]? | [ -]?\( | [ ][-/]?[ ] | [,\n](?=\d{4}\b))? \d ){5,}+""",
    re.VERBOSE,
)
_DIGIT_RUN = re.compile(r"[0-9](?:[^0-9A-Za-z]{0,3}+[0-9]){5,}+")
_DIGIT_GROUP = re.compile(r"\d+")
_UNIT = re.compile(
    r"""[ ]?(?:[%$€£¥₹₽円元원]|(?:[kmgt]i?b|bytes?|bits?|blocks|sectors|ms|seconds|[kmg]?hz|km|miles|px|points?|pts
        |xp|exp|coins|gold|gp|damage|dmg|views|subs|people|days|years|times|copies|dollars|euros?|usd|eur
        |gbp|yen|kr|руб\w*)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_QUANTITY_LABEL = re.compile(
    r"""(?:\b(?:v|version|kernel|build|patch|id|seed|bug|issue|error|ticket|isbn|timestamp|\w*score[ds]?
              |population|costs?|price|total|pi)\b(?:[ ]+(?:is|was|of|number))?[ :=\#]*|[=*^][ ]?)$""",
    re.VERBOSE | re.IGNORECASE,
)
_PHONE_KEYWORD = re.compile(
    r"""\b(?:(?:tele|cell)?phone|ph|cell|mobile?|mob|landline|fax|call|text|txt|sms|ring|dial|hmu|(?:reach|contact)
        |(?:my|his|her|our|their|\w+'s)[ ](?:\w+[ ])?(?:number|num|no|digits)|whats?app|wa|zap|signal|telegram|viber
        |wechat|imessage|facetime|venmo|zelle|paypal|pix|swish|mobilepay|vipps|bizum|gcash|tel|tlf|tfno|telefo\w+
        |n[uo]m[be]?[eo]ro?|nummer|handy\w*|ruf|anrufen|appel\w*|portable|llam\w+|movil|celular|lig[au]\w*|chiam\w+
        |cellulare|bel|zadzwon|numaram?|puh\w*)\b|\bmy[ ]\#
      | тел|номер|звони|电话|電話|手机|手機|携帯|微信|番号|号码|전화|번호|연락|เบอร์|โทร|رقم|नंबर|फोन|טלפון""",
    re.VERBOSE,
)
_BANK_KEYWORD = re.compile(
    r"""\b(?:account|acct?|a/c|routing|aba|sort[ ]?code|bsb|ifsc|iban|bank\w*|banco|transit|checking|savings|wire|blz
        |konto\w*|cuenta|clabe|cbu|conta|conto|compte|rib|rek(?:ening\w*)?|agencia|(?:credit|debit|my)[ ]card
        |card[ ](?:no|number)|cc|visa|mastercard|amex|tarjeta|cartao|carte|kreditkarte)\b
      | сч[её]т|карт[аыуе]|账号|帳號|账户|卡号|口座|계좌|บัญชี|حساب|खाता""",
    re.VERBOSE,
)
_CONTEXT_LENGTH = 50

# The following patterns match a number's layout: the lengths of its digit groups, separated by spaces.
_CARD_LAYOUT = re.compile(r"\b(?:4 4 4 [34]|4 6 [45])\b")
_ACCOUNT_LAYOUT = re.compile(r"2 2 2 8|3 2 4|2 4 7 [23]|3 3 [6-9]|6 8|9 (?:[6-9]|1[0-2])")
_PHONE_LAYOUT = re.compile(r"(?:1 )?3 3 4|[23] [45] 4|5 5|4 3 [34]|(?:1 )?3 3 2 2")
_LOCAL_PHONE_NUMBER = re.compile(r"[2-9]\d\d-\d{3}[1-9]|555[ .-]?01\d\d|[2-9]\d{3}-\d{3}[1-9]")
_NON_PHONE_FORMAT = re.compile(
    r"""\d+\.\d+ | (?:\d+\.\d+[ ]?[-/ ][ ]?)+\d+\.\d+     # decimals
      | [1-9]?\d\.\d\d?\.\d+(?:[.-]\d+)* | \d+\.\d\.[\d.]+   # versions
      | \d{1,3}(?:\.\d{3})+ | \d+/\d{1,3}                 # thousands and fractions
      | [1-9]\d*000 | [1-9]\d{0,2}(?:[ ]\d{3})*[ ]000     # round numbers
      | \d+0[ ]?[-/][ ]?\d+00                             # ranges
      | \d{1,3}-\d{1,3}(?:[ (]+\d{1,3}-\d{1,3})+          # scores
      | 1\d{9}(?:\d{3})? | (?:19|20)\d\d[01]\d[0-3]\d\d*  # Unix time and compact dates
    """,
    re.VERBOSE,
)
_IBAN = re.compile(
    r"[0-9](?:(?<=\b([A-Za-z]{2}).)|(?<=\b([A-Z]{2}) .))[0-9][ -]?(?:[A-Za-z]{4}|[A-Za-z])?(?=(?:[ -]?[0-9]){7})"
    r"(?:[ -]?[A-Za-z0-9]){10}"
)
_COUNTING_SEQUENCES = ("012345678910111213141516", "109876543210")

# Ids of 19 digits stay below 4e18 until the year 2045.
_DISCORD_ID = re.compile(r"[1-9]\d{16,17}|[1-3]\d{18}")
_CARD_LENGTHS = range(13, 17)
_MIN_INTERNATIONAL_PHONE_LENGTH = 8
_TRUNK_PREFIXED_PHONE_LENGTHS = range(9, 16)
_MIN_LABELED_PHONE_LENGTH = 7
_MIN_UNLABELED_PHONE_LENGTH = 8
_MIN_UNGROUPED_PHONE_LENGTH = 9
_MIN_UNLABELED_ACCOUNT_LENGTH = 11
_STANDARD_CARD_LENGTH = 16
# Regions whose numbering plans are tried on a number without a country code, a trunk prefix or a label.
_PHONE_REGIONS = "US MX BR AR CO CL GB ES PT IT FR DE PL CZ NO DK RU TR IN CN HK SG PH ID".split()


def contains_secret_number(text: str) -> bool:
    """Return whether `text` contains a phone, payment card or bank account number."""
    runs = list(_DIGIT_RUN.finditer(text))
    if not runs:
        return False
    text = text[max(0, runs[0].start() - _CONTEXT_LENGTH) : runs[-1].end() + _CONTEXT_LENGTH]
    return any(map(_is_iban, _IBAN.finditer(text))) or any(
        map(_is_secret, _NUMBER.finditer(_NON_SECRET_NUMBER.sub(";", text)))
    )


def _check_digit_word(text: str, start: int, end: int) -> bool:
    """Return whether the digit word at `text[start:end]` is part of a spelled-out secret number."""
    next_word = _NEXT_WORD.match(text, end)
    if not next_word or next_word[1].lower() not in _DIGIT_WORDS:
        return False
    context = text[max(0, start - _SPELLED_OUT_LENGTH) : end + _SPELLED_OUT_LENGTH]
    converted = _WORD.sub(lambda match: _DIGIT_WORDS.get(match[0].lower(), match[0]), context)
    return contains_secret_number(_REPEATED_DIGIT.sub(r"\1\1", converted).replace(", ", " "))


def _is_iban(match: re.Match[str]) -> bool:
    """Check the country and the format only: a mistyped IBAN still discloses the account."""
    [(_, country_properties)] = numdb.get("iban").info((match[1] or match[2]).upper())
    return bool(country_properties)


def _is_secret(match: re.Match[str]) -> bool:
    text, number = match.string, match[0]
    groups = _DIGIT_GROUP.findall(number)
    digits, layout = "".join(groups), " ".join(str(len(group)) for group in groups)
    if number[0] == "+":
        return len(digits) >= _MIN_INTERNATIONAL_PHONE_LENGTH and not (len(groups) == 1 and number.endswith("000"))
    if _is_card_number(groups, layout):
        return True
    if _DISCORD_ID.fullmatch(number):
        return _has_bank_label(text, match.start())
    if _UNIT.match(text, match.end()):
        return False
    context_start = max(0, match.start() - _CONTEXT_LENGTH)
    context = text[context_start : match.end() + _CONTEXT_LENGTH].lower()
    is_non_phone_format = bool(_NON_PHONE_FORMAT.fullmatch(number))
    if _BANK_KEYWORD.search(context) or (len(digits) >= _MIN_LABELED_PHONE_LENGTH and _PHONE_KEYWORD.search(context)):
        return not is_non_phone_format or (len(digits) >= _MIN_UNLABELED_PHONE_LENGTH and number.count(".") != 1)
    if is_non_phone_format or _QUANTITY_LABEL.search(text, context_start, match.start()):
        return False
    return bool(_ACCOUNT_LAYOUT.fullmatch(layout)) or _is_unlabeled_secret(number, groups, layout)


def _has_bank_label(text: str, number_start: int) -> bool:
    """Return whether a bank keyword precedes a number as long as a Discord id. "account" alone is ambiguous."""
    context = text[max(0, number_start - _CONTEXT_LENGTH) : number_start].lower()
    return bool(_BANK_KEYWORD.search(context if "account n" in context else context.replace("acc", "")))


def _is_card_number(groups: list[str], layout: str) -> bool:
    if _CARD_LAYOUT.search(layout):
        return not all(group.startswith(("19", "20")) or group.endswith("00") for group in groups)
    for digits in (groups[0], "".join(groups)):
        has_card_format = digits[0] in "23456" and len(digits) in _CARD_LENGTHS
        if has_card_format and (len(digits) == len(groups[0]) == _STANDARD_CARD_LENGTH or luhn.is_valid(digits)):
            return True
    return False


def _is_unlabeled_secret(number: str, groups: list[str], layout: str) -> bool:
    digits = "".join(groups)
    if _PHONE_LAYOUT.fullmatch(layout) or _LOCAL_PHONE_NUMBER.fullmatch(number):
        return True
    is_counting = len(groups) > 1 and any(digits in sequence for sequence in _COUNTING_SEQUENCES)
    if is_counting or len(set(digits)) == 1:
        return False
    if max(map(len, groups)) >= _MIN_UNLABELED_ACCOUNT_LENGTH:
        return True
    if digits[0] == "0" or "(" in number:
        return len(digits) in _TRUNK_PREFIXED_PHONE_LENGTHS
    min_length = _MIN_UNGROUPED_PHONE_LENGTH if len(groups) == 1 else _MIN_UNLABELED_PHONE_LENGTH
    # A list of small numbers has groups of irregular length.
    is_list = "1" in layout.split()[1:] and len(groups) != len(digits)
    return len(digits) >= min_length and not is_list and bool(_compile_numbering_plans().fullmatch(digits))


@cache
def _compile_numbering_plans() -> re.Pattern[str]:
    """Return a pattern for the mobile numbers of `_PHONE_REGIONS`, with an optional country code or trunk prefix."""
    patterns = []
    for region in _PHONE_REGIONS:
        if (metadata := PhoneMetadata.metadata_for_region(region)) and metadata.mobile:
            prefixes = f"{metadata.country_code}|{metadata.national_prefix or ''}"
            patterns.append(f"(?:{prefixes})?(?:{metadata.mobile.national_number_pattern})")
    return re.compile("|".join(patterns))


# The lower digits are too common as words to serve as keywords.
RULES = [KeywordRule([word for word, digit in _DIGIT_WORDS.items() if digit >= "4"], _check_digit_word)]
