"""The secrets that a crawl is known to hold, which are hidden whatever field they are sent in."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote

from crawlyard.capture.redaction.signs import (
    MAYBE_RANDOM,
    looks_random,
    names_a_secret,
    names_an_identifier,
)

STAR = "*"
SHORTEST_SECRET = 4
SHORTEST_UNNAMED = 8
"""Below this, a cookie such as `theme=dark` would hide the ordinary fields that replay needs."""
MAX_LEARNT = 200
_FLAGS = frozenset({"true", "false", "null", "none", "undefined"})


class KnownSecrets:
    """Remembers secrets in each spelling that a script may send, and hides them in text."""

    def __init__(self) -> None:
        self._given: dict[str, list[str]] = {}
        self._learnt: dict[str, list[str]] = {}
        self._spellings: list[str] | None = None

    def add(self, name: str, value: str) -> None:
        """Takes a cookie, a stored item or a header that the crawl was started with."""
        self._given |= {it: _spellings(it) for it in _secrets_in(name, value)}
        self._spellings = None

    def learn(self, name: str, value: str) -> None:
        """Takes a secret that was met on the way.

        A site can make any number, so the latest are kept.
        """
        for secret in _secrets_in(name, value):
            if secret not in self._learnt:
                self._spellings = None
            self._learnt[secret] = self._learnt.pop(secret, []) or _spellings(secret)
            if len(self._learnt) > MAX_LEARNT:
                del self._learnt[next(iter(self._learnt))]

    def hide_in(self, text: str) -> str:
        """The text with a star for each character of a secret, so that its length is the same."""
        if self._spellings is None:
            every = {it for held in (self._given | self._learnt).values() for it in held}
            # Longest first, because one secret may be part of another.
            self._spellings = sorted(every, key=len, reverse=True)
        for spelling in self._spellings:
            if spelling in text:
                pattern = re.escape(spelling)
                if len(spelling) < SHORTEST_UNNAMED:  # It may well be part of an ordinary word.
                    pattern = rf"(?<![A-Za-z\d]){pattern}(?![A-Za-z\d])"
                text = re.sub(pattern, STAR * len(spelling), text)
        return text


def _secrets_in(name: str, value: str) -> set[str]:
    """The value, and the parts of it that a script may send on their own."""
    is_secret, plain = names_a_secret(name), unquote(value).strip('"')
    found = {value, plain}
    if plain.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            found |= set(_secret_leaves(json.loads(plain), name, is_secret))
    else:
        found |= {it for it in MAYBE_RANDOM.findall(plain) if looks_random(it)}
    shortest = SHORTEST_SECRET if is_secret else SHORTEST_UNNAMED
    return {it for it in found if len(it) >= shortest and it.lower() not in _FLAGS}


def _secret_leaves(value: object, name: str, is_secret: bool) -> Iterator[str]:
    """The strings in a JSON value that look secret.

    Applications keep whole caches in local storage, so most are not.
    """
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _secret_leaves(inner, key, is_secret or names_a_secret(key))
    elif isinstance(value, list):
        for inner in value:
            yield from _secret_leaves(inner, name, is_secret)
    elif isinstance(value, str) and len(value) >= SHORTEST_UNNAMED:
        is_token = " " not in value and looks_random(value) and not names_an_identifier(name)
        if is_secret or is_token:
            yield value


def _spellings(secret: str) -> list[str]:
    raw = secret.encode(errors="replace")
    found = {secret, quote(raw, "!'()*"), quote_plus(raw, "*"), json.dumps(secret)[1:-1]}
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        found.add(encode(raw).decode().rstrip("="))
        # Within a longer text it may start at any of three places, and shares its ends.
        inner = (raw[at : len(raw) - (len(raw) - at) % 3] for at in range(3))
        found |= {encode(it).decode() for it in inner if len(it) >= 6}
    return list(found)
