"""A patch adds pages to a finished crawl's item, and fetches the crawl's failures again."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal
from uuid import UUID

from crawlyard.actions.kinds.capturing import CapturingKind
from crawlyard.actions.runs.kind import RunKinds, StateChange
from crawlyard.capture.resources import MAX_NESTING
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.page import page_fields
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerRow, LedgerUpdate
from crawlyard.domain.runs.run import Run, RunDetails
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.entries import Entry
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.states import SUCCESSFUL


class PatchDetails(RunDetails):
    kind: Literal["patch"] = "patch"


@dataclass
class PatchRuns(CapturingKind):
    _ledger: Ledger
    _orgs: OrgStore
    _runs: RunStore
    _run_kinds: RunKinds

    details_model = PatchDetails
    label = "Patch"

    async def load_seeds(self, run: Run, skip: int, count: int) -> list[Entry]:
        """Finds the pages to fetch again, in one stretch of the crawl's ledger.

        A resource is fetched with the page that loads it, because a player gives a page the
        resources of its own time, and would go on showing the old capture its old errors.
        """
        crawl = await self._runs.first_of_item(run.org_id, run.item_id)
        failed = [row.entry for row in await self._ledger.failures(crawl, skip, skip + count)]
        pages = {entry.url: entry for entry in failed if entry.kind == "page"}
        loaders = {entry.via for entry in failed if entry.kind == "resource" and entry.via}
        for _ in range(MAX_NESTING + 1):  # A font's is a stylesheet, whose own is the page.
            keys = [Entry(url, kind).key for url in loaders for kind in ("page", "resource")]
            rows = (await self._ledger.find(crawl, keys)).values()
            pages |= {row.entry.url: row.entry for row in rows if row.page_id}
            loaders = {
                row.entry.via
                for row in rows
                if row.entry.kind == "resource" and row.entry.via and row.entry.url not in pages
            }
        return list(pages.values())

    async def instruct_worker(self, run: Run, spec: RunSpec) -> None:
        # It fetches as the run that it patches did: with a job's headers, for example.
        crawl = await self._runs.first_of_item(run.org_id, run.item_id)
        await self._run_kinds.of(crawl).instruct_worker(run, spec)
        spec.follows_links, spec.why_not_followed = False, "a patch follows no links"
        spec.excludes_queued_urls = False
        spec.expects_refusals = True  # It tries a crawl's scattered refusals in a row.

    async def first_failure(self, run: Run) -> str | None:
        """Reads the patch's own ledger, since the log's first error would be its crawl's."""
        failures = await self._ledger.failures(run, 0, run.counts.rows, most=1)
        return failures[0].shown_reason if failures else None

    async def on_commit(self, run: Run, ledger_update: LedgerUpdate, size: int) -> None:
        """Merges the results into the crawl's ledger and pages, and drops those that are worse."""
        org_id, item_id = run.org_id, run.item_id
        crawl = await self._runs.first_of_item(org_id, item_id)
        rows = ledger_update.new | ledger_update.changed
        fresh = {result.page.id: result for result in ledger_update.pages if result.page}
        merge = LedgerMerge(await self._ledger.find(crawl, rows), crawl.counts.rows)
        for row in rows.values():
            # Any other page came with an earlier commit.
            if row.page_id is None or row.page_id in fresh:
                merge.take(row)
        await self._ledger.write(crawl, merge.new, merge.changed)
        await self._runs.count(crawl, {"rows": len(merge.new), **merge.counts})
        ledger_update.dropped_pages += fresh.keys() - merge.pages.keys()

        commit = {"run_id": run.id, "sequence": run.sequence}
        pages = [
            {**page_fields(fresh[captured]), **commit, "_id": UUID(kept)}
            for captured, kept in merge.pages.items()
        ]
        gone = [UUID(it) for it in merge.gone_pages]
        before = await self._captures.supersede(org_id, item_id, pages, gone)
        found = merge.counts["found"]
        gained = await self._item_progress.count_pages(run, pages, found, size, before)
        await self._count_for_org(crawl, gained)

    async def on_state(self, change: StateChange) -> None:
        """Shows the patch on the item, which keeps its own final state and sends no webhook."""
        run = change.run
        item = await self._items.update(
            run.org_id,
            run.item_id,
            active_patch_id=run.id if run.active else None,
            last_patch_state=run.state,
            last_patch_reason=change.reason,
        )
        assert item is not None, "an item is deleted only after its runs have ended"
        if not run.active:
            await self._collection_membership.refresh_collections_of(item)
        if run.state in SUCCESSFUL:
            await self._item_progress.count_duration(run.org_id, "usage", run.created)

    async def on_captures_lost(self, run: Run, rows: list[LedgerRow]) -> None:
        page_urls, counted = await self._fail_pages(run, rows)
        others = [row.entry.key for row in rows if not row.page_id]
        crawl = await self._runs.first_of_item(run.org_id, run.item_id)
        await self._ledger.fail_as_lost(crawl, [*page_urls, *others])
        await self._count_for_org(crawl, -counted)

    async def on_cleaned_up(self, run: Run) -> None:
        await self._ledger.delete(run)  # Its crawl's ledger has the outcomes.

    async def _count_for_org(self, crawl: Run, pages: int) -> None:
        if pages and crawl.state in SUCCESSFUL:
            await self._orgs.count(crawl.org_id, {"successful_pages": pages})


class LedgerMerge:
    """Works out how a patch's outcomes change its crawl's ledger. It touches no store."""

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
    """Whether the patch's row replaces the crawl's. A patch never makes an item worse."""
    if row.outcome == "skipped":
        return False
    if old.outcome == "captured":
        is_as_whole = row.is_whole_capture or not old.is_whole_capture
        return row.outcome == "captured" and row.served is not None and is_as_whole
    if old.outcome == "failed" and row.outcome == "failed":
        return row.served is not None or old.served is None
    return True
