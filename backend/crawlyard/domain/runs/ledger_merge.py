"""Works out how a patch's outcomes change its crawl's ledger, with no I/O."""

from collections import Counter
from dataclasses import replace

from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.urls.scope import Skip

_REFUSALS = (Skip.ROBOTS, Skip.EXCLUDED, Skip.ACTION)


class LedgerMerge:
    """The changes that one commit of a patch makes to the crawl's rows, counts and pages."""

    def __init__(self, known: dict[str, LedgerRow], size: int) -> None:
        """`known` has every row of the crawl that the patch has touched."""
        self.new: dict[str, LedgerRow] = {}
        self.changed: dict[str, LedgerRow] = {}
        self.counts: Counter[str] = Counter()
        self.pages: dict[str, str] = {}
        """For each page of the patch that counts, the id that it takes in the item."""
        self.gone_pages: list[str] = []
        """Those that had failed or were incomplete, and that nothing stands for any more."""
        self.left_landings: set[str] = set()
        """The URLs to which some page used to redirect, and no longer does."""
        self._rows = known
        self._size = size

    def take(self, row: LedgerRow, landing: LedgerRow | None = None) -> None:
        """Takes a row of the patch, unless it is worse. `landing` is where it redirects to."""
        key = row.entry.key
        old = self._rows.get(key)
        if row.outcome == "queued" or (old and not supersedes(row, old, landing)):
            return
        old_page = old.page_id if old else None
        if row.page_id:
            self.pages[row.page_id] = old_page or row.page_id
            row = replace(row, page_id=old_page or row.page_id)
        if old is None:
            self._count(row, 1)
            self.new[key] = replace(row, order=self._size + len(self.new) + 1)
            return
        if old.redirects_to and old.redirects_to != row.redirects_to:
            self.left_landings.add(old.redirects_to)
        kept = replace(row, entry=old.entry, order=old.order, in_sitemap=old.in_sitemap)
        self._change(old, replace(kept, attempts=old.attempts + row.attempts))

    def drop_wall(self, wall: LedgerRow) -> None:
        """Takes a consent or block page off the list, as a step that was only on the way."""
        if wall.entry.key not in self.changed:
            self._change(wall, replace(wall, page_id=None, reason=None, flaw=None))

    def _change(self, old: LedgerRow, row: LedgerRow) -> None:
        if old.page_id and not row.page_id:
            self.gone_pages.append(old.page_id)
        self._count(old, -1)
        self._count(row, 1)
        self.changed[row.entry.key] = row

    def _count(self, row: LedgerRow, sign: int) -> None:
        is_queued, is_page = row.outcome == "queued", row.page_id is not None
        self.counts["queued"] += sign * is_queued
        self.counts["done"] += sign * is_page
        self.counts["failed"] += sign * (is_page and row.outcome == "failed")
        self.counts["found"] += sign * (is_page or (is_queued and row.entry.kind == "page"))


def supersedes(row: LedgerRow, old: LedgerRow, landing: LedgerRow | None = None) -> bool:
    """Whether the patch's row replaces the crawl's. A patch never makes an item worse."""
    if row.outcome == "skipped":
        # A page that the rules forbid is not missed, and no later patch need ask for it.
        was_missed = old.outcome == "queued" or old.reason in (Skip.LIMIT, Skip.STOPPED)
        return was_missed and row.reason in _REFUSALS and not old.page_id
    if old.outcome == "captured":
        if row.redirects_to:
            leads_to_content = landing is not None and landing.is_whole_capture and not row.flaw
            return leads_to_content and not old.is_whole_capture
        return row.outcome == "captured" and row.served is not None and _worth(row) >= _worth(old)
    if old.outcome == "failed" and row.outcome == "failed":
        return row.served is not None or old.served is None
    return True


def _worth(row: LedgerRow) -> int:
    """Ranks captures: a whole one, then part of one, then a page that stood in for it."""
    return 2 if row.is_whole_capture else int(row.flaw != "wall")
