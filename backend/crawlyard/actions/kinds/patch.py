"""A patch adds pages to a finished crawl's item, and fetches the crawl's failures again."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal
from uuid import UUID

from crawlyard.actions.kinds.capturing import CapturingKind
from crawlyard.actions.runs.kind import RunKinds, StateChange
from crawlyard.capture.resources import MAX_NESTING
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.page import page_fields
from crawlyard.domain.runs.ledger import NOT_FOLLOWED, Ledger
from crawlyard.domain.runs.ledger_merge import LedgerMerge, supersedes
from crawlyard.domain.runs.ledger_update import LedgerRow, LedgerUpdate
from crawlyard.domain.runs.run import Run, RunDetails
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.entries import Entry
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.states import SUCCESSFUL
from crawlyard.urls.scope import Skip


class PatchDetails(RunDetails):
    kind: Literal["patch"] = "patch"
    retries_failed: bool = True
    retries_incomplete: bool = False
    missed_up_to: int = 0
    """The place in the crawl's ledger up to which it adds the pages that were missed."""

    @property
    def reads_ledger(self) -> bool:
        return self.retries_failed or self.retries_incomplete or self.missed_up_to > 0


@dataclass
class PatchRuns(CapturingKind):
    _ledger: Ledger
    _orgs: OrgStore
    _runs: RunStore
    _run_kinds: RunKinds

    details_model = PatchDetails
    label = "Patch"

    async def load_seeds(self, run: Run, skip: int, count: int) -> list[Entry]:
        """Finds the pages to fetch, in one stretch of the crawl's ledger."""
        details, end = PatchDetails.of(run), skip + count
        crawl = await self._runs.first_of_item(run.org_id, run.item_id)
        find = partial(self._ledger.shortfalls_between, crawl)
        rows = await find("missed", skip, min(end, details.missed_up_to))
        if details.retries_failed:
            rows += await find("failed", skip, end)
        if details.retries_incomplete:
            rows += await self._behind_walls(crawl, await find("incomplete", skip, end))
        pages = {row.entry.url: row.entry for row in rows if row.entry.kind == "page"}
        resources = [row.entry for row in rows if row.entry.kind == "resource"]
        return list((pages | await self._pages_loading(crawl, resources)).values())

    async def withheld_urls(self, run: Run) -> set[str]:
        """Lists the URLs that fared worse in the patch, so that no player shows those responses."""
        crawl, urls = await self._runs.first_of_item(run.org_id, run.item_id), set[str]()
        async for rows in self._ledger.read(run, ["captured", "failed"]):
            imperfect = [row for row in rows if not row.is_whole_capture]
            known = await self._ledger.find(crawl, (row.entry.key for row in imperfect))
            pages = await self._ledger.find(run, (row.entry.url for row in imperfect))
            for row in imperfect:
                old, page = known.get(row.entry.key), pages.get(row.entry.url)
                # A URL that is a page as well as a resource goes by the page, which may be listed.
                if page and page.page_id and row.entry.kind != "page":
                    continue
                if old and old.outcome == "captured" and old.served and not supersedes(row, old):
                    urls.add(row.entry.url)
        return urls

    async def instruct_worker(self, run: Run, spec: RunSpec) -> None:
        # It fetches as the run that it patches did: with a job's headers, for example.
        crawl = await self._runs.first_of_item(run.org_id, run.item_id)
        await self._run_kinds.of(crawl).instruct_worker(run, spec)
        spec.follows_links, spec.why_not_followed = False, NOT_FOLLOWED
        spec.excludes_queued_urls = False
        spec.expects_refusals = True  # It tries a crawl's scattered refusals in a row.

    async def first_failure(self, run: Run) -> str | None:
        """Reads the patch's own ledger, since the log's first error would be its crawl's."""
        failures = await self._ledger.shortfalls_between(run, "failed", 0, run.counts.rows, most=1)
        return failures[0].shown_reason if failures else None

    async def on_commit(self, run: Run, ledger_update: LedgerUpdate, size: int) -> None:
        """Merges the results into the crawl's ledger and pages, and drops those that are worse."""
        org_id, item_id = run.org_id, run.item_id
        crawl = await self._runs.first_of_item(org_id, item_id)
        rows = ledger_update.new | ledger_update.changed
        fresh = {result.page.id: result for result in ledger_update.pages if result.page}
        fresh |= ledger_update.recaptured
        merge = LedgerMerge(await self._ledger.find(crawl, rows), crawl.counts.rows)
        landings = await self._ledger.find(
            run, filter(None, (it.redirects_to for it in rows.values()))
        )
        adds_missed = PatchDetails.of(run).missed_up_to > 0
        for row in rows.values():
            if adds_missed and row.detail == NOT_FOLLOWED:
                # What left out the page has left out its links, so the crawl is still cut short.
                merge.take(replace(row, reason=Skip.LIMIT))
            # Any other page came with an earlier commit.
            elif row.page_id is None or row.page_id in fresh:
                merge.take(row, landings.get(row.redirects_to or ""))
        await self._drop_walls(crawl, merge)
        await self._ledger.write(crawl, merge.new, merge.changed)
        await self._runs.count(crawl, {"rows": len(merge.new), **merge.counts})
        worse = (fresh[it].page for it in fresh.keys() - merge.pages.keys())
        ledger_update.dropped_pages += (page.id for page in worse if page)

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

    async def _pages_loading(self, crawl: Run, resources: list[Entry]) -> dict[str, Entry]:
        """Finds the page of each resource, with which it is fetched as it was the first time."""
        pages: dict[str, Entry] = {}
        loaders = {entry.via for entry in resources if entry.via}
        for _ in range(MAX_NESTING + 1):  # A font's is a stylesheet, whose own is the page.
            keys = [Entry(url, kind).key for url in loaders for kind in ("page", "resource")]
            rows = (await self._ledger.find(crawl, keys)).values()
            pages |= {row.entry.url: row.entry for row in rows if row.page_id}
            loaders = {
                row.entry.via
                for row in rows
                if row.entry.kind == "resource" and row.entry.via and row.entry.url not in pages
            }
        return pages

    async def _behind_walls(self, crawl: Run, rows: list[LedgerRow]) -> list[LedgerRow]:
        """Puts in place of each consent or block page the pages that redirected to it."""
        walls = [row.entry.url for row in rows if row.flaw == "wall"]
        wanted = await self._ledger.redirects_to(crawl, walls)
        landings = {row.redirects_to for row in wanted}
        return [row for row in rows if row.entry.url not in landings] + wanted

    async def _drop_walls(self, crawl: Run, merge: LedgerMerge) -> None:
        """Drops the consent and block pages to which nothing redirects any more."""
        landings = await self._ledger.find(crawl, merge.left_landings)
        walls = {url: row for url, row in landings.items() if row.flaw == "wall"}
        rows = {row.entry.key: row for row in await self._ledger.redirects_to(crawl, list(walls))}
        in_use = {row.redirects_to for row in (rows | merge.new | merge.changed).values()}
        for url in walls.keys() - in_use:
            merge.drop_wall(walls[url])
