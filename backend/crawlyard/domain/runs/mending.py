"""How a patch's outcomes change its crawl's ledger. Pure, so that each case can be tested."""

from collections import Counter
from dataclasses import replace

from crawlyard.domain.runs.bookkeeping import LedgerRow


class Mending:
    def __init__(self, known: dict[str, LedgerRow], size: int) -> None:
        """`known` has every row of the crawl that the patch has touched."""
        self.new: dict[str, LedgerRow] = {}
        self.changed: dict[str, LedgerRow] = {}
        self.counts: Counter[str] = Counter()
        self.pages: dict[str, str] = {}
        """For each page of the patch that counts, the id that it takes in the item."""
        self.gone_pages: list[str] = []
        """Those that had failed, and whose URL now only redirects."""
        self._rows = known
        self._size = size

    def take(self, row: LedgerRow) -> None:
        key = row.entry.key
        old = self._rows.get(key)
        if row.outcome == "queued" or (old and not _supersedes(row, old)):
            return
        old_page = old.page_id if old else None
        if row.page_id:
            self.pages[row.page_id] = old_page or row.page_id
            row = replace(row, page_id=old_page or row.page_id)
        elif old_page:
            self.gone_pages.append(old_page)
        was_queued = bool(old and old.outcome == "queued")
        gained = bool(row.page_id) - bool(old_page)
        self.counts["queued"] -= was_queued
        self.counts["done"] += gained
        self.counts["found"] += gained - (was_queued and row.entry.kind == "page")
        if old is None:
            self.new[key] = replace(row, order=self._size + len(self.new) + 1)
        else:
            self.changed[key] = replace(
                row,
                entry=old.entry,
                order=old.order,
                attempts=old.attempts + row.attempts,
                in_sitemap=old.in_sitemap,
            )


def _supersedes(row: LedgerRow, old: LedgerRow) -> bool:
    """A patch never makes an item worse."""
    if row.outcome == "skipped":
        return False
    if old.outcome == "captured":
        is_as_whole = row.reason is None or old.reason is not None
        return row.outcome == "captured" and row.served is not None and is_as_whole
    if old.outcome == "failed" and row.outcome == "failed":
        return row.served is not None or old.served is None
    return True
