"""Turns captured responses into replies to a browser, and keeps those that many pages share."""

import re
from collections import OrderedDict
from collections.abc import AsyncIterator

from crawlyard.capture.browser.proxy import BrowserReply
from crawlyard.capture.header_bytes import with_stand_ins
from crawlyard.capture.response import Response
from crawlyard.content.compression import read_content
from crawlyard.content.html import HTML_TYPES, MAX_HTML_BYTES
from crawlyard.urls.ranges import requested_range

MEMORY_BYTES = 32 * 2**20
DISK_BYTES = 2**30
MAX_ON_DISK = 50

_STATIC = ("text/css", "image/", "font/", "video/", "audio/")
_STATIC_NAME = re.compile(r"[^?]*\.(css|m?js|png|gif|jpe?g|svg|ico|woff2?|ttf)(\?|$)", re.I)


def reply_with(
    response: Response, range_header: str = "", *, without: tuple[bytes, ...] = ()
) -> BrowserReply:
    """Makes the browser's reply from a response.

    A range is cut from the whole file, which is what was fetched and archived.
    """
    body, status = response.body, response.status
    fields = [
        (name, with_stand_ins(value).encode() if name.lower() == b"set-cookie" else value)
        for name, value in response.fields
        if name.lower() not in without
    ]
    if response.content_encoding and response.mime in HTML_TYPES and body.size and not body.on_disk:
        # So that both lanes read the same, even where a browser would show an error or half a page.
        plain = read_content(body.chunks(), response.content_encoding, MAX_HTML_BYTES)
        if not plain.is_cut:
            fields = [it for it in fields if it[0].lower() != b"content-encoding"]
            return BrowserReply(status, fields, len(plain.data), plain.data)
    start, stop = 0, 0 if status in (204, 304) else body.size
    wanted = requested_range(range_header, stop) if status == 200 else None
    if wanted and wanted[0] < wanted[1] and not response.content_encoding:
        (start, stop), status = wanted, 206
        fields.append((b"Content-Range", b"bytes %d-%d/%d" % (start, stop - 1, body.size)))

    async def chunks() -> AsyncIterator[bytes]:
        for chunk in body.read(start, stop):
            yield chunk

    if response.exchange.method == "HEAD":  # It is asked for the length of what it leaves out.
        declared = next((it for name, it in fields if name.lower() == b"content-length"), b"")
        return BrowserReply(response.status, fields, int(declared) if declared.isdigit() else 0)
    content = chunks() if body.on_disk else b"".join(body.read(start, stop))
    return BrowserReply(status, fields, stop - start, content)


class SharedResponses:
    """Static files that this worker has archived or found missing, which no page fetches again."""

    def __init__(self) -> None:
        self._kept: dict[bool, OrderedDict[str, Response]] = {
            False: OrderedDict(),
            True: OrderedDict(),
        }
        self._bytes = {False: 0, True: 0}

    def get(self, key: str) -> Response | None:
        for kept in self._kept.values():
            if key in kept:
                kept.move_to_end(key)
                return kept[key]
        return None

    def offer(self, key: str, response: Response) -> None:
        mime, on_disk = response.mime, response.body.on_disk
        static = mime.startswith(_STATIC) or any(
            it in mime for it in ("javascript", "font", "wasm")
        )
        is_gone = response.status in (404, 410) and _STATIC_NAME.match(response.url)
        is_good = response.status == 200 and not response.failed and static
        if not (is_good or is_gone) or self.get(key):
            return
        kept = self._kept[on_disk]
        kept[key] = response
        self._bytes[on_disk] += _weight(response)
        room = DISK_BYTES if on_disk else MEMORY_BYTES
        while len(kept) > 1 and (
            self._bytes[on_disk] > room or (on_disk and len(kept) > MAX_ON_DISK)
        ):
            self._bytes[on_disk] -= _weight(kept.popitem(last=False)[1])


def _weight(response: Response) -> int:
    return response.body.size + 4096
