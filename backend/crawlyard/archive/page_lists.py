"""Reads the pages of a WACZ from any tool. Only the URL is required of a row."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson

from crawlyard.archive import index
from crawlyard.archive.load_state import LoadState
from crawlyard.archive.package import Package, is_from_crawlyard
from crawlyard.archive.records import media_type
from crawlyard.archive.untrusted import Allowance, BadArchive, inflated, lines_of, reading

MAX_ROW_BYTES = 32 * 2**20
MAX_URL_LENGTH = 16_384
MAX_TITLE_LENGTH = 1000
PAGE_BYTES = 3072
"""What a page costs of the allowance: it becomes a row in a database."""
PAGE_TYPES = ("text/html", "application/xhtml+xml")
_DOCUMENT_TYPE = re.compile(
    r"text/(?:plain|csv|rtf|markdown)|application/(?:(?:x-)?pdf|msword|rtf|(?:epub\+)?zip|postscript"
    r"|vnd\.(?:ms-(?:excel|powerpoint|word)|openxmlformats|oasis).*)"
)
_READ_TYPE = re.compile(
    r"text/rtf|application/(?:(?:x-)?pdf|msword|rtf|epub\+zip"
    r"|vnd\.(?:ms-(?:excel|powerpoint|word)|openxmlformats|oasis).*)"
)
_MAIN_LIST = "pages/pages.jsonl"
_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True, slots=True)
class ListedPage:
    """A page as a WACZ lists it, with defaults for what its row leaves out."""

    url: str
    ts: datetime
    title: str | None = None
    status: int = 200
    mime: str | None = None
    load_state: LoadState = LoadState.BEHAVIOURS_DONE
    depth: int = 0
    is_seed: bool = False
    size: int = 0
    text: str | None = None
    """None if the list does not say."""
    is_marked_failed: bool = False
    """Crawlyard marks a page that failed though its status is good, as when its body broke off."""

    @property
    def is_failed(self) -> bool:
        return self.is_marked_failed or self.status >= 400 or self.load_state is LoadState.FAILED


def listed_pages(package: Package, allowance: Allowance | None = None) -> Iterator[ListedPage]:
    """Yields the pages that the lists name or, if they name none, those that the index suggests."""
    created = parse_time(package.manifest.get("created")) or _EPOCH
    any_listed = False
    for page in _from_lists(package, created, allowance):
        any_listed = True
        yield page
    # Crawlyard's own lists are complete. One is empty if its file has only resources or a report.
    if not any_listed and not is_from_crawlyard(package.manifest):
        for is_wanted in (_is_text, bool):
            for page in _from_index(package, created, allowance, is_wanted):
                any_listed = True
                yield page
            if any_listed:
                return


def parse_time(value: object) -> datetime | None:
    """Reads RFC 3339, a 14-digit timestamp, or seconds or milliseconds since 1970."""
    text = str(value).strip()
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{14,20}", text):
            return datetime.strptime(text.ljust(20, "0"), "%Y%m%d%H%M%S%f").replace(tzinfo=UTC)
        if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        moment = datetime.fromisoformat(text.upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def _from_lists(
    package: Package, created: datetime, allowance: Allowance | None
) -> Iterator[ListedPage]:
    names = package.named("pages/", ".jsonl", ".ndjson", ".jsonl.gz")
    for name in sorted(names, key=lambda it: it != _MAIN_LIST):
        with reading(name):
            lines = lines_of(inflated(package.open(name), allowance), MAX_ROW_BYTES, allowance)
            for number, line in enumerate(lines, 1):
                row = _row(line, number) if line else {}
                if isinstance(url := row.get("url"), str) and 0 < len(url) <= MAX_URL_LENGTH:
                    if allowance:
                        allowance.spend(PAGE_BYTES)
                    yield _page(row, created, name == _MAIN_LIST)


def _from_index(
    package: Package,
    created: datetime,
    allowance: Allowance | None,
    is_wanted_type: Callable[[str], bool],
) -> Iterator[ListedPage]:
    seen: set[tuple[str, int]] = set()  # A record can be listed under several keys.
    for name in index.index_names(package):
        with reading(name):
            for line in index.index_lines(package.open(name), allowance):
                with suppress(BadArchive):
                    entry = index.parse_entry(line)
                    mime = media_type(entry.mime)
                    place = sys.intern(entry.warc), entry.offset
                    is_wanted = is_wanted_type(mime) and mime != "warc/revisit"
                    is_wanted = is_wanted and may_be_page(entry.url, entry.method, entry.status)
                    if is_wanted and place not in seen:
                        seen.add(place)
                        if allowance:
                            allowance.spend(PAGE_BYTES)
                        yield ListedPage(entry.url, entry.time or created, mime=mime)


def may_be_page(url: str, method: str, status: int | None) -> bool:
    """Whether a capture that no list describes can count as a page, if its type is right."""
    is_web = url.startswith(("http://", "https://")) and len(url) <= MAX_URL_LENGTH
    return is_web and method == "GET" and status == 200


def is_document(mime: str) -> bool:
    return _DOCUMENT_TYPE.fullmatch(mime) is not None


def has_text_to_read(mime: str) -> bool:
    """Whether the type is that of a PDF or an office file, which search finds by its text."""
    return _READ_TYPE.fullmatch(mime) is not None


def _is_text(mime: str) -> bool:
    """An index cannot tell which plain text a script has loaded, so that does not count."""
    return mime in PAGE_TYPES or (is_document(mime) and mime != "text/plain")


def _row(line: bytes, number: int) -> dict[str, Any]:
    try:
        row = orjson.loads(line)
    except orjson.JSONDecodeError:
        # JavaScript writes half a surrogate pair where it cuts a text.
        whole = re.sub(
            r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..",
            lambda it: it[1] or "\ufffd",
            line.decode(errors="replace"),
            flags=re.I,
        )
        try:
            row = orjson.loads(whole)
        except orjson.JSONDecodeError:
            raise BadArchive(f"line {number} is not JSON") from None
    return row if isinstance(row, dict) else {}


def _page(row: dict[str, Any], created: datetime, in_main_list: bool) -> ListedPage:
    title, mime, text = (_text(row.get(name)) for name in ("title", "mime", "text"))
    load_state = LoadState(_whole(row.get("loadState"), max(LoadState), max(LoadState)))
    depth = _whole(row.get("depth"), 0, 2**31)
    seed = row.get("seed")
    return ListedPage(
        url=row["url"],
        ts=parse_time(row.get("ts") or row.get("timestamp") or row.get("date")) or created,
        title=title[:MAX_TITLE_LENGTH] if title else None,
        status=_whole(row.get("status"), 0 if load_state is LoadState.FAILED else 200, 999),
        mime=media_type(mime) if mime else None,
        load_state=load_state,
        depth=depth,
        is_seed=seed if isinstance(seed, bool) else in_main_list and not depth,
        size=_whole(row.get("size"), 0, 2**50),
        text=text,
        is_marked_failed=row.get("failed") is True,
    )


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _whole(value: object, default: int, most: int) -> int:
    digits = str(value) if isinstance(value, int | str) else ""
    return int(digits) if re.fullmatch("[0-9]{1,18}", digits) and int(digits) <= most else default
