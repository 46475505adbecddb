"""Finds the values that a page makes up for each request, and would make differently in replay.

The player looks for the most similar request, and by chance one nonce is more like another than
the fields that matter are. So the index leaves such a value out.
"""

import re
import time
from collections import deque
from collections.abc import Iterator
from itertools import islice
from urllib.parse import parse_qsl, unquote_plus

from crawlyard.capture.response import Response
from crawlyard.urls.words import vocabulary, words_of

MAX_BYTES = 16 * 2**20
DAY = 86_400
_OVERHEAD = 4096
_NAMES = vocabulary(
    "nonce rand random rnd salt ts timestamp cb cachebuster request-id req-id trace correlation"
)
_UUID4 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
_FRACTION = re.compile(r"0\.\d{12,}")
_JUMBLE = re.compile(r"(?=.*\d[a-z])(?=.*[a-z]\d)(?:0\.)?[0-9a-z]{8,32}")
_COMPUTED = vocabulary("hash md5 checksum sig signature cursor after before q query slug geohash")
"""A page derives these from what it was given, and so sends the same in replay."""
_NOW = re.compile(r"(\d{10})(?:\d{3})?(?![\d])")
_MOMENT = re.compile(r"1\d{12}")
_INCIDENTAL = vocabulary("draw callback jsonp w h width height dpr referrer referer url href wb")
"""Counters, sizes and the page's own address. The player adds those named `__wb_`."""
_TEXTUAL = ("text/", "json", "javascript", "xml")


class ServedText:
    """The text that a worker's latest pages were given. What they did not make up stands in it.

    It spans pages, because the browser's cache hides from a later one what an earlier one loaded.
    """

    def __init__(self) -> None:
        self._unread: deque[Response] = deque()
        self._read: deque[bytes] = deque()
        self._unread_size = 0

    def add(self, response: Response) -> None:
        is_text = any(it in response.mime for it in _TEXTUAL) and response.mime != "text/css"
        if is_text and not any(it is response for it in islice(reversed(self._unread), 50)):
            self._unread.append(response)
            self._unread_size += response.body.size + _OVERHEAD
            while self._unread_size > MAX_BYTES and len(self._unread) > 1:
                self._unread_size -= self._unread.popleft().body.size + _OVERHEAD

    def without_nonces(self, query: str) -> str:
        """Empties the made-up values of a request's body, in the form in which it is indexed."""
        is_rpc = "jsonrpc=" in query  # Its `id` only pairs a request with its answer.

        def is_made_up(name: str, value: str) -> bool:
            name = "nonce" if is_rpc and name == "id" else name
            if len(value) < 4 or not _looks_made_up(name, value):
                return False
            return not any(value.encode() in it for it in self._texts())

        fields = (it.partition("=") for it in query.split("&"))
        return "&".join(
            f"{name}=" if is_made_up(name, unquote_plus(value)) else f"{name}{sign}{value}"
            for name, sign, value in fields
        )

    def _texts(self) -> Iterator[bytes]:
        """Decodes only now, since few pages ever send such a value."""
        while self._unread:
            response = self._unread.popleft()
            self._read.append(response.url.encode() + response.content(MAX_BYTES))
        self._unread_size, size = 0, sum(map(len, self._read))
        while size > MAX_BYTES and len(self._read) > 1:
            size -= len(self._read.popleft())
        return reversed(self._read)


def asks_the_same(url: str, other: str) -> bool:
    """Whether two queries differ only in what a page makes up anew, or measures, each time."""
    ours, theirs = (dict(parse_qsl(it.partition("?")[2], True)) for it in (url, other))
    return all(
        name == "_"
        or (name == "id" and "jsonrpc" in ours)
        or not _INCIDENTAL.isdisjoint(words_of(name))
        or _looks_made_up(name, value)
        or _MOMENT.fullmatch(value)
        for name, value in ours.items()
        if name not in theirs or _as_sent(theirs[name]) != _as_sent(value)
    )


def _as_sent(value: str) -> str:
    """The player decodes a body once more than the index does, and so loses its line ends."""
    return "".join(unquote_plus(value).split())


def _looks_made_up(name: str, value: str) -> bool:
    words = words_of(name)
    if "".join(words) in _NAMES or not _NAMES.isdisjoint(words):
        return True
    if (moment := _NOW.match(value)) and abs(int(moment[1]) - time.time()) < DAY:
        return True
    if _UUID4.fullmatch(value) or _FRACTION.fullmatch(value):
        return True
    return _COMPUTED.isdisjoint(words) and _JUMBLE.fullmatch(value) is not None
