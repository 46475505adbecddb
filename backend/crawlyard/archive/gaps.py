"""Tells from a WACZ alone whether it admits to lacking pages of its site."""

from typing import Any

import orjson

from crawlyard.archive.index import MAX_LINE_BYTES
from crawlyard.archive.package import Package
from crawlyard.archive.page_lists import listed_pages
from crawlyard.archive.untrusted import BadArchive, lines_of, reading

URL_REPORT = "reports/urls.jsonl"
_GONE = (404, 410)


def shows_gaps(package: Package) -> bool:
    """Whether its crawl was cut short, or a page failed whose links may have led to others."""
    with reading():
        if package.manifest.get("partial") is True:
            return True
        if URL_REPORT not in package.members:
            return any(it.status >= 400 and it.status not in _GONE for it in listed_pages(package))
        try:
            lines = lines_of(package.open(URL_REPORT), MAX_LINE_BYTES, None)
            return any(_is_a_gap(orjson.loads(it)) for it in lines if it)
        except ValueError as error:
            raise BadArchive(str(error), URL_REPORT) from None


def _is_a_gap(row: Any) -> bool:
    if not isinstance(row, dict) or row.get("kind") == "resource":
        return False
    has_failed = row.get("outcome") == "failed" and row.get("status") not in _GONE
    return has_failed or row.get("outcome") == "queued" or row.get("reason") in ("limit", "stopped")
