"""Holds the steps that crawls, jobs and patches share, since all three capture live sites."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.items.concerns import CrawlConcerns
from crawlyard.actions.items.progress import ItemProgress
from crawlyard.actions.pages.document_reading import DocumentReading
from crawlyard.actions.runs.kind import RunKind, StateChange
from crawlyard.actions.webhooks import Webhooks
from crawlyard.capture.browser.ads import read_ad_hosts
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.page import page_fields
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.runs.ledger_update import LOST, LedgerRow, LedgerUpdate
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import SegmentStore
from crawlyard.domain.runs.sessions import SessionStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.protocol.entries import Entry
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.seeds import seed_entry
from crawlyard.protocol.states import SUCCESSFUL
from crawlyard.settings import Settings

SEEDS_TOLD = 500
PAGES_TOLD = 100


@dataclass
class CapturingKind(RunKind):
    """Starts from a seed list, and fills a crawl item with the pages that it captures."""

    _settings: Settings
    _captures: CaptureStore
    _items: ItemStore
    _log: LogStore
    _pages: PageStore
    _seed_lists: SeedListStore
    _segments: SegmentStore
    _sessions: SessionStore
    _collection_membership: CollectionMembership
    _concerns: CrawlConcerns
    _document_reading: DocumentReading
    _item_progress: ItemProgress
    _webhooks: Webhooks

    reports_urls = True

    async def load_seeds(self, run: Run, skip: int, count: int) -> list[Entry]:
        return [seed_entry(it, run.config) for it in await self._read_seeds(run, skip, count)]

    async def instruct_worker(self, run: Run, spec: RunSpec) -> None:
        assert run.seed_list_id is not None
        config, seed_list = run.config, await self._seed_lists.get(run.org_id, run.seed_list_id)
        spec.level_by_level = (
            seed_list.limits_depth or bool(config.extra_hops) or (config.depth or 0) > 0
        )
        spec.logins = self._seed_lists.logins(seed_list)
        spec.first_seeds = await self._read_seeds(run, 0, SEEDS_TOLD)
        if config.block_ads:
            spec.ad_hosts = await asyncio.to_thread(read_ad_hosts, self._settings.ad_hosts)
        spec.sessions = await self._sessions.read(run)
        spec.good_pages = await self._pages.lately_loaded(run.org_id, run.item_id, PAGES_TOLD)
        # A new login is as unproven as the first one was.
        is_renewed = spec.login is not None and spec.login.version != run.halted_with_login
        spec.has_halted = run.has_halted and not is_renewed

    def has_result(self, run: Run) -> bool:
        return run.counts.done > run.counts.failed

    async def first_failure(self, run: Run) -> str | None:
        error = await self._log.first_error(run.org_id, run.item_id)
        return error.message if error else None

    async def on_commit(self, run: Run, ledger_update: LedgerUpdate, size: int) -> None:
        pages = [page_fields(result) for result in ledger_update.pages]
        await self._pages.add(run.org_id, run.item_id, run.sequence, run.counts.done, pages)
        replaced = []
        if again := ledger_update.recaptured:
            commit = {"sequence": run.sequence}
            rows = [page_fields(again[it]) | commit | {"_id": UUID(it)} for it in again]
            replaced = await self._captures.supersede(run.org_id, run.item_id, rows, [])
            pages += rows
        for failure in replaced:
            await self._segments.drop_pages(run, failure["sequence"], [str(failure["_id"])])
        found = ledger_update.counts["found"]
        await self._item_progress.count_pages(run, pages, found, size, replaced)

    async def review(self, run: Run) -> None:
        await self._concerns.review(run.org_id, run.item_id)

    async def on_state(self, change: StateChange) -> None:
        item, notify = await self._item_progress.mirror_state(change), self._webhooks.notify
        if change.has_begun:
            await notify(item.org_id, "crawlStarted", itemId=item.id, scheduled=not item.manual)
        if item.finished:
            await self._item_progress.count_finished(item, 1)
            concerns = [it.as_concern().model_dump() for it in item.concerns]
            ended = {"state": item.state.value, "concerns": concerns}
            await notify(item.org_id, "crawlFinished", itemId=item.id, **ended)
        await self._follow_item(item)
        if item.state in SUCCESSFUL:
            await self._item_progress.count_duration(item.org_id, "usage", item.started)

    async def on_sealed(self, run: Run, item: Item, file: WaczFile) -> WaczFile:
        return await self._document_reading.with_reading_queued(item, file)

    async def on_captures_lost(self, run: Run, rows: list[LedgerRow]) -> None:
        await self._fail_pages(run, rows)

    async def _follow_item(self, item: Item) -> None:
        """Tells what else lists the item of its new state."""
        if item.state in SUCCESSFUL:
            await self._collection_membership.collect_finished(item, ())

    async def _read_seeds(self, run: Run, skip: int, count: int) -> list[str]:
        assert run.seed_list_id is not None
        return await self._seed_lists.read(run.org_id, run.seed_list_id, skip, count)

    async def _fail_pages(self, run: Run, rows: list[LedgerRow]) -> tuple[list[str], int]:
        """Fails the item's pages whose capture is this run's and is lost.

        Returns their URLs, and how many of them had counted as captured.
        """
        page_ids = {row.entry.url: row.page_id for row in rows if row.page_id}
        lost = await self._captures.lose(
            run.org_id, run.item_id, list(page_ids), run.first_sequence, LOST
        )
        by_commit = defaultdict(list)
        for page in lost:
            by_commit[page["sequence"]].append(page_ids[page["url"]])
        for sequence, ids in by_commit.items():
            await self._segments.drop_pages(run, sequence, ids)
        files = sum(it["is_file"] for it in lost)
        counted = sum(not it.get("is_failed") for it in lost)
        counts = {"error_page_count": len(lost), "file_page_count": -files, "stats.failed": counted}
        counts |= dict.fromkeys(("stats.done", "page_count"), -counted)
        await self._items.count(run.org_id, run.item_id, counts)
        return [page["url"] for page in lost], counted
