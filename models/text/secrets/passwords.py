"""Detect stated passwords, PINs and access codes: a label such as "password" together with a value."""

# A split string keeps a long word list on a few lines.
# ruff: noqa: SIM905

import re

from models.text.secrets.keywords import KeywordRule

_PASSWORD_LABELS = """
    password passwords passwd pasword passw passwrd passord passphrase passcode passkey pw pwd pword psw pswd psk
    passwort kennwort wlanpasswort contrasena contrasenya senha mdp wachtwoord haslo heslo losenord salasana
    adgangskode kodeord sifre sifresi sifrem parola jelszo lozinka passworter losenordet passord passordet
    adgangskoden salasanani parolam passwordnya mypassword wifipassword dbpassword rootpassword newpassword
""".split()
# These words are labels only in the contexts of `_CONTEXTUAL_LABEL`.
_CONTEXTUAL_LABELS = "pass passe khau sandi ssword w word key code clave".split()
_CONTEXTUAL_LABEL = re.compile(
    r"""(?<=mot[ ]de[ ])passe | (?<=palavra[ -])passe | (?<=mat[ ])khau | (?<=kata[ ])sandi | (?<=p@)ssword | (?<=p/)w
      | (?:(?<=pass[ ])|(?<=secret[ ]))word | (?:(?<=wifi[ ])|(?<=wpa[ ])|(?<=network[ ]))(?:key|code)
      | (?<=[lm][ai][ ])clave | (?:(?<=my[ ])|(?<=wifi[ ]|root[ ])|(?<=admin[ ]))pass
      | (?<!battle[ ]|season[ ])(?<!game[ ])(?<!bus[ ]|day[ ])pass(?=[ ]?[:=]|[ ]is[ ]|[ ]for[ ])""",
    re.VERBOSE | re.IGNORECASE,
)
# These words have other meanings, so they count only before a value that is not an ordinary word.
_CODE_LABELS = "pin cvv cvc otp code combo combination clave codigo codice".split()
_CREDENTIAL_LABELS = "login logins log sign creds credentials user username wifi pass clave contra".split()
# These words suggest that a mixed word anywhere near them is a password, also without a label.
_ACCESS_WORDS = "pass login logins logon signin log logged sign locked unlock unlocks admin creds credentials".split()

_COPULAS = """
    is was are were be being remains its it's = : -> => - ist lautet war es era sera est c'est e eh ar er on je jest
    adalah la este hai
""".split()
_CHANGE_VERBS = frozenset("set change changed reset update updated switched made haslo".split())
# These words make the label part of a compound noun, as in "password manager".
_COMPOUND_HEADS = frozenset(
    """manager managers prompt field box change reset recovery protection hash policy file generator length sharing
    strength requirements hint page screen entry authentication""".split()
)
_CONJUNCTIONS = frozenset("and but so or because if when then".split())
_FILLERS = frozenset(
    """just still now literally actually always simply currently probably only really also btw like lol set to as
    either basically obviously maybe definitely usually normally apparently totally completely
    automatically exactly jetzt immer noch einfach ahora toujours maintenant agora""".split()
)
# Words that describe a password or continue the sentence, and so are not its value.
_NON_VALUES = frozenset(
    """
    a an the my your his her our their its it it's this that these those there here what what's whatever which who
    when where why how i i'm i've you you're he she we they me them one ones something anything nothing everything
    some any all no none not never nor and or but so if then than because in on at of for from with without by about
    as to into over under out up down off again too very pretty quite super kinda way more less much most such rather
    is was are be been being has have had do does did don't doesn't didn't isn't wasn't can can't cannot will won't
    would should could must may might gonna going getting yes yeah nope ok okay please pls thanks thx lol lmao
    wrong right correct incorrect invalid valid bad good fine great best better worse easy hard simple weak strong
    long short longer shorter same different similar new old blank empty null true false safe secure insecure unsafe
    private public case sensitive required needed necessary optional mandatory missing gone lost broken useless
    stupid dumb terrible awful impossible possible important unknown known unique random complex enough
    hidden shown visible invisible written given sent kept forgotten stolen taken chosen set reset unset working
    annoying embarrassing ridiculous hilarious funny insane crazy awesome forgettable classified
    already somewhere anymore either neither both once twice today yesterday
    login user username password help works sucks fails expires used keeps gets contains needs
    falsch richtig nicht zu sehr sicher abgelaufen weg das der die ein eine mein vergessen geandert
    incorrecta incorrecto correcta muy la el un una mi demasiado segura que trop pas le faux tres incorrecte
    errada muito nao uma sbagliata troppo non fout niet te fel inte za nie zle
    """.split()
)
_DETERMINERS = frozenset("a my your his her their no sudo mein mi mon minha".split())
_WORDS_AFTER_VALUE = frozenset("to and for if lol btw".split())
_PARTICIPLE = re.compile(
    r"""(?:ask|fail|show|chang|driv|giv|us|tak|mak|expir|hack|leak|sav|stor|encrypt|hash|salt|accept|reject|den[iy]
        |lock|block|disabl|enabl|enter|typ|updat|remov|delet|clear|protect|compromis|crack|guess|shar|post|pinn|mess
        |screw|fuck|recogni[sz]|remember|generat|complicat|expos|refus|request|prompt|suppos|display|provid|work|ban+)
        (?:ed|ing)""",
    re.VERBOSE,
)
_WORD = re.compile(r"->|=>|[:=]|(?:(?!->)[^\s:=])+")
_WORD_PUNCTUATION = ".,;!?()[]{}<>*_~/\\-\x1a"
_QUOTES = "\"'`"
_WORDS_AFTER_LABEL = 12
_WORDS_BEFORE_LABEL = 6
_MAX_QUALIFIER_WORDS = 6
_MIN_PASSPHRASE_WORDS = 4
_CONTEXT_LENGTH = 150
_ACCESS_CONTEXT_LENGTH = 50

_PASSWORD_LIKE = re.compile(
    r"""(?=.*[\d@$!\#%&*^+])
        (?! \d+(?:st|nd|rd|th|[a-z]?b|bits?|[ap]m|x|s|times|chars?|days?|mins?|[mg]bps|ghz)$      # quantities
          | (?:19|20)\d\d$ | v?[\d.]+\.\d\w*$                                                     # years and versions
          | (?:sha|md|win|wpa|utf|base|x|i|amd|[sh]d[a-d]|tty|grub|ext)-?\d+$ | .*[/(] | @ )      # technical terms
        (?: \d{4,} | (?=.*[^\W\d_])(?=.*\d).{5,} | (?=.*\w[@$!\#%&*^+]+\w).{6,} )""",
    re.VERBOSE | re.IGNORECASE,
)
# Stricter than `_PASSWORD_LIKE`: 8 to 30 characters, with no separator of a path, a version or a file name.
_MIXED_WORD = re.compile(
    r"""(?<!\S)["'`]?(?=\S*\d)(?=(?:\S*?[A-Za-z]){4})(?=[A-Za-z0-9][A-Za-z0-9@$!\#%&*]{7,29}["'`.,]?(?!\S))
        \S*?(?:[A-Za-z]\d{1,2}[a-z] | [A-Za-z]\d{3} | \w[@$\#%&*] | \d!)""",
    re.VERBOSE,
)
_LABELED_CODE = re.compile(
    r"""(?<!error[ ]|color[ ])(?<!status[ ]|source[ ]|colour[ ])(?<!exit[ ]|area[ ])(?<!zip[ ]) [a-z]++
        (?:[ ](?:number|code)|[ ](?:for|to|on|de|del|du)(?:[ ][a-z']+){1,4})?
        (?:[ ](?:is|was|ist|es|est|e)(?:[ ](?:now|still))?[ :]|'s[ ]|[ ]?[:=]|(?<!code)[ ])[ ]?["'`\#*]?
        (?:\d{4,8}|\d{3}[ -]\d{3}|\d\d?(?:[ -]\d\d?){2,5})(?![\w.]\d|\w)
      | cv[vc]2?\W{1,3}(?:is[ ])?\d{3}\b
      | (?:(?<=door[ ]|gate[ ]|safe[ ]|lock[ ])|(?<=alarm[ ]|entry[ ])|(?<=garage[ ]|backup[ ]|access[ ])
          |(?<=2fa[ ]|box[ ])|(?<=security[ ]|fication[ ])) code\W{1,3}\d{4}""",
    re.VERBOSE | re.IGNORECASE,
)
_LABELED_CREDENTIALS = re.compile(
    r"""(?P<label>(?:log|sign)[ ]in|(?!log\b|sign)[a-z]++)
        (?P<link>(?:[ ](?:for|to|details|info)(?:[ ][a-z']+){0,3}?)?(?:[ ](?:is|are|with|as|es)\b)?[ :=]{1,3})
        (?P<first>[^\s/:|]{1,60})(?:(?P<separator>[ ]?[/:|][ ]?|[ ]and[ ]|,?[ ])(?P<second>\S{1,60}))?""",
    re.VERBOSE | re.IGNORECASE,
)
_USER_NAME_AND_PASSWORD = re.compile(
    r"\W{1,3}(?:is )?\S{1,60}\W{1,3}(?:and )?(?:pass|pw|pwd|password)\W{1,3}(?:is )?(\w+)", re.IGNORECASE
)

_NON_LATIN_LABEL = re.compile(
    r"парол|Парол|ПАРОЛ|пин-?код|Пин-?код|κωδικ|Κωδικ|密码|密碼|口令|パスワード|暗証番号|비밀번호|비번|암호|รหัส"
    r"|كلمة ال(?:سر|مرور)|باسورد|رمز عبور|סיסמ|पासवर्ड"
)
_NON_LATIN_VALUE = re.compile(
    r"[^\n]{0,30}?(?<![A-Za-z0-9])(?:(?=[A-Za-z@$!#_.-]{0,30}[0-9])[!-~]{4}|[A-Za-z][!-~]{3,30}(?![!-~]| \w))"
    r"|[\w ]{0,25}(?:[:=]| - ) ?\w{3}"
    r"|[は是为為는은] ?(?:\"|(?!什么|什麼|多少|错|錯|不|何|なん|뭐)\w{2,20}(?:です|だよ|야|입니다|$|。))"
    r"|ь(?: от \w+)? (?!забыл|сменил|поменял|невер|неправ|слетел|снова|опять)[а-я]{5,}$"
)


def contains_non_latin_password(text: str) -> bool:
    """Return whether a label in a non-Latin script is followed by a value."""
    return any(_NON_LATIN_VALUE.match(text, label.end()) for label in _NON_LATIN_LABEL.finditer(text))


def _check_password_label(text: str, start: int, end: int) -> bool:
    text_before = text[max(0, start - _CONTEXT_LENGTH) : start]
    text_after = text[end : end + _CONTEXT_LENGTH]
    text_after = f" is{text_after[2:]}" if text_after.startswith("'s ") else text_after.lstrip('"`')
    words_before = text_before.split()[-_WORDS_BEFORE_LABEL:]
    words_after = _WORD.findall(text_after)[:_WORDS_AFTER_LABEL]
    is_changed = not _CHANGE_VERBS.isdisjoint(text[start - len(text_before) : end].lower().split())
    return (
        text_after[:1].isdigit()
        or any(map(_is_password_like, [*words_before, *words_after]))
        or _has_stated_value(words_after, is_changed=is_changed)
        or _has_deferred_value(words_after)
        or _has_preceding_value(words_before)
        or _is_final_value(words_before, words_after)
    )


def _check_contextual_label(text: str, start: int, end: int) -> bool:
    return bool(_CONTEXTUAL_LABEL.match(text, start)) and _check_password_label(text, start, end)


def _check_credential_label(text: str, start: int, end: int) -> bool:
    if (match := _USER_NAME_AND_PASSWORD.match(text, end)) and _is_value(match[1]):
        return True
    return bool((match := _LABELED_CREDENTIALS.match(text, start)) and _has_credentials(match))


def _check_access_word(text: str, start: int, end: int) -> bool:
    if text[start:end].lower() in ("log", "logged", "sign") and not text.startswith(" in", end):
        return False
    return bool(_MIXED_WORD.search(text, max(0, start - _ACCESS_CONTEXT_LENGTH), end + _ACCESS_CONTEXT_LENGTH))


def _has_stated_value(words: list[str], *, is_changed: bool) -> bool:
    """Return whether the words after a label match "[for the router] is VALUE", or "to VALUE" if `is_changed`."""
    lowercase_words = [word.lower().rstrip("?,.") for word in words]
    if not words or lowercase_words[0] in _COMPOUND_HEADS:
        return False
    for index, word in enumerate(lowercase_words[: _MAX_QUALIFIER_WORDS + 1]):
        if word in _CONJUNCTIONS and index > 1:
            break
        if word not in _COPULAS and not (is_changed and word in ("to", "as")):
            continue
        values = [value for value in words[index + 1 :] if value.lower() not in _FILLERS and value not in _COPULAS]
        if word == "on" and len(values) != 1:
            continue
        if values and (_is_value(values[0]) or _is_passphrase(values)):
            return True
    return False


def _has_deferred_value(words: list[str]) -> bool:
    """Return whether the words after a label end with the value, as in "is on the fridge, but it's VALUE"."""
    match words:
        case [*_, connector, value] if connector.lower() in ("it's", "its"):
            return _is_value(value)
        case ["is", *_, last_word_of_clause, value] if last_word_of_clause.endswith(","):
            return _is_value(value)
    return False


def _has_preceding_value(words: list[str]) -> bool:
    """Return whether the words before a label match "VALUE is my [wifi]" or "use VALUE as the"."""
    lowercase_words = [word.lower() for word in words]
    return any(
        word in ("is", "as", "ist")
        and lowercase_words[index + 1] in ("my", "the", "our", "his", "her", "mein", "das")
        and len(words) - index <= len(("is", "my", "wifi"))
        and _is_value(words[index - 1])
        for index, word in enumerate(lowercase_words[1:-1], 1)
    )


def _is_final_value(words_before: list[str], words_after: list[str]) -> bool:
    """Return whether a label without a verb, as in "wifi pw VALUE" or 'password "VALUE"', precedes a value."""
    if not words_after:
        return False
    if words_after[0][0] in _QUOTES and words_after[0].strip(_QUOTES + _WORD_PUNCTUATION):
        return True
    has_determiner = bool(words_before) and words_before[-1].lower() in _DETERMINERS
    ends_clause = len(words_after) == 1 or words_after[0][-1] in ",." or words_after[1].lower() in _WORDS_AFTER_VALUE
    return ends_clause and not has_determiner and _is_value(words_after[0])


def _has_credentials(match: re.Match[str]) -> bool:
    first, second = match["first"], match["second"] or ""
    label, is_stated = match["label"].lower(), bool(match["link"].strip())
    if label in ("user", "username"):
        return bool(second) and match["separator"].strip() in ("/", ":", "|") and _is_password_like(second)
    if label == "wifi" and not is_stated:
        return False
    is_pair = is_stated and label not in ("wifi", "pass") and (match["separator"] or "").strip() in ("/", ":", "|")
    if is_pair and _is_value(first) and bool(second):
        return True
    return _is_password_like(first) or (label != "pass" and is_stated and _is_password_like(second))


def _is_value(word: str) -> bool:
    bare_word = word.strip(_WORD_PUNCTUATION + _QUOTES).lower()
    if not any(map(str.isalnum, bare_word)) or word.endswith("?"):
        return False
    # "password" is the most common password, and otherwise does not follow "password is".
    if word[0] in _QUOTES or bare_word == "password":
        return True
    is_listed = bare_word in _NON_VALUES or bare_word in _COMPOUND_HEADS or bare_word in _FILLERS
    return len(bare_word) > len("is") and not is_listed and not _PARTICIPLE.fullmatch(bare_word)


def _is_passphrase(words: list[str]) -> bool:
    """Return whether `words` is a run of content words whose first happens to be an adjective, such as "correct"."""
    return len(words) >= _MIN_PASSPHRASE_WORDS and all(map(_is_value, words[1:_MIN_PASSPHRASE_WORDS]))


def _is_password_like(word: str) -> bool:
    return not word.isalpha() and bool(_PASSWORD_LIKE.fullmatch(word.strip(_WORD_PUNCTUATION + _QUOTES)))


RULES = [
    KeywordRule(_PASSWORD_LABELS, _check_password_label),
    KeywordRule(_CONTEXTUAL_LABELS, _check_contextual_label),
    KeywordRule(_CREDENTIAL_LABELS, _check_credential_label),
    KeywordRule(_ACCESS_WORDS, _check_access_word, requires_digit=True),
    KeywordRule(_CODE_LABELS, lambda text, start, _: _LABELED_CODE.match(text, start), requires_digit=True),
]
