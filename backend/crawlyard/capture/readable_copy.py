"""Makes a plain copy of a response that ReplayWeb.page would show wrongly, for it to show instead.

The response itself is archived as served. The player undoes only `gzip` and `br`, spelled so, and
rewrites only what is called `text/html`, in an encoding that it takes from two places alone.
"""

import re
from typing import NamedTuple

from crawlyard.capture.response import Response
from crawlyard.content.charset import decode, encoding_named, encoding_of_html
from crawlyard.content.compression import BINARY, GZIP_MAGIC, is_encoded, read_content
from crawlyard.content.file_formats import HEAD_BYTES, sniff
from crawlyard.content.html import RENDERED_TYPE, is_html
from crawlyard.content.streams.manifest import MANIFEST_HEAD_BYTES, kind_of

MAX_BYTES = 64 * 2**20
HLS_PLAYER_URL = "https://crawlyard.invalid/hls-player.js"
"""No site can have this name. See capture/streams/hls_player.py."""
_BEFORE_CONTENT = re.compile(
    rb"(?:\xef\xbb\xbf|\s|<!--.*?-->|<(?:!doctype|\?xml|html|head|meta)\b[^>]*>)*", re.I | re.S
)
_PLAYER_LOOKS_AT_BYTES = 1024
_PLAIN_TYPE = re.compile(rb"text/html(?:; ?charset=([\w-]+))?", re.I)
_META = re.compile(rb"""<meta[^>]*charset\s*=\s*["']?([\w-]+)""", re.I)
_MOST_THAT_GZIP_SHRINKS = 1032


class ReadableCopy(NamedTuple):
    content_type: str
    content: bytes


def readable_copy(response: Response) -> ReadableCopy | None:
    """The copy for a response that needs one. A copy has no status, so only a 200 can have one."""
    if response.status != 200 or response.exchange.method != "GET" or not response.body.size:
        return None
    is_misread = _is_misread_page(response)
    adds_player = response.needs_hls_player and (is_misread or response.mime == "text/html")
    if not (is_misread or adds_player or has_odd_coding(response)):
        return None
    if kind_of(response.content(MANIFEST_HEAD_BYTES)):  # Its stream's capture makes the copy.
        return None
    content = read_content(response.body.chunks(), response.content_encoding, MAX_BYTES)
    if content.is_cut or not content.data:
        return None
    content_type, data = response.content_type or "application/octet-stream", content.data
    if is_misread:
        content_type, data = RENDERED_TYPE, decode(data, response.content_type).text.encode()
    if adds_player and (start := _BEFORE_CONTENT.match(data)):
        tag = f'<script src="{HLS_PLAYER_URL}"></script>'.encode()
        data = start[0] + tag + data[start.end() :]
    return ReadableCopy(content_type, data)


def has_odd_coding(response: Response) -> bool:
    """Whether the player would fail to undo its Content-Encoding."""
    coding, body = response.content_encoding, response.body
    if coding != "gzip":
        return coding != "br" and is_encoded(coding)
    if b"".join(body.read(0, 2)) != GZIP_MAGIC:
        return False
    # Sound gzip ends with the length of its content. The player gives up on any other.
    length = int.from_bytes(b"".join(body.read(max(0, body.size - 4), body.size)), "little")
    return not body.size // 2 - 20 <= length <= min(MAX_BYTES, body.size * _MOST_THAT_GZIP_SHRINKS)


def _is_misread_page(response: Response) -> bool:
    """Whether it is HTML that the player would not take for HTML, or for its real encoding."""
    if response.mime.endswith("xml") or not is_html(response.mime, b"<html>"):
        return False
    served = [value for name, value in response.fields if name.lower() == b"content-type"]
    plain = _PLAIN_TYPE.fullmatch(b", ".join(served))
    if plain and plain[1] and plain[1].lower() == b"utf-8":
        return False
    start = response.content(HEAD_BYTES)
    if not is_html(response.mime, start) or (start[:1] != b"<" and sniff(start)):
        return False
    if BINARY.search(start[:512]) and start.lstrip()[:1] != b"<":
        # A download with a careless label, which transcoding would ruin, unless it is UTF-16.
        return encoding_of_html(start, response.content_type).startswith("utf-16")
    if not plain:
        return True
    named = plain if plain[1] else _META.search(start, 0, _PLAYER_LOOKS_AT_BYTES)
    assumed = encoding_named(named[1].decode()) if named else "utf-8"
    real = encoding_of_html(start if named else response.content(MAX_BYTES), response.content_type)
    # In these two a letter's bytes can look like markup, which the player then rewrites.
    return real != assumed or real.startswith(("utf-16", "iso2022"))
