"""Writes the CDXJ index: lookup keys, sorting in bounded memory, and compressed blocks."""

import hashlib
import heapq
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NotRequired, TypedDict
from urllib.parse import unquote

import orjson
from ada_url import normalize_url
from isal import isal_zlib

from crawlyard.archive.redacted_lines import FIRST, FieldCounts
from crawlyard.archive.warc import GZIP
from crawlyard.archive.wayback_keys import wayback_key

BLOCK_LINES = 256
REVISIT = "warc/revisit"
SORT_BYTES = 16 * 2**20
_RESERVED = re.compile(r"%(2[346BCF]|3[ABDF]|40)", re.I)
_HTTP_URL = re.compile(
    r"https?://(?:www\d*\.)?(\[[^\]]*\]|[^/:?#]*)(:\d+)?([^?#]*)(?:\?([^#]*))?", re.ASCII
)


class OriginalNote(TypedDict):
    """Offers a record as the one that later crawls refer to for its URL."""

    key: str
    identity: str
    head: str
    variant: str
    renews: bool
    """Its head is newer than the one that is known for the same record."""


class IndexEntry(TypedDict):
    """A record as a segment's index lists it, before it has a key or a file name."""

    url: str
    ts: str
    digest: str
    mime: str
    status: int
    offset: int
    length: int
    method: NotRequired[str]
    requestBody: NotRequired[str]
    redacted: NotRequired[bool]
    readable: NotRequired[bool]
    """It is a plain copy of the response with the same URL and time."""
    carried: NotRequired[bool]
    """It is from an earlier crawl, and here only for the revisit next to it."""
    original: NotRequired[OriginalNote]
    payload: NotRequired[tuple[int, int, str]]
    """The `Part` of the record that its payload is."""


def lookup_key(url: str) -> str:
    """Computes the key that ReplayWeb.page does, which drops `www` where the spec keeps it."""
    parts = _HTTP_URL.match(url.lower())
    if not parts:
        return url
    host, port, path, query = parts.groups()
    key = f"{','.join(reversed(host.split('.')))}{port or ''}){path or '/'}"
    return f"{key}?{'&'.join(sorted(query.split('&')))}" if query else key


def timestamp17(moment: datetime) -> str:
    return moment.strftime("%Y%m%d%H%M%S%f")[:17]


def lines_for(entry: IndexEntry, filename: str, shift: int) -> list[bytes]:
    """Makes a record's line under the player's key, and again under pywb's where that differs."""
    line = index_line(entry, filename, shift)
    rest = line[line.index(b" ") :]
    keys = filter(None, map(wayback_key, _as_pywb_asks(entry)))
    return list(dict.fromkeys([line, *(key.encode() + rest for key in keys)]))


def index_line(entry: IndexEntry, filename: str, shift: int) -> bytes:
    """Makes a record's line under the player's key. `shift` is where its segment begins."""
    fields = {
        "url": entry["url"],
        # Of two lines with one key and time the player takes the later, which this makes it.
        **({"readable": True} if entry.get("readable") else {}),
        "digest": entry["digest"],
        "mime": entry["mime"],
        "status": entry["status"],
        "filename": filename,
        "offset": entry["offset"] + shift,
        "length": entry["length"],
    }
    url = entry["url"]
    if entry.get("carried"):
        fields["carried"] = True
    if "method" in entry:
        fields |= {"method": entry["method"], "requestBody": entry["requestBody"]}
        url = _as_get(url, entry["method"], entry["requestBody"])
    if entry.get("redacted"):
        fields["redacted"] = True
        # The player reads a URL's lines up to the key that it wants, so these must come first.
        url = url.replace("?", f"?{FIRST}&", 1)
    return f"{lookup_key(url)} {entry['ts']} ".encode() + orjson.dumps(fields) + b"\n"


def _as_pywb_asks(entry: IndexEntry) -> list[str]:
    """Lists the URLs under which pywb may look for a record."""
    url = entry["url"]
    if "method" not in entry:
        return [url]
    if entry.get("redacted"):
        return []  # No request matches it.
    url += f"{'&' if '?' in url else '?'}__wb_method={entry['method']}"
    body = entry["requestBody"].replace("#", "%23")
    # pywb reads a plus as a space in a form, but not in JSON, and the entry may be of either.
    return [f"{url}&{it}" for it in (body, body.replace("+", " "))] if body else [url]


def _as_get(url: str, method: str, query: str) -> str:
    """Folds a request's method and body into its URL, as the player does.

    The player passes the query through decodeURI, which leaves reserved characters escaped.
    """
    decoded = unquote(_RESERVED.sub(r"%25\1", query))
    return normalize_url(f"{url}{'&' if '?' in url else '?'}__wb_method={method}&{decoded}")


def index_lines(lines: Iterable[bytes], scratch: Path | None) -> Iterator[bytes]:
    """Puts the lines of a new index into the order and the form in which they are stored."""
    counts = FieldCounts()
    return counts.level(sort_lines(counts.count(lines), scratch))


def sort_lines(lines: Iterable[bytes], scratch: Path | None) -> Iterator[bytes]:
    """Sorts any number of lines, spilling to `scratch` what does not fit into memory."""
    with ExitStack() as stack:
        spills: list[Iterable[bytes]] = []
        batch: list[bytes] = []
        size = 0
        for line in lines:
            batch.append(line)
            size += len(line)
            if size >= SORT_BYTES:
                spill = stack.enter_context(TemporaryFile(dir=scratch))
                spill.writelines(sorted(batch))
                spill.seek(0)
                spills.append(spill)
                batch, size = [], 0
        yield from heapq.merge(sorted(batch), *spills)


def write_blocks(lines: Iterator[bytes], blocks: IO[bytes], blocks_name: str) -> bytes:
    """Writes sorted lines as gzip blocks, and returns the `.idx` file that points into them."""
    meta = orjson.dumps({"format": "cdxj-gzip-1.0", "filename": blocks_name})
    pointers = [b"!meta 0 " + meta]
    offset = 0
    while block := list(islice(lines, BLOCK_LINES)):
        packed = isal_zlib.compress(b"".join(block), 2, GZIP)
        blocks.write(packed)
        key, timestamp, _ = block[0].split(b" ", 2)
        place = {
            "offset": offset,
            "length": len(packed),
            "digest": f"sha256:{hashlib.sha256(packed).hexdigest()}",
            "filename": blocks_name,
        }
        pointers.append(b" ".join((key, timestamp, orjson.dumps(place))))
        offset += len(packed)
    return b"\n".join(pointers) + b"\n"
