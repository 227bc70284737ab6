"""Detect street addresses: a house number next to a street name, a post office box or a full postal code."""

# A split string keeps a long word list on a few lines.
# ruff: noqa: SIM905

import re

from models.text.secrets.keywords import KeywordRule

# English street types follow the name. The ambiguous ones are also ordinary nouns.
_STREET_TYPES = """
    street st avenue ave road rd boulevard blvd lane ln terrace crescent cres parkway pkwy highway hwy mews plaza marg
    nagar drive dr court ct close gardens grove
""".split()
_AMBIGUOUS_STREET_TYPES = """
    way place pl square sq circle cir row hill hills park walk trail parade alley loop quay green heights view rise
    ridge hollow meadows wharf esplanade pike turnpike
""".split()
# In these languages the street type precedes the name, and the house number precedes the type or follows the name.
_TYPES_AFTER_NUMBER = "rue avenue av boulevard bd impasse allee chemin quai jalan duong calle broadway".split()
_TYPES_BEFORE_NUMBER = """
    rue av avda avenida impasse chemin calle carrera cra paseo camino carrer plaza calzada rua travessa praca alameda
    estrada viale piazza corso vicolo strada ul ulica ulicy aleja jalan jl duong
""".split()
# In these languages the street type is part of the name, or a word between the name and the house number.
_STREET_SUFFIXES = """
    strasse str weg platz allee gasse damm ufer straat laan gracht plein kade singel dijk gatan vagen vej gade
    veien vegen gata katu ntie kuja
""".split()
_TYPES_BETWEEN_NAME_AND_NUMBER = "strasse allee gasse utca sokak sokagi sk cad caddesi bulvari vej".split()
# Words that are not part of a street name, or that show a number to be a quantity.
_NON_NAMES = """
    a an the and or but of in on at to for from with by is are was be it its this that my your his her our their i you
    we they me no not so if as up down off out more other another different same one any some each every per than
    am pm st nd rd th x k kb mb gb tb gig gigs bit km mile miles minute minutes min mins hour hours hr day days week
    weeks month months year years times people players cars lane lanes points percent too very really just then
    hard disk usb flash thumb cd dvd ssd hdd sata ide ntfs optical floppy external internal wheel test best right
    wrong only good
""".split()

_CONTEXT_LENGTH = 80
_NAME_WORD = rf"(?!(?:{'|'.join(_NON_NAMES)})\b)(?:[^\W\d_][\w'-]{{0,24}}+\.?|\d{{1,3}}(?:st|nd|rd|th))"
_ANY_WORD = r"[\w'.-]{1,25}+,?[ ]"
# A pattern that begins with a character class, and not with a lookbehind, skips other characters fastest.
_LEADING_NUMBER = r"[0-9](?<![\w.$:].)[0-9]{0,4}(?:[a-z]|[-/][0-9]{1,4})?"
_TRAILING_NUMBER = r"(?:(?:no?|nr|numero)\.?[ :]{0,2}|\#[ ]?)?[0-9]{1,5}[a-z]?(?!\w|[.:]\d)"

_NUMBER_AND_NAME = re.compile(
    rf"(?P<number>{_LEADING_NUMBER}),?\s+(?:st\.? )?(?P<name>(?:{_NAME_WORD} +){{1,4}})\Z", re.IGNORECASE
)
_NUMBER_AND_CAPITALIZED_NAME = re.compile(r"[0-9][a-zA-Z]?,? (?:[A-Z][\w'.]{0,24} ){1,4}\Z")
_NUMBER_BEFORE_TYPE = re.compile(rf"{_LEADING_NUMBER}(?: bis| ter)?,? \Z", re.IGNORECASE)
_NAME_AND_NUMBER = re.compile(
    rf"(?:\. ?| )(?!(?:is|was|for|at|in|and|to|with)\b)(?:{_ANY_WORD}){{0,5}}?(?<! at ){_TRAILING_NUMBER}",
    re.IGNORECASE,
)
_NUMBER_AFTER_TYPE = re.compile(rf"\.? ?{_TRAILING_NUMBER}", re.IGNORECASE)
_LABELED_NUMBER = re.compile(r",? (?:house|number|no\.?) \d")
_RESIDENCE_BEFORE_NUMBER = re.compile(
    r"(?:\b(?:live[sd]?|living|moved?|send|ship|mail|deliver|address|addy)\b[\w' ]{0,25}(?: to| on| is|:)"
    r"|\b(?:at|apt|flat|unit) ?\w{0,4},?) \Z",
    re.IGNORECASE,
)

# Each pattern is matched at the start of one of its keywords.
_PHRASES = {
    "box postfach": r"(?i:(?:(?<=po )|(?<=o\. )|(?<=p\.o )|(?<=office ))box|postfach) \#?\d",
    "apt apartment flat plot blk wohnung piso depto apto": (
        rf"(?i:\w+\.? (?:no\.? ?|\#)?[a-z]?-?\d{{1,4}}[a-z]?(?:, [\w ]{{1,40}}[,\d]| {_NAME_WORD} {_NAME_WORD}))"
    ),
    "house h": r"(?i:(?:house |h\.? ?)no\.? ?\d)",
    "house": rf"(?i:house[ #-]{{1,2}}\d{{1,4}}[a-z]?, \w+ \d|house(?:,| is| at) \d{{2,5}} {_NAME_WORD}$)",
    "sector": r"(?<=\d, )(?i:sector)[ -]\d",
    "live lives living": rf"(?i:\w+ at {_LEADING_NUMBER},? (?:the )?{_NAME_WORD})",
    "address addy": (
        r"(?i:(?:(?<=my |is |er )|(?<=our |new |ing )|(?<=home )|(?<![a-z] ))"
        rf"\w+(?: is:?|:) (?:{_ANY_WORD}){{0,4}}{_LEADING_NUMBER}(?![\w.:]))"
    ),
    "wohne habite vivo moro abito adresse adres direccion endereco indirizzo": (
        rf"(?i:\w+[ :]+(?:(?!seit|depuis|desde|ip\b){_ANY_WORD}){{1,6}}{_TRAILING_NUMBER})"
    ),
    "postcode": r"(?i:postcode(?: is|:)? [a-z]{1,2}\d|(?<=\d[a-z][a-z] is my )postcode)",
    "via": (
        rf"(?:Via|(?<=in )via) (?:[\w']+ ){{0,3}}[\w']+,? {_TRAILING_NUMBER}"
        r"|via (?:de(?:i|l|ll[aeo]|gli) \w+|(?:\w+ )?\w{3,}[aio]),? \d{1,3}[a-z]?(?:,|$| a )"
    ),
    "r c str": rf"(?:R\.|[Cc]/|[Ss]tr\.) ?[A-Z](?:{_ANY_WORD}){{1,4}}{_TRAILING_NUMBER}",
    "place route cours": r"(?:(?<=\d )|(?<=\d, ))[a-z]+ (?:d[eu]s? |d'|[A-Z])",
    "gate ut": r"(?:(?<=[a-z]{2}s )gate|(?<=[a-z]{3} )ut) \d",
    "str weg platz": r"(?:(?<=[a-z]er )|(?<=[a-z]-))[SWPsw]\w+\.? ?\d",
}

_US_STATES = (
    "A[LKZR]|C[AOT]|D[EC]|FL|GA|HI|I[ALN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]"
)
_SUFFIX_LOOKBEHINDS = "|".join(
    f"(?<=[a-z](?:{'|'.join(suffix for suffix in _STREET_SUFFIXES if len(suffix) == length)}){separator}.)"
    for length in sorted(set(map(len, _STREET_SUFFIXES)))
    for separator in ("[ .]", r"\.[ ]")
)
# Every alternative is anchored at the first digit of a number.
_ADDRESS_AT_NUMBER = re.compile(
    rf"""[0-9](?<![0-9].)(?:
        (?<=[aegjkmnrtuz.][ .].) (?=[0-9]{{0,3}}[a-zA-Z]?(?!\w|[.:]\d)) (?:{_SUFFIX_LOOKBEHINDS})   # Musterweg 12
      | (?<=[A-Z].) [A-Z\d]?[ ]\d(?![GMT]B|[AP]M)[ABD-HJLNP-UW-Z]{{2}}\b          # British postcode
      | (?<=\b[A-Z].) [A-Z][ ]\d[A-Z]\d\b                                        # Canadian postal code
      | \d{{4}}\b (?<=[a-z,][ ](?:{_US_STATES})[ ].....)                          # US state and ZIP code
      | (?<![\w.:$-].) (?!(?<=1)9\d\d|(?<=2)0\d\d) \d{{1,4}}[ ]                   # 88 Kingsway, London
        (?!(?:Jan|Febr)uary|March|April|May|June|July|August|(?:Sept|Nov|Dec)ember|October)
        (?:[A-Z][a-z]{{2,24}}+[ ]){{0,2}}[A-Z][a-z]{{2,24}}+,[ ][A-Z][a-z]{{2}}
      | \d{{0,3}}[a-z]?,[ ] (?:                                                  # Damrak 1, 1012 LG Amsterdam
            (?:(?!(?:19|20)\d\d\b)\d{{4,5}}(?:[ ][A-Z]{{2}})?|\d\d-\d{{3}}|\d{{3}}[ ]\d\d)[ ][A-Z][a-z]{{2}}
          | Col(?:\.|onia)[ ] )
      | \d{{0,4}}[ ][NSEW][ ]\d{{2,4}}[ ][NSEW]\b                                 # 500 S 300 E
    )""",
    re.VERBOSE,
)
_NON_LATIN_ADDRESS = re.compile(
    r"""(?:ул\.|Ул\.|пр\.|пер\.|просп\.|наб\.|пр-т|улиц|Улиц|проспект|Проспект|переул|бульвар|шоссе|οδο|Οδο)
        \w*+,?[ ]? (?:\w[\w-]{0,25}+,?[ ]){0,3}? (?:д\.?[ ]?)? \d
      | кв(?<=\d[ ]кв)(?:\.|артира)?[ ]?\d | кв(?<=\d,[ ]кв)(?:\.|артира)?[ ]?\d
      | 路[ ]?\d{1,5}[ ]?[号號] | 街[ ]?\d{1,5}[ ]?[号號] | 道\d{1,5}[号號] | 巷\d{1,5}[号號] | 弄\d{1,5}[号號]
      | 丁目[ ]?\d | 丁目(?<=\d丁目) | 番地(?<=\d番地) | 号楼(?<=\d号楼) | 单元(?<=\d单元) | 〒[ ]?\d
      | 区[^\W\d]{0,10}[ ]?\d{1,4}[-ー]\d | 市[^\W\d]{0,10}[ ]?\d{1,4}[-ー]\d | 町[ ]?\d{1,4}[-ー]\d
      | 로(?<=[가-힣]{2}로)[ ]?\d{1,4}(?:번?길|-\d|,|$) | 길(?<=[가-힣\d]{2}길)[ ]\d{1,4}\b
      | 구[ ][가-힣\d]{1,10}[로길동][ ]?\d | 시[ ][가-힣\d]{1,10}[로길동][ ]?\d | 동(?<=\d동)[ ]?\d{1,4}호
      | ถนน(?<=\d[ ]ถนน) | หมู่(?<=\d[ ]หมู่) | ถ\.(?<=\d[ ]ถ\.) | ซอย[^\s\d]{0,20}[ ]?\d | บ้านเลขที่[ ]?\d
      | شارع(?:(?<=\d[ ]شارع)|(?:[ ][^\s\d]{1,20}){1,4}[ ]\d) | רחוב(?:[ ][^\s\d]{1,20}){1,4}[ ]\d
      | मकान[ ](?:नंबर|नं\.?)[ ]?\d
    """,
    re.VERBOSE,
)
_NUMBER_AND_ORDINAL = re.compile(r"\b\d{1,5},? \d{1,3}(?:st|nd|rd|th) $")
_GRID_ADDRESS_START = re.compile(r"\b\d{2,5} (?:north|south|east|west|[nsew])\.? \d{2,5} $", re.IGNORECASE)


def contains_address_without_keyword(text: str) -> bool:
    """Return whether `text` contains an address that `RULES` cannot find, because it has no ASCII keyword."""
    return bool(_ADDRESS_AT_NUMBER.search(text) or (not text.isascii() and _NON_LATIN_ADDRESS.search(text)))


def _search_before(pattern: re.Pattern[str], text: str, offset: int) -> re.Match[str] | None:
    return pattern.search(text, max(0, offset - _CONTEXT_LENGTH), offset)


def _check_street_type(text: str, start: int, end: int) -> object:
    return (
        _search_before(_NUMBER_AND_NAME, text, start)
        or (text[start].isupper() and _search_before(_NUMBER_AND_CAPITALIZED_NAME, text, start))
        or (text[start - 1 : start] == " " and _LABELED_NUMBER.match(text, end))
    )


def _check_ambiguous_street_type(text: str, start: int, end: int) -> object:
    """Require further evidence, which "1 easy way" lacks: capitals, a longer number, or a phrase such as "live at"."""
    match = _search_before(_NUMBER_AND_NAME, text, start)
    return match and (
        (match["name"][0].isupper() and text[start].isupper())
        or (len(match["number"]) > 1 and text[start:end] in ("way", "place", "square", "circle"))
        or _search_before(_RESIDENCE_BEFORE_NUMBER, text, match.start())
    )


def _check_grid_direction(text: str, start: int, _end: int) -> object:
    """Match an address on a numbered grid, such as "120 North 300 West", whose last word is the keyword."""
    return _search_before(_GRID_ADDRESS_START, text, start)


def _make_phrase_rule(keywords: str, pattern: str) -> KeywordRule:
    compiled_pattern = re.compile(pattern)
    return KeywordRule(keywords.split(), lambda text, start, _: compiled_pattern.match(text, start))


RULES = [
    rule._replace(requires_digit=True)
    for rule in (
        KeywordRule(_STREET_TYPES, _check_street_type),
        KeywordRule(_AMBIGUOUS_STREET_TYPES, _check_ambiguous_street_type),
        KeywordRule(_TYPES_AFTER_NUMBER, lambda text, start, _: _search_before(_NUMBER_BEFORE_TYPE, text, start)),
        KeywordRule(_TYPES_BEFORE_NUMBER, lambda text, _, end: _NAME_AND_NUMBER.match(text, end)),
        KeywordRule(_TYPES_BETWEEN_NAME_AND_NUMBER, lambda text, _, end: _NUMBER_AFTER_TYPE.match(text, end)),
        KeywordRule(("north", "south", "east", "west"), _check_grid_direction),
        KeywordRule(("cross", "main"), lambda text, start, _: _search_before(_NUMBER_AND_ORDINAL, text, start)),
        *(_make_phrase_rule(keywords, pattern) for keywords, pattern in _PHRASES.items()),
    )
]
