"""Packs segments into a WACZ 1.1.1 as a stream. Only the index and page lists touch the disk."""

import hashlib
import stat
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate, chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import orjson
from isal import isal_zlib
from stream_zip import NO_COMPRESSION_64, ZIP_64, Method, stream_zip

from crawlyard import SOFTWARE
from crawlyard.archive import cdxj
from crawlyard.archive.package import LOCAL_HEADER
from crawlyard.archive.parts import Part, PartDeflater, Shareable
from crawlyard.archive.segment import CHUNK_BYTES, SegmentLayout, read_lines
from crawlyard.archive.warc import warcinfo
from crawlyard.clock import iso_seconds

Member = tuple[str, Method, Iterable[bytes]]
IndexFilter = Callable[[Iterator[bytes]], Iterator[bytes]]
"""Picks from the sorted lines of an index those that are kept."""
Offers = deque[cdxj.IndexEntry | Part]
"""Each record, with its offset in the WACZ, and each text. They are added ahead of their bytes."""
_TEXT_FIELD = b',"text":'
MIN_SHARED_TEXT = 400


@dataclass(frozen=True)
class StoredSegment:
    """A segment to be packed, and the way to read it."""

    layout: SegmentLayout
    read: Callable[[int, int], Iterator[bytes]]
    """Gives the bytes from one offset up to another."""
    dropped_pages: Collection[str] = ()
    """Ids of pages that another segment captured first."""


@dataclass(frozen=True)
class Description:
    """What a WACZ says about itself."""

    stem: str
    """Names the WARC and the log inside the package."""
    created: datetime
    manifest: dict[str, Any] = field(default_factory=dict)
    """Further keys for datapackage.json."""

    @property
    def warc_name(self) -> str:
        return f"{self.stem}.warc.gz"


@dataclass(frozen=True)
class Packed:
    """A WACZ that is written as it is iterated."""

    chunks: Iterable[bytes]
    shifts: list[int]
    """For each segment, the offset in the WACZ at which its records begin."""

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.chunks)


def pack(
    segments: Sequence[StoredSegment],
    log_lines: Iterable[bytes],
    description: Description,
    scratch: Path | None = None,
    extras: Mapping[str, Iterable[bytes]] | None = None,
    index_filter: IndexFilter = iter,
    offers: Offers | None = None,
) -> Packed:
    """Joins the segments into one WARC, with its index and page lists. `extras` are by path.

    `offers` is told of all that other files could share.
    """
    info = warcinfo(description.warc_name, description.created, {"software": SOFTWARE})
    sizes = (it.layout.warc_bytes for it in segments)
    shifts = list(accumulate(sizes, initial=_warc_start(description) + len(info)))[:-1]
    if offers is not None:
        segments = [_offering(*it, offers) for it in zip(segments, shifts, strict=True)]
    further = ((path, ZIP_64, chunks) for path, chunks in (extras or {}).items())
    own = _members(
        segments, log_lines, description, info, scratch, index_filter, offers is not None
    )
    members = _with_manifest(chain(own, further), description)
    return Packed(_zipped(members, description.created, offers), shifts)


def _offering(segment: StoredSegment, shift: int, offers: Offers) -> StoredSegment:
    """Makes a segment offer its records when its turn to be read comes."""

    def read(start: int, stop: int) -> Iterator[bytes]:
        index_start = segment.layout.warc_bytes
        for line in read_lines(segment.read(index_start, index_start + segment.layout.index_bytes)):
            entry = orjson.loads(line)
            entry["offset"] += shift
            offers.append(entry)
        return segment.read(start, stop)

    return replace(segment, read=read)


def _zipped(
    members: Iterable[Member], created: datetime, offers: Offers | None = None
) -> Iterator[bytes]:
    mode, written = stat.S_IFREG | 0o644, 0
    files = ((path, created, mode, method, chunks) for path, method, chunks in members)

    def deflater() -> Any:
        if offers is None:
            return isal_zlib.compressobj(2, isal_zlib.DEFLATED, -15)
        # stream-zip hands over all up to the end of a member's header before it asks for this.
        return PartDeflater(written, offers.append)

    for chunk in stream_zip(files, chunk_size=CHUNK_BYTES, get_compressobj=deflater):
        written += len(chunk)
        yield chunk


def _warc_start(description: Description) -> int:
    """Measures the ZIP header before the WARC, which is the first member, on an empty one."""
    empty: Member = (f"archive/{description.warc_name}", NO_COMPRESSION_64(0, 0), [])
    _, *lengths = LOCAL_HEADER.unpack_from(b"".join(_zipped([empty], description.created)))
    return LOCAL_HEADER.size + int(sum(lengths))


def _members(
    segments: Sequence[StoredSegment],
    log_lines: Iterable[bytes],
    description: Description,
    info: bytes,
    scratch: Path | None,
    index_filter: IndexFilter,
    shares_texts: bool,
) -> Iterator[Member]:
    warc_name = description.warc_name
    with ExitStack() as stack:
        files = (stack.enter_context(TemporaryFile(dir=scratch)) for _ in range(4))
        lists, blocks, seeds, others = files
        yield _warc(f"archive/{warc_name}", info, segments, lists)
        lines = _split_sections(segments, lists, warc_name, len(info), seeds, others)
        kept = index_filter(cdxj.index_lines(lines, scratch))
        pointers = cdxj.write_blocks(kept, blocks, "index.cdx.gz")
        yield "indexes/index.cdx.gz", _stored(blocks), _read(blocks)
        yield "indexes/index.idx", ZIP_64, [pointers]
        seed_rows, other_rows = map(_with_texts_apart if shares_texts else _read, (seeds, others))
        yield "pages/pages.jsonl", ZIP_64, _page_list("pages", "Seed Pages", seed_rows)
        yield "pages/extraPages.jsonl", ZIP_64, _page_list("extra-pages", "Other Pages", other_rows)
    yield f"logs/{description.stem}.log", ZIP_64, log_lines


def _warc(path: str, info: bytes, segments: Sequence[StoredSegment], lists: IO[bytes]) -> Member:
    """Joins the segments' records. Each is read once, so its lists are put aside in `lists`."""
    size, crc = len(info), isal_zlib.crc32(info)
    for segment in segments:
        size += segment.layout.warc_bytes
        crc = isal_zlib.crc32_combine(crc, segment.layout.warc_crc, segment.layout.warc_bytes)

    def chunks() -> Iterator[bytes]:
        yield info
        for segment in segments:
            left = segment.layout.warc_bytes
            for chunk in segment.read(0, segment.layout.total_bytes):
                yield chunk[:left]
                lists.write(chunk[left:])
                left = max(left - len(chunk), 0)

    # stream-zip checks the CRC, so bytes that changed in storage are never sealed.
    return path, NO_COMPRESSION_64(size, crc), chunks()


def _split_sections(
    segments: Sequence[StoredSegment],
    lists: IO[bytes],
    warc_name: str,
    shift: int,
    seeds: IO[bytes],
    others: IO[bytes],
) -> Iterator[bytes]:
    """Yields every index line, and on the way sorts page rows into their two lists."""
    lists.seek(0)
    for segment in segments:
        layout = segment.layout
        for line in read_lines(_next_bytes(lists, layout.index_bytes)):
            yield from cdxj.lines_for(orjson.loads(line), warc_name, shift)
        for line in read_lines(_next_bytes(lists, layout.pages_bytes)):
            page = orjson.loads(line)
            if page["id"] not in segment.dropped_pages:
                (seeds if page.get("seed") else others).write(line + b"\n")
        shift += layout.warc_bytes


def _page_list(list_id: str, title: str, rows: Iterator[bytes]) -> Iterator[bytes]:
    header = {"format": "json-pages-1.0", "id": list_id, "title": title, "hasText": True}
    yield orjson.dumps(header) + b"\n"
    yield from rows


def _with_texts_apart(rows: IO[bytes]) -> Iterator[bytes]:
    """A row ends with its page's text, which an earlier crawl's list may have too."""
    rows.seek(0)
    for row in rows:
        start, field, text = row.partition(_TEXT_FIELD)
        yield from (start + field, Shareable(text)) if len(text) >= MIN_SHARED_TEXT else [row]


def _read(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while chunk := file.read(CHUNK_BYTES):
        yield chunk


def _next_bytes(file: IO[bytes], count: int) -> Iterator[bytes]:
    for done in range(0, count, CHUNK_BYTES):
        yield file.read(min(count - done, CHUNK_BYTES))


def _stored(file: IO[bytes]) -> Method:
    crc = 0
    for chunk in _read(file):
        crc = isal_zlib.crc32(chunk, crc)
    return NO_COMPRESSION_64(file.tell(), crc)


def _with_manifest(members: Iterable[Member], description: Description) -> Iterator[Member]:
    resources: list[dict[str, Any]] = []

    def listed(path: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        digest, size = hashlib.sha256(), 0
        for chunk in chunks:
            digest.update(chunk)
            size += len(chunk)
            yield chunk
        resources.append(resource_of(path, digest.hexdigest(), size))

    for path, method, chunks in members:
        yield path, method, listed(path, chunks)
    for path, content in manifest_members(resources, description.created, description.manifest):
        yield path, ZIP_64, [content]


def resource_of(path: str, sha256: str, size: int) -> dict[str, Any]:
    """Describes a member as datapackage.json lists it."""
    name = path.rpartition("/")[2].lower()  # Frictionless allows no capitals in a name.
    # Without a type it reads JSON lines as a table, and refuses a row that defies its guesses.
    return {"name": name, "path": path, "type": "file", "hash": f"sha256:{sha256}", "bytes": size}


def manifest_members(
    resources: list[dict[str, Any]], created: datetime, further: dict[str, Any]
) -> Iterator[tuple[str, bytes]]:
    """Yields datapackage.json and its digest file, each with its path."""
    manifest = orjson.dumps(
        {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "created": iso_seconds(created),
            "software": SOFTWARE,
            **further,
            "resources": resources,
        },
        option=orjson.OPT_INDENT_2,
    )
    yield "datapackage.json", manifest
    digest = {"path": "datapackage.json", "hash": f"sha256:{hashlib.sha256(manifest).hexdigest()}"}
    yield "datapackage-digest.json", orjson.dumps(digest)
