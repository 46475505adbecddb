"""Hides the secrets in text of any syntax: XML, GraphQL, a URL, or lines of names and values.

A secret becomes as many stars as it has characters. ReplayWeb.page compares some bodies in Base64,
where any other length would make all that follows look different.
"""

import re

from crawlyard.capture.redaction.known import STAR, KnownSecrets
from crawlyard.capture.redaction.signs import (
    MAYBE_RANDOM,
    looks_random,
    names_a_secret,
    names_an_identifier,
)

MAX_REMEMBERED = 10_000

_NAME = re.compile(r"""(?<![\w.\[\]-])([\w.\[\]-]{1,100})\\*["']?[ \t]{0,9}[:=][ \t]{0,9}""")
_VALUE = re.compile(
    r""""((?:[^"\\]|\\.)*)"?|'((?:[^'\\]|\\.)*)'?|((?:(?!\s[\w.-]+[:=])[^&,;)}<>\r\n])*)""", re.S
)
# A field whose name is itself data: <input name="password" value="…">, or its like in XML-RPC.
_NAME_THEN_VALUE = re.compile(
    r"""\b(?:name|key|field)["']?\s?[=:>]\s?["']?([\w.\[\]-]{1,100})(?:["',\s]|</\w+>){1,40}"""
    r"""(?:value["']?\s?[=:]\s?|(?:<\w+>\s{0,40}){1,2}|>)""",
    re.I,
)
_FIRST_OF_PAIR = re.compile(r"""\[\s{0,9}["']([\w.\[\]-]{1,100})["']\s{0,9},\s{0,9}""")
_NAME_BEFORE = re.compile(r"""(?<![\w/])(\w++)["']?[:=>] ?["']?$""")
_START_TAG = re.compile(r"<((?:[\w.-]++:)?([\w.-]++))[^<>]*+>")
_BETWEEN_TAGS = re.compile(r"(?<=>)(?:<!\[CDATA\[.*?(?:]]>|$)|[^<])+", re.S)


class TextRedactor:
    """Hides values that are known secrets, have a secret's name, or look random."""

    def __init__(self, known: KnownSecrets) -> None:
        self.known = known
        self._first_with_outline: dict[str, str] = {}

    def redact(self, text: str) -> str:
        # Each rule reads the original, because what one hides may be a name that another needs.
        by_name = (_hide_values(text, it) for it in (_NAME, _NAME_THEN_VALUE, _FIRST_OF_PAIR))
        changed = {self.known.hide_in(text), _hide_elements(text), *by_name} - {text}
        if changed:
            text = "".join(STAR if STAR in it else it[0] for it in zip(*changed, strict=True))
        return MAYBE_RANDOM.sub(
            lambda it: it[0] if _is_identifier(it) else self._outline(it[0]), text
        )

    def _outline(self, word: str) -> str:
        """Hides about three quarters of a random-looking word, which may be a token or an id.

        That is too little to use as a token, and enough for the player to tell ids apart.
        """
        if not looks_random(word):
            return word
        last = len(word) - 1
        shown = {last - 1, *range(last, 0, -6)}
        first = self._first_with_outline.setdefault(_showing(word, shown), word)
        if len(self._first_with_outline) > MAX_REMEMBERED:
            del self._first_with_outline[next(iter(self._first_with_outline))]
        # Ids in a series may differ only in what is hidden, so later ones show that too.
        changed = {at for at, char in enumerate(word) if char != first[at]}
        return _showing(word, shown | changed if len(changed) <= len(word) // 6 else shown)


def stars(text: str) -> str:
    return STAR * len(text)


def _is_identifier(word: re.Match[str]) -> bool:
    name = _NAME_BEFORE.search(word.string[max(word.start() - 40, 0) : word.start()])
    return name is not None and names_an_identifier(name[1])


def _showing(word: str, places: set[int]) -> str:
    return "".join(char if at in places else STAR for at, char in enumerate(word))


def _hide_values(text: str, names: re.Pattern[str]) -> str:
    """Hides the value after each secret's name."""
    pieces, done = [], 0
    for name in names.finditer(text):
        if name.start() >= done and names_a_secret(name[1]):
            value = _VALUE.match(text, name.end())
            assert value is not None
            start, stop = value.span(value.lastindex or 0)
            pieces += [text[done:start], STAR * (stop - start)]
            done = stop
    return "".join([*pieces, text[done:]])


def _hide_elements(text: str) -> str:
    """Hides all the text inside each XML element that has a secret's name."""
    pieces, done = [], 0
    for tag in _START_TAG.finditer(text):
        if tag.start() >= done and not tag[0].endswith("/>") and names_a_secret(tag[2]):
            end = text.find(f"</{tag[1]}>", tag.end())
            element = text[tag.start() : end if end >= 0 else None]
            pieces += [
                text[done : tag.start()],
                _BETWEEN_TAGS.sub(lambda it: stars(it[0]), element),
            ]
            done = tag.start() + len(element)
    return "".join([*pieces, text[done:]])
