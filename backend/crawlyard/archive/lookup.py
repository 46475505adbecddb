"""Finds a URL's records through the index of a WACZ from any tool, and reads one as a capture."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from crawlyard.archive import cdxj, index
from crawlyard.archive.index import Block, Entry, canonical
from crawlyard.archive.package import Package
from crawlyard.archive.page_lists import parse_time
from crawlyard.archive.records import MAX_HEAD_BYTES, media_type, read_records, unchunked
from crawlyard.archive.untrusted import BadArchive, inflated, reading, window

MAX_PAYLOAD_BYTES = 32 * 2**20
MAX_CANDIDATES = 5000
Decode = Callable[[bytes, str, int], bytes]
"""Takes a body, its Content-Encoding and a limit on the result."""
Sink = Callable[[Iterator[bytes], str], None]
"""Takes a whole body in pieces, and its Content-Encoding."""


@dataclass(frozen=True)
class Revisit:
    """Names the earlier record that has the payload which a revisit record leaves out."""

    url: str
    time: datetime | None


@dataclass(frozen=True)
class Capture:
    """One record, with its payload decoded."""

    url: str
    time: datetime | None
    status: int
    headers: list[tuple[str, str]]
    """As served, so they still name the encodings that `payload` no longer has."""
    content_type: str
    payload: bytes
    is_whole: bool
    """False if the payload was cut at the limit."""
    is_truncated: bool = False
    """The record itself says that it holds only a part of the body."""
    digest: str | None = None
    """Of the payload as it was served, if the record states it."""
    revisit: Revisit | None = None

    @property
    def mime(self) -> str:
        return media_type(self.content_type)


class WaczIndex:
    """Looks URLs up in a WACZ. It blocks, and is for one thread at a time."""

    def __init__(self, file: IO[bytes], scratch: Path | None = None) -> None:
        self._file = file
        self._scratch = scratch
        self._own_blocks: IO[bytes] | None = None
        self._open = lru_cache(8)(lambda name: self._package.open(name))
        self._packed = lru_cache(64)(self._read_block)

    def close(self) -> None:
        if self._own_blocks:
            self._own_blocks.close()

    def record_of(self, entry: Entry) -> IO[bytes]:
        return window(self._open(entry.warc), entry.offset, entry.length)

    def entries_for(self, url: str, near: datetime | None) -> list[Entry]:
        """Lists a URL's records, the best first. A URN is a URL too."""
        wanted = _place(url)
        found: list[Entry] = []
        for key in _keys(wanted):
            for line in islice(self._lines_under(key), MAX_CANDIDATES):
                with suppress(BadArchive):
                    found.append(index.parse_entry(line))
            if any(_place(it.url) == wanted for it in found):
                break
        # Keys ignore case, but /A and /a are two pages. Only the scheme and `www` may differ.
        alike = (it for it in found if _path(_place(it.url)) == _path(wanted))
        return best_first(alike, url, near)

    @cached_property
    def _package(self) -> Package:
        return Package(self._file)

    def _lines_under(self, key: bytes) -> Iterator[bytes]:
        prefix = key + b" "
        for blocks in self._indexes:
            first = max(bisect_left(blocks, prefix, key=lambda it: it.first) - 1, 0)
            last = bisect_left(blocks, key + b"!", key=lambda it: it.first)
            for block in blocks[first:last]:
                with reading(block.member):
                    lines = index.block_lines(self._packed(block))
                yield from (line for line in lines if line.startswith(prefix))

    @cached_property
    def _indexes(self) -> list[list[Block]]:
        package = self._package
        found = [index.read_pointers(package, it) for it in package.named("indexes/", ".idx")]
        in_blocks = {block.member for blocks in found for block in blocks}
        if plain := [it for it in index.index_names(package) if it not in in_blocks]:
            self._own_blocks = TemporaryFile(dir=self._scratch)  # noqa: SIM115
            lines = cdxj.sort_lines(self._rekeyed(plain), self._scratch)
            found.append(index.parse_pointers(cdxj.write_blocks(lines, self._own_blocks, "-"), ""))
        return found

    def _rekeyed(self, names: list[str]) -> Iterator[bytes]:
        for name in names:
            with reading(name):
                for line in index.index_lines(self._package.open(name)):
                    with suppress(BadArchive):
                        entry = index.parse_entry(line)
                        key = cdxj.lookup_key(canonical(entry.url)).encode()
                        if key[:1].isalnum() or key.startswith(b"["):
                            yield key + line[len(entry.key) :] + b"\n"

    def _read_block(self, block: Block) -> bytes:
        own = self._own_blocks if block.member == "/-" else None
        return window(own or self._open(block.member), block.offset, block.length).read()


def best_first(entries: Iterable[Entry], url: str, near: datetime | None) -> list[Entry]:
    """Sorts the answers to GET: this very URL first, then the closest to `near` or the latest."""
    wanted = _place(url)

    def rank(entry: Entry) -> tuple[bool, float]:
        seconds = time.timestamp() if (time := entry.time) else 0
        distance = abs(seconds - near.timestamp()) if near else -seconds
        return _place(entry.url) != wanted, distance

    return sorted((it for it in entries if it.method == "GET"), key=rank)


def read_capture(
    stored: IO[bytes], url: str, decode: Decode, max_bytes: int, sink: Sink | None = None
) -> Capture:
    """Reads the record with which `stored` begins. `sink` gets its whole body, if it has one."""
    record = next(read_records(inflated(stored)), None)
    if record is None:
        raise BadArchive("there is no record")
    fields, revisit = record.fields, None
    if record.type == "revisit":
        target = fields.get("warc-refers-to-target-uri", url).strip("<>")
        revisit = Revisit(target, parse_time(fields.get("warc-refers-to-date")))
    block = record.read(MAX_HEAD_BYTES + max_bytes)
    http, payload = record.http_head(block), block
    headers = http.headers if http else []
    encoding = ", ".join(it for name, it in headers if name.lower() == "content-encoding")
    if sink and not revisit:
        body: Iterator[bytes] = chain([block[http.length if http else 0 :]], record.rest())
        sink(unchunked(body) if http and http.is_chunked else body, encoding)
    if http:
        payload = block[http.length :]
        payload = b"".join(unchunked([payload])) if http.is_chunked else payload
        payload = decode(payload, encoding, max_bytes + 1)
    return Capture(
        url=url,
        time=parse_time(fields.get("warc-date")),
        status=http.status or 200 if http else 200,
        headers=headers,
        content_type=http.get("content-type") if http else fields.get("content-type", ""),
        payload=payload[:max_bytes],
        is_whole=len(payload) <= max_bytes and len(block) == record.length,
        is_truncated="warc-truncated" in fields,
        digest=fields.get("warc-payload-digest"),
        revisit=revisit,
    )


def _place(url: str) -> str:
    return canonical(url if url.startswith("urn:") else url.partition("#")[0])


def _path(url: str) -> str:
    return url.split("/", 3)[-1] if url.startswith("http") else url


def _keys(url: str) -> Iterator[bytes]:
    """Yields the player's key, then other indexers': no final slash, lower case, `www` kept."""
    key = cdxj.lookup_key(url)
    path, mark, query = key.partition("?")
    keys = [key, f"{path.removesuffix('/')}{mark}{query}", key.lower()]
    if "://www." in url[:12]:
        host, bracket, rest = key.partition(")")
        keys.append(f"{host},www{bracket}{rest}")
    return (it.encode(errors="replace") for it in dict.fromkeys(keys))
