"""Writes to a run's ledger, and keeps the counts that mirror it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.transactions import Transactions
from crawlyard.archive.cdxj import timestamp17
from crawlyard.capture.resources import MAX_NESTING
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.page import page_fields
from crawlyard.domain.pages.scores import ScoreStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.runs.bookkeeping import Bookkeeping
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.mending import Mending
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.protocol.entries import Entry, Settled, Sighting
from crawlyard.protocol.replay import Original
from crawlyard.protocol.seeds import seed_entry
from crawlyard.protocol.states import SUCCESSFUL

SEEDS_PER_STEP = 5000


@dataclass
class LedgerUpdates:
    _transactions: Transactions
    _captures: CaptureStore
    _items: ItemStore
    _ledger: Ledger
    _orgs: OrgStore
    _pages: PageStore
    _runs: RunStore
    _scores: ScoreStore
    _seed_lists: SeedListStore

    async def write_ledger(
        self,
        run: Run,
        settled: Sequence[Settled] = (),
        sightings: Sequence[Sighting] = (),
        size: int = 0,
    ) -> Bookkeeping:
        """`run` must come from a write in the same transaction."""
        books = await self._ledger.apply(run, settled, sightings)
        await self._runs.count(run, {**books.counts, "size": size, "unsealed_size": size})
        if run.kind == "patch":
            await self.mend_item(run, books, size)
            return books
        pages = [page_fields(result) for result in books.pages]
        if run.subject_id:
            replayed = [result.page for result in books.pages if result.page]
            await self._scores.add(run.org_id, run.subject_id, run.id, run.sequence, replayed)
        else:
            await self._pages.add(run.org_id, run.item_id, run.sequence, run.counts.done, pages)
        await self._items.count(
            run.org_id,
            run.item_id,
            {
                "stats.found": books.counts["found"],
                "stats.done": len(pages),
                "stats.size": size,
                "page_count": len(pages),
                "error_page_count": sum(page["is_error"] for page in pages),
                "file_page_count": sum(page["is_file"] for page in pages),
            },
        )
        return books

    async def read_seeds(self, run: Run, skip: int, count: int) -> list[str]:
        assert run.seed_list_id is not None, "only a profile's browser has none"
        return await self._seed_lists.read(run.org_id, run.seed_list_id, skip, count)

    async def load_some_seeds(self, run: Run) -> None:
        count = min(SEEDS_PER_STEP, run.seed_count - run.seeds_loaded)
        if run.subject_id:
            entries = [
                Original(str(it.id), timestamp17(it.ts)[:14], it.lane, it.status).as_entry(
                    it.url, it.depth
                )
                for it in await self._scores.to_replay(
                    run.org_id, run.subject_id, run.seeds_loaded, count
                )
            ]
        elif run.kind == "patch":
            entries = await self.failures_to_retry(run, run.seeds_loaded, count)
        else:
            entries = [
                seed_entry(seed, run.config)
                for seed in await self.read_seeds(run, run.seeds_loaded, count)
            ]
        sightings = [Sighting(entry) for entry in entries]

        async def write() -> None:
            if current := await self._runs.advance_seeds(run, count):
                await self.write_ledger(current, sightings=sightings)

        await self._transactions.run(write)

    async def crawl_run(self, org_id: UUID, item_id: str) -> Run:
        run = await self._runs.find(org_id, item_id)
        assert run is not None, "a crawl's run is kept for as long as its item"
        return run

    async def mend_item(self, patch: Run, books: Bookkeeping, size: int) -> None:
        """In the transaction that writes the patch's own ledger. Adds to `books.dropped_pages`."""
        org_id, item_id = patch.org_id, patch.item_id
        crawl = await self.crawl_run(org_id, item_id)
        rows = books.new | books.changed
        fresh = {result.page.id: result for result in books.pages if result.page}
        mending = Mending(await self._ledger.find(crawl, rows), crawl.counts.rows)
        for row in rows.values():
            if (
                row.page_id is None or row.page_id in fresh
            ):  # Otherwise an earlier commit brought it.
                mending.take(row)
        await self._ledger.write(crawl, mending.new, mending.changed)
        await self._runs.count(crawl, {"rows": len(mending.new), **mending.counts})
        books.dropped_pages += fresh.keys() - mending.pages.keys()

        commit = {"run_id": patch.id, "sequence": patch.sequence}
        pages = [
            {**page_fields(fresh[captured]), **commit, "_id": UUID(kept)}
            for captured, kept in mending.pages.items()
        ]
        gone = [UUID(it) for it in mending.gone_pages]
        before = await self._captures.supersede(org_id, item_id, pages, gone)
        counts = Counter({"stats.found": mending.counts["found"], "stats.size": size})
        for sign, some in ((1, pages), (-1, before)):
            for page in some:
                counts["page_count"] += sign
                counts["error_page_count"] += sign * page["is_error"]
                counts["file_page_count"] += sign * page["is_file"]
        added = counts["stats.done"] = counts["page_count"]
        await self._items.count(org_id, item_id, dict(counts))
        if added and crawl.state in SUCCESSFUL:
            await self._orgs.count(org_id, {"successful_pages": added})

    async def failures_to_retry(self, patch: Run, after: int, count: int) -> list[Entry]:
        """A resource is fetched with the page that loads it, because a player gives a page the
        resources of its own time, and would go on showing the old capture its old errors."""
        crawl = await self.crawl_run(patch.org_id, patch.item_id)
        failed = [row.entry for row in await self._ledger.failures(crawl, after, after + count)]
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
