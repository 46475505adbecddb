"""The steps that read an uploaded file. Each runs in a sandbox, and gives its results in pieces."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from crawlyard.archive import index
from crawlyard.archive.from_warc import as_segment
from crawlyard.archive.package import MANIFEST, ZIP_MAGIC, Package
from crawlyard.archive.page_lists import ListedPage, listed_pages
from crawlyard.archive.segment import SegmentLayout
from crawlyard.archive.untrusted import (
    GZIP_MAGIC,
    Allowance,
    BadArchive,
    CutShort,
    chunks_of,
    inflated,
    reading,
    window,
)
from crawlyard.archive.wacz import Description, StoredSegment, pack
from crawlyard.content.charset import decode
from crawlyard.content.compression import decompress
from crawlyard.content.html import read_html

SNIFF_BYTES = 16
BATCH_PAGES = 500
_TITLE_BYTES = 2**17
_HEAD_END = re.compile(rb"</head\s*>|<body[\s>]", re.I)

Step = Callable[[IO[bytes], Allowance], Iterator[Any]]


@dataclass(frozen=True)
class Inner:
    """A WACZ inside a multi-WACZ."""

    name: str


def is_zip(start: bytes) -> bool:
    """Whether a file's first bytes are a WACZ's and not a WARC's. It raises if they are neither."""
    if not start:
        raise BadArchive("it is empty")
    if not start.lstrip(b"\r\n").startswith((ZIP_MAGIC, GZIP_MAGIC, b"WARC/")):
        raise BadArchive("it is neither a WACZ nor a WARC")
    return start.startswith(ZIP_MAGIC)


def take_step(step: Step, allowance: Allowance, file: IO[bytes]) -> Iterator[Any]:
    """Runs a step, and last yields what is left of the allowance that an upload's steps share."""
    with reading():
        yield from step(file, allowance)
    yield allowance


def survey(file: IO[bytes], allowance: Allowance) -> Iterator[Inner | list[ListedPage]]:
    """Yields the members of a multi-WACZ, or else checks a WACZ and yields its pages."""
    package = Package(file)
    Allowance(allowance.left).spend(sum(it.file_size for it in package.members.values()))
    inner = package.inner_packages
    for name in package.listed:
        needed = name.endswith(".wacz") if inner else name.startswith("archive/")
        if needed and name not in package.members and "://" not in name:
            raise BadArchive(f"{name:.300} is listed in {MANIFEST}, but missing")
    if inner:
        yield from map(Inner, inner)
    else:
        _check(package, allowance)
        yield from _batches(listed_pages(package, allowance))


def pages(file: IO[bytes], _: Allowance) -> Iterator[list[ListedPage]]:
    """Yields the pages of a WACZ that was packed here, and so needs no check."""
    return _batches(listed_pages(Package(file)))


def extract(name: str, file: IO[bytes], allowance: Allowance) -> Iterator[bytes]:
    """Yields the bytes of one member of a multi-WACZ."""
    return Package(file).checked(name, allowance)


def segment(
    scratch: Path | None, file: IO[bytes], allowance: Allowance
) -> Iterator[bytes | SegmentLayout]:
    """Yields a WARC as a segment's bytes, and last its layout."""
    return as_segment(file, allowance, _read_title, scratch)


def wacz(
    layout: SegmentLayout,
    description: Description,
    scratch: Path | None,
    file: IO[bytes],
    _: Allowance,
) -> Iterator[bytes]:
    """Yields the WACZ that is packed from such a segment."""
    stored = StoredSegment(layout, lambda start, stop: chunks_of(window(file, start, stop - start)))
    return iter(pack([stored], [], description, scratch))


def _check(package: Package, allowance: Allowance) -> None:
    """Raises unless the WACZ has WARCs and indexes that can be read."""
    if not package.warcs:
        raise BadArchive("it holds no WARC under archive/")
    if not index.index_names(package):
        raise BadArchive("it has no index under indexes/; upload its WARC files instead")
    # In the file's own order, because each jump costs a request to the bucket.
    for name in sorted(package.members, key=lambda it: package.members[it].header_offset):
        # People edit page lists by hand. That spoils no capture, so it is left to `verify`.
        for _ in package.checked(name, allowance, against_manifest=name in package.warcs):
            pass
    for name in package.warcs:
        try:
            with reading(name):
                for number, chunk in enumerate(chunks_of(inflated(package.open(name), allowance))):
                    if not (number or chunk.lstrip().startswith(b"WARC/")):
                        raise BadArchive("it is not a WARC")
        except CutShort:  # A crawler that was interrupted packs such a WARC, and the rest replays.
            continue
    for name in package.named("indexes/", ".idx"):
        allowance.spend(len(index.read_pointers(package, name)) * 1024)
    for name in index.index_names(package):
        with reading(name):
            for number, line in enumerate(index.index_lines(package.open(name), allowance)):
                if not number:
                    index.parse_entry(line)


def _batches(found: Iterator[ListedPage]) -> Iterator[list[ListedPage]]:
    batch: list[ListedPage] = []
    for page in found:
        batch.append(replace(page, text=None))
        if len(batch) == BATCH_PAGES:
            yield batch
            batch = []
    yield batch


def _read_title(body: bytes, content_encoding: str, content_type: str) -> str | None:
    start = decode(decompress(body, content_encoding, _TITLE_BYTES), content_type).text.encode()
    head = start[: end.start()] if (end := _HEAD_END.search(start)) else start
    as_utf8 = f"{content_type.partition(';')[0]}; charset=utf-8"
    return read_html(head, "http://localhost/", as_utf8, in_pieces=True).title
