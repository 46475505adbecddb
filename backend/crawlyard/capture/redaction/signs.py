"""Tells from a field's name, or from the look of a value, that it may be a secret."""

import re
from functools import lru_cache

# Both are matched against a name's words, in lower case with spaces between them.
_SECRET = re.compile(
    r"pass ?(w|phrase|code|key)|pwd|secret(?!ar)|token(?!i[sz])|[cx]srf|forgery|nonce|credential"
    r"|sess(ion|key|id)|signature|bearer|jwt|cookie|authori[sz]|authentic|assertion|verifier"
    r"|(api|app|access|auth|client|consumer|form|licen[cs]e|master|private|security|user) ?key"
    r"|(access|auth|backup|recovery|security|verification) ?code"
    r"|(?<!by)(?<!com)(?<!sur)(?<!over)(?<!under)pass\b|pass(conf|hash|new|old)"
    r"|pw\b|pa?ss?w(o?r)?d?\b|\bpword"
    r"|kennwort|wachtwoord|contrase|mot ?de ?passe|senha"
    r"|\b(pin|t?otp|mfa|o?auth|sid|sig|hmac|crumb|cv[cv])\b"
)
_IDENTIFIER = re.compile(r"\b(ids?|[gu]uids?|cursor|after|before|continuation)$")
_PAGING_TOKEN = re.compile(r"\b(page|paging|pagination|next|prev|previous|continuation) ?token$")
_VALUE = re.compile(r"\b(val|values?)$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_LETTER_MEETS_DIGIT = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_LOWER_MEETS_UPPER = re.compile(r"[a-z](?=[A-Z])")
_TOO_LONG_FOR_A_WORD = re.compile(r"[a-z\d]{20}|[A-Z\d]{20}|[\da-fA-F]{16}")
MAYBE_RANDOM = re.compile(r"[A-Za-z\d+/_-]{8,}")
"""A stretch of the characters that hex, Base64 and UUIDs are written in."""


def names_a_secret(name: str) -> bool:
    """Whether a field, header or cookie of this name usually holds a password or a token."""
    words = _words(name[-200:])
    return bool(_SECRET.search(words)) and not _PAGING_TOKEN.search(words)


def labels_a_secret(value: object) -> bool:
    """Whether a value is itself a secret's name, and not a longer text that mentions one."""
    return isinstance(value, str) and len(value) <= 100 and names_a_secret(value)


def names_a_value(name: str) -> bool:
    """Whether a field of this name leaves it to a neighbour to say what it holds."""
    return bool(_VALUE.search(_words(name[-200:])))


def names_an_identifier(name: str) -> bool:
    """Whether a field of this name says what is asked for, so that its value may look random."""
    words = _words(name[-200:])
    return bool(_IDENTIFIER.search(words) or _PAGING_TOKEN.search(words))


def looks_random(text: str) -> bool:
    """Whether it changes between letters, digits and cases too often to be words or a date."""
    mixed, cased = len(_LETTER_MEETS_DIGIT.findall(text)), len(_LOWER_MEETS_UPPER.findall(text))
    capitals = sum(map(str.isupper, text))
    return (
        mixed >= 4
        or (len(text) >= 12 and mixed + cased >= max(4, len(text) / 5))
        or (len(text) >= 16 and cased >= 2 and capitals >= len(text) / 4)
        or _TOO_LONG_FOR_A_WORD.search(text) is not None
    )


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()
