"""The steps that read an uploaded file. Each runs in a sandbox, and gives its results in pieces."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from crawlyard.archive import index
from crawlyard.archive.from_warc import as_segment
from crawlyard.archive.multi_wacz import series_in
from crawlyard.archive.package import MANIFEST, ZIP_MAGIC, Package, is_from_crawlyard
from crawlyard.archive.page_lists import ListedPage, has_text_to_read, listed_pages
from crawlyard.archive.records import media_type
from crawlyard.archive.salvage import Damage
from crawlyard.archive.segment import SegmentLayout
from crawlyard.archive.stretches import starts_record
from crawlyard.archive.untrusted import (
    CHUNK_BYTES,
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
from crawlyard.archive.warc_pages import Parts, Reading
from crawlyard.content.charset import decode_css, html_as_utf8
from crawlyard.content.compression import decompress
from crawlyard.content.css import css_references
from crawlyard.content.file_formats import HEAD_BYTES, sniff
from crawlyard.content.html import is_html, read_html, resolve_all
from crawlyard.content.uploaded_documents import is_vague, pages_and_documents

SNIFF_BYTES = 1024
BATCH_PAGES = 500
_HEAD_END = re.compile(rb"</head\s*>|<body[\s>]", re.I)
_MAY_LOAD = re.compile(
    rb"<style\b(?s:.*?)(?:</style>|\Z)"
    rb"|<(?:img|image|source|video|audio|embed|object|input|link)\b[^<>]*>"
    rb"|<[a-z](?=[^<>]*?(?:url\(|background=))[^<>]*>",
    re.I,
)

Step = Callable[[IO[bytes], Allowance], Iterator[Any]]


@dataclass(frozen=True)
class Inner:
    """A WACZ inside a multi-WACZ."""

    name: str
    series: int | None


def is_zip(start: bytes) -> bool:
    """Whether a file's first bytes are a WACZ's. It raises if they are no archive's."""
    if not start:
        raise BadArchive("it is empty")
    if not start.startswith((ZIP_MAGIC, GZIP_MAGIC)):
        _check_opening(start)
    return start.startswith(ZIP_MAGIC)


def take_step(step: Step, allowance: Allowance, file: IO[bytes]) -> Iterator[Any]:
    """Runs a step, and last yields what is left of the allowance that an upload's steps share."""
    with reading():
        yield from step(file, allowance)
    yield allowance


def survey(file: IO[bytes], allowance: Allowance) -> Iterator[Inner | Damage | list[ListedPage]]:
    """Yields the members of a multi-WACZ, or else checks a WACZ and yields its pages."""
    package = Package(file)
    Allowance(allowance.left).spend(sum(it.file_size for it in package.members.values()))
    inner = package.inner_packages
    for name in package.listed:
        needed = name.endswith(".wacz") if inner else name.startswith("archive/")
        if needed and name not in package.members and "://" not in name:
            raise BadArchive(f"{name:.300} is listed in {MANIFEST}, but missing")
    if inner:
        series = series_in(package.manifest)
        yield from (Inner(name, series.get(name)) for name in inner)
    else:
        yield from _check(package, allowance)
        # Crawlyard's own lists are complete, and a download keeps its number of pages.
        lister = listed_pages if is_from_crawlyard(package.manifest) else pages_and_documents
        yield from _batches(lister(package, allowance))


def pages(file: IO[bytes], _: Allowance) -> Iterator[list[ListedPage]]:
    """Yields the pages of a WACZ that was packed here, and so needs no check."""
    return _batches(listed_pages(Package(file)))


def pages_anew(file: IO[bytes], allowance: Allowance) -> Iterator[list[ListedPage]]:
    """Yields the pages of a WACZ that an earlier release stored, with all its documents."""
    return _batches(pages_and_documents(Package(file), allowance))


def extract(name: str, file: IO[bytes], allowance: Allowance) -> Iterator[bytes]:
    """Yields the bytes of one member of a multi-WACZ."""
    return Package(file).checked(name, allowance)


def segment(
    parts: Parts, scratch: Path | None, file: IO[bytes], allowance: Allowance
) -> Iterator[bytes | Damage | SegmentLayout | Parts]:
    """Yields a WARC or an ARC as a segment, and last `parts` with those of its own pages."""
    yield from as_segment(file, allowance, _read_body, parts, scratch)
    yield parts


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


def _check_opening(start: bytes) -> None:
    """A file whose beginning is damaged still has a record's first line near it."""
    if not any(map(starts_record, start.removeprefix(BOM_UTF8).splitlines())):
        raise BadArchive("it is not a WACZ, a WARC or an ARC")


def _check(package: Package, allowance: Allowance) -> Iterator[Damage]:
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
            yield Damage(f"{name:.300} is cut short, so its last record may not replay.")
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


def _read_body(url: str, body: bytes, content_encoding: str, content_type: str) -> Reading:
    """Goes by a file's first bytes, since download scripts often name a wrong type or none."""
    mime, start = media_type(content_type), decompress(body, content_encoding, HEAD_BYTES)
    may_be_wrong = mime in ("text/html", "text/plain") or is_vague(mime)
    if may_be_wrong and start[:1] != b"<" and (kind := sniff(start)):
        mime = kind.mime
    if has_text_to_read(mime):  # Any other file has its name as a title, to be found by.
        return Reading(mime)
    if not (is_html(mime, start) or mime == "text/css"):
        return Reading(mime, unquote(url.partition("?")[0].rpartition("/")[2]))
    content = decompress(body, content_encoding, CHUNK_BYTES)
    if mime == "text/css":
        references = css_references(decode_css(content, content_type, "utf-8"))
        return Reading(mime, loads=resolve_all(url, references))
    # Parsing is costly, so only the tags that matter here are parsed.
    markup = html_as_utf8(content, content_type)[1]
    body_start = end.start() if (end := _HEAD_END.search(markup)) else len(markup)
    outline = markup[:body_start] + b"".join(_MAY_LOAD.findall(markup, body_start))
    page = read_html(outline, url, f"{mime}; charset=utf-8", in_pieces=True)
    return Reading(mime or "text/html", page.title, page.resources)
