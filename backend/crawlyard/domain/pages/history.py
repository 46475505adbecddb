"""Marks each capture of one URL against the one before it, by the rule of the list of changes."""

from collections.abc import Iterable, Iterator
from typing import Literal

from crawlyard.domain.pages.changes import Finding, compare, is_good
from crawlyard.storage.mongo import Row

Mark = Literal["first", "unchanged", "changed", "unchecked", "failed"]


def as_mark(finding: Finding) -> Mark:
    return finding if finding in ("unchanged", "changed") else "unchecked"


def mark_captures(oldest_first: Iterable[Row]) -> Iterator[tuple[Row, Mark, Row | None]]:
    """Yields each capture with its mark by digests, and the capture that it was compared with."""
    baseline: Row | None = None
    is_first = True
    for capture in oldest_first:
        if capture.get("is_failed") or not is_good(capture):
            yield capture, "failed", None
            continue
        # An upload's pages have no digests, so they would all pass for the same.
        has_digest = bool(capture.get("text_digest") or capture.get("digest"))
        if baseline and has_digest:
            yield capture, as_mark(compare(baseline, capture)), baseline
        else:
            yield capture, "first" if is_first else "unchecked", None
        is_first = False
        if has_digest:
            baseline = capture
