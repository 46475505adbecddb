"""Finds the values that a page makes up for each request, and would make differently in replay.

The player looks for the most similar request, and by chance one nonce is more like another than
the fields that matter are. So the index leaves such a value out.
"""

import re
import time
from collections.abc import Iterator
from urllib.parse import unquote_plus

from crawlyard.capture.response import Response
from crawlyard.urls.words import vocabulary, words_of

MAX_BYTES = 16 * 2**20
DAY = 86_400
_NAMES = vocabulary(
    "nonce rand random rnd salt ts timestamp cb cachebuster request-id req-id trace correlation"
)
_UUID4 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
_FRACTION = re.compile(r"0\.\d{12,}")
_JUMBLE = re.compile(r"(?=.*\d)(?=.*[a-z])(?:0\.)?[0-9a-z]{8,32}")
_NOW = re.compile(r"(\d{10})(?:\d{3})?(?![\d])")
_TEXTUAL = ("text/", "json", "javascript", "xml")


class ServedText:
    """The text that a page has been given, in which any value that it did not make up stands."""

    def __init__(self) -> None:
        self._unread: list[Response] = []
        self._read: list[bytes] = []
        self._size = 0

    def add(self, response: Response) -> None:
        is_text = any(it in response.mime for it in _TEXTUAL) and response.mime != "text/css"
        if is_text and self._size < MAX_BYTES:
            self._unread.append(response)
            self._size += response.body.size

    def without_nonces(self, query: str) -> str:
        """Empties the made-up values of a request's body, in the form in which it is indexed."""
        fields = (it.partition("=") for it in query.split("&"))
        return "&".join(
            f"{name}=" if self._is_made_up(name, unquote_plus(value)) else f"{name}{sign}{value}"
            for name, sign, value in fields
        )

    def _is_made_up(self, name: str, value: str) -> bool:
        if len(value) < 4 or not _looks_made_up(name, value):
            return False
        wanted = value.encode()
        return not any(wanted in it for it in self._texts())

    def _texts(self) -> Iterator[bytes]:
        self._read += [it.content(MAX_BYTES) for it in self._unread]
        self._unread = []
        return iter(self._read)


def _looks_made_up(name: str, value: str) -> bool:
    words = words_of(name)
    if "".join(words) in _NAMES or not _NAMES.isdisjoint(words):
        return True
    if (moment := _NOW.match(value)) and abs(int(moment[1]) - time.time()) < DAY:
        return True
    is_short_name = len(name) <= 2 and name not in ("q", "id")
    return bool(
        _UUID4.fullmatch(value)
        or _FRACTION.fullmatch(value)
        or (is_short_name and _JUMBLE.fullmatch(value))
    )
