"""Works out how sightings and outcomes change the ledger, with no I/O, so each case is testable."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from crawlyard.protocol.entries import Entry, Flaw, Outcome, Served, Settled, Sighting
from crawlyard.urls.scope import Skip

# What people read in place of a row's fields. Nothing stores these in the ledger or looks for them.
REDIRECTS_TO = "Redirects to "
TAKEN_OUT = "taken out of the queue"
LOST = "Lost in object storage"


@dataclass(slots=True)
class LedgerRow:
    """One URL of a run, and what came of it. `order` is its place in the order of discovery."""

    entry: Entry
    outcome: Outcome
    order: int
    reason: str | None = None
    """A `Skip`, or in words why it failed or is incomplete. People are given `shown_reason`."""
    detail: str | None = None
    attempts: int = 0
    page_id: str | None = None
    served: Served | None = None
    in_sitemap: bool = False
    redirects_to: str | None = None
    """Where a page's redirects ended. That URL has a row of its own."""
    was_dequeued: bool = False
    """It was queued, and then taken out again by an exclusion or as a trap."""
    is_lost: bool = False
    """It was captured, and object storage then lost its record."""
    flaw: Flaw | None = None

    @property
    def shown_reason(self) -> str | None:
        """The reason as people read it. The report works out the same one inside MongoDB."""
        if self.redirects_to:
            return REDIRECTS_TO + self.redirects_to
        return LOST if self.is_lost else self.reason

    @property
    def is_whole_capture(self) -> bool:
        """Whether this URL's own response was archived, with nothing to remark on."""
        return self.outcome == "captured" and self.reason is None and self.redirects_to is None

    def as_lost(self) -> "LedgerRow":
        """The row once object storage has lost what was captured."""
        emptied = replace(self, reason=None, served=None, redirects_to=None, flaw=None)
        return replace(emptied, outcome="failed", is_lost=True)


def keys_touched(settled: Iterable[Settled], sightings: Iterable[Sighting]) -> Iterator[str]:
    """The keys of all the rows that these outcomes and sightings may change."""
    for result in settled:
        yield result.entry.key
        if result.page:
            yield result.page.url
    yield from (sighting.entry.key for sighting in sightings)


def twin_keys(settled: Iterable[Settled]) -> Iterator[str]:
    """The keys under which these URLs are known if they are both a page and a resource."""
    for result in settled:
        url = result.page.url if result.page else result.entry.url
        yield from (url, Entry(url, "resource").key)


class LedgerUpdate:
    """The changes that one commit makes to the ledger: its rows, counts and pages."""

    def __init__(
        self, known: dict[str, LedgerRow], size: int, limit: int, found: int, done: int
    ) -> None:
        """Starts from every existing row that will be touched. A `limit` of 0 is none."""
        self.new: dict[str, LedgerRow] = {}
        self.changed: dict[str, LedgerRow] = {}
        self.counts: Counter[str] = Counter()
        self.queued: list[Entry] = []
        self.pages: list[Settled] = []
        self.recaptured: dict[str, Settled] = {}
        """Captures of pages that an earlier commit had failed on, by the id that the page keeps."""
        self.dropped_pages: list[str] = []
        self.freed = 0
        self._rows = known
        self._size = size
        self._left = {"found": limit - found, "done": limit - done} if limit else None

    def sight(self, sighting: Sighting) -> None:
        """Queues a URL that was found or records why not, unless it is already known."""
        self._place(sighting)
        if sighting.in_sitemap and not (row := self._rows[sighting.entry.key]).in_sitemap:
            self._put(replace(row, in_sitemap=True))

    def _place(self, sighting: Sighting) -> None:
        entry, row = sighting.entry, self._rows.get(sighting.entry.key)
        if row and row.outcome != "skipped":
            if sighting.skip is None and entry.rank < row.entry.rank:
                self._put(replace(row, entry=entry))
            return
        # A worker may report a link that it queued before an exclusion took it out again.
        if row and row.was_dequeued and not sighting.by_request:
            return
        # Only the worker that read its link can tell that it is an action.
        if row and row.reason == Skip.ACTION and sighting.by_request:
            return
        skip = sighting.skip or (None if self._has_room(entry) else Skip.LIMIT)
        if skip is None:
            self._write(entry, "queued")
            self.counts["found"] += entry.kind == "page"
            self.queued.append(entry)
        elif row is None or (row.reason == Skip.OUT_OF_SCOPE and skip != row.reason):
            self._write(entry, "skipped", reason=skip, detail=sighting.detail)

    def settle(self, result: Settled) -> None:
        """Records a URL's outcome, unless an earlier one stands."""
        entry, row = result.entry, self._rows.get(result.entry.key)
        recovered = entry.kind == "resource" and result.outcome == "captured"
        if row and row.page_id and row.outcome != "captured":
            self._settle_again(row, result)
        elif row and (row.outcome == "captured" or (row.outcome == "failed" and not recovered)):
            self._drop(result)  # The first capture of a URL wins.
            return
        elif entry.kind != "page":
            self._write(
                entry,
                result.outcome,
                reason=result.reason,
                detail=result.detail,
                attempts=result.attempts,
                served=result.served,
            )
        elif row and row.outcome == "queued":
            self._settle_page(result)
        elif result.page is None or self._has_room(entry):
            # Another worker found it, and has not committed that yet.
            self.counts["found"] += 1
            self._settle_page(result)
        else:
            self._write(entry, "skipped", reason=Skip.LIMIT)
            self._drop(result)
        self._learn_from_twin(result.page.url if result.page else entry.url, recovered)

    def _settle_again(self, row: LedgerRow, result: Settled) -> None:
        """Records another try at a page that has failed. Only a capture changes anything."""
        page = result.page
        if not (page and result.outcome == "captured" and page.url == row.entry.url):
            self._drop(result)
            if row.outcome == "queued":
                self._put(replace(row, outcome="failed"))
            return
        assert row.page_id is not None
        result, page_id = replace(result, entry=row.entry), row.page_id
        if failure := next((it for it in self.pages if it.page and it.page.id == page_id), None):
            self.pages[self.pages.index(failure)], page_id = result, page.id
            self._drop(failure)
        else:
            self.recaptured[page_id] = result
        served = Served(page.status, page.mime, page.size)
        mended = replace(row, outcome="captured", reason=result.reason, flaw=result.flaw)
        attempts = row.attempts + result.attempts
        self._put(replace(mended, page_id=page_id, served=served, attempts=attempts, is_lost=False))
        self.counts["failed"] -= 1
        self.counts["archived"] += row.served is None

    def _learn_from_twin(self, url: str, has_resource_loaded: bool) -> None:
        """Mends a URL that failed as a page and loaded as a resource, or the other way round."""
        page, resource = self._rows.get(url), self._rows.get(Entry(url, "resource").key)
        if not (page and page.page_id and resource):
            return
        if page.is_whole_capture and resource.outcome == "failed":
            self._put(replace(resource, outcome="captured", reason=None, served=page.served))
        elif has_resource_loaded and page.outcome == "failed" and self._under_limit("done"):
            # A page needs its text and links read, so it is fetched once more.
            self._put(replace(page, outcome="queued"))

    def _settle_page(self, result: Settled) -> None:
        """Records a page. Its place under the limit passes to the page that it led to."""
        entry, page = result.entry, result.page
        if page is None:
            was_dequeued = result.reason in (Skip.EXCLUDED, Skip.TRAP)
            self._write(
                entry,
                result.outcome,
                reason=result.reason,
                detail=None if result.reason == Skip.EXCLUDED else result.detail,
                attempts=result.attempts,
                redirects_to=result.redirects_to,
                was_dequeued=was_dequeued,
                flaw=result.flaw,
            )
            self._free_place()
            return
        if not self._under_limit("done"):  # The limit was lowered after the page was queued.
            self._write(entry, "skipped", reason=Skip.LIMIT)
            self._free_place()
            self._drop(result)
            return
        if page.url != entry.url:
            self._write(entry, "captured", attempts=result.attempts, redirects_to=page.url)
            landing = self._rows.get(page.url)
            if landing and (landing.page_id or landing.outcome == "queued"):
                self._free_place()
            if landing and landing.page_id:
                if landing.outcome == "captured":
                    if result.flaw == "wall":  # Its landing may be known as a linked login page.
                        row = self._rows[entry.key]
                        self._put(replace(row, reason=result.reason, flaw="wall"))
                    self._drop(result)
                else:
                    self._settle_again(landing, result)
                return
            entry = replace(entry, url=page.url, via=entry.url)
        self._write(
            entry,
            result.outcome,
            reason=result.reason,
            attempts=result.attempts,
            page_id=page.id,
            served=Served(page.status, page.mime, page.size) if page.status else None,
            flaw=result.flaw,
        )
        self.pages.append(result)
        self.counts["done"] += 1
        self.counts["archived"] += page.is_archived
        self.counts["failed"] += result.outcome == "failed"

    def row(self, key: str) -> LedgerRow:
        return self._rows[key]

    def _has_room(self, entry: Entry) -> bool:
        return entry.kind != "page" or self._under_limit("found")

    def _under_limit(self, count: str) -> bool:
        return self._left is None or self.counts[count] < self._left[count]

    def _free_place(self) -> None:
        self.counts["found"] -= 1
        self.freed += 1

    def _drop(self, result: Settled) -> None:
        if result.page:
            self.dropped_pages.append(result.page.id)

    def _write(
        self,
        entry: Entry,
        outcome: Outcome,
        *,
        reason: str | None = None,
        detail: str | None = None,
        attempts: int = 0,
        page_id: str | None = None,
        served: Served | None = None,
        redirects_to: str | None = None,
        was_dequeued: bool = False,
        flaw: Flaw | None = None,
    ) -> None:
        old = self._rows.get(entry.key)
        if old and old.outcome != "skipped" and old.entry.rank <= entry.rank:
            entry = old.entry
        order = old.order if old else self._size + len(self.new) + 1
        listed = bool(old and old.in_sitemap)
        row = LedgerRow(entry, outcome, order, reason, detail, attempts, page_id, served, listed)
        row.redirects_to, row.was_dequeued, row.flaw = redirects_to, was_dequeued, flaw
        self._put(row)

    def _put(self, row: LedgerRow) -> None:
        key = row.entry.key
        old = self._rows.get(key)
        self.counts["rows"] += old is None
        self.counts["queued"] += (row.outcome == "queued") - bool(old and old.outcome == "queued")
        self._rows[key] = row
        (self.new if old is None or key in self.new else self.changed)[key] = row
