"""A QA run replays a finished crawl's pages, and scores each against its capture.

It fills an item of its own, so it is queued, committed and sealed as a crawl is. Its scores go into
the rows of the crawl's pages.
"""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from crawlyard.actions.items.progress import ItemProgress
from crawlyard.actions.runs.kind import Exclusivity, RunKind, StateChange
from crawlyard.actions.webhooks import Webhooks
from crawlyard.archive.cdxj import timestamp17
from crawlyard.capture.browser.page_records import record_name
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.page import page_fields
from crawlyard.domain.pages.scores import ScoreStore
from crawlyard.domain.runs.ledger_update import LedgerRow, LedgerUpdate
from crawlyard.domain.runs.run import Run, RunDetails
from crawlyard.errors import Invalid
from crawlyard.protocol.entries import Entry
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.replay import Original
from crawlyard.protocol.states import SUCCESSFUL, State


class QaDetails(RunDetails):
    kind: Literal["qa"] = "qa"
    crawl_id: str


@dataclass
class QaRuns(RunKind):
    _files: FileStore
    _items: ItemStore
    _log: LogStore
    _orgs: OrgStore
    _scores: ScoreStore
    _item_progress: ItemProgress
    _webhooks: Webhooks

    details_model = QaDetails
    charges_storage = False
    uses_minutes = False

    def exclusivity(self, run: Run) -> Exclusivity:
        return Exclusivity(f"qa/{_crawl_id(run)}", qa_already_running())

    async def load_seeds(self, run: Run, skip: int, count: int) -> list[Entry]:
        entries = []
        for page in await self._scores.to_replay(run.org_id, _crawl_id(run), skip, count):
            original = Original(str(page.id), timestamp17(page.ts)[:14], page.lane, page.status)
            entries.append(original.as_entry(page.url, page.depth))
        return entries

    async def instruct_worker(self, run: Run, spec: RunSpec) -> None:
        files = await self._files.of_item(run.org_id, _crawl_id(run))
        spec.activity = "replay"
        spec.archives = {str(file.id): file.sha256 for file in files}
        spec.archive_labels = {str(file.id): file.player_label for file in files}

    def readable_item_id(self, run: Run) -> str:
        return _crawl_id(run)

    async def first_failure(self, run: Run) -> str | None:
        error = await self._log.first_error(run.org_id, run.item_id)
        return error.message if error else None

    def record_name(self, row: LedgerRow) -> str:
        return record_name("pageinfo", row.entry.url)

    async def on_commit(self, run: Run, ledger_update: LedgerUpdate, size: int) -> None:
        replayed = [result.page for result in ledger_update.pages if result.page]
        await self._scores.add(run.org_id, _crawl_id(run), run.id, run.sequence, replayed)
        pages = [page_fields(result) for result in ledger_update.pages]
        await self._item_progress.count_pages(run, pages, ledger_update.counts["found"], size)

    async def on_state(self, change: StateChange) -> None:
        item, crawl_id = await self._item_progress.mirror_state(change), _crawl_id(change.run)
        org_id, ids = item.org_id, {"itemId": crawl_id, "qaRunId": item.id}
        await self.summarise_on_crawl(org_id, crawl_id)
        if change.has_begun:
            await self._webhooks.notify(org_id, "qaAnalysisStarted", **ids)
        if item.finished:
            await self._webhooks.notify(org_id, "qaAnalysisFinished", **ids, state=item.state.value)
        if item.state in SUCCESSFUL:
            await self._item_progress.count_duration(org_id, "qa_usage", item.started)

    async def on_metered(self, run: Run, seconds: int) -> None:
        await self._orgs.charge_exec_seconds(run.org_id, seconds, for_qa=True)
        await self._items.count(run.org_id, _crawl_id(run), {"qa_crawl_exec_seconds": seconds})

    async def on_captures_lost(self, run: Run, rows: list[LedgerRow]) -> None:
        ids = [UUID(row.page_id) for row in rows if row.page_id]
        await self._scores.drop_of_pages(run.org_id, _crawl_id(run), run.id, ids)
        scored = sum(row.outcome == "captured" for row in rows if row.page_id)
        counts = {"stats.failed": scored, "stats.done": -scored, "page_count": -scored}
        await self._items.count(run.org_id, run.item_id, counts)

    async def on_cleaned_up(self, run: Run) -> None:
        if run.state is State.CANCELED:
            await self.on_deleted(run)

    async def on_deleted(self, run: Run) -> None:
        await self._scores.drop(run.org_id, _crawl_id(run), run.id)

    async def summarise_on_crawl(self, org_id: UUID, crawl_id: str) -> None:
        """Stores on a crawl what lists show of its QA runs, and sort by."""
        runs = await self._items.qa_runs(org_id, crawl_id)
        await self._items.update(
            org_id,
            crawl_id,
            qa_run_count=len(runs),
            active_qa_id=next((it.id for it in runs if it.finished is None), None),
            last_qa_state=runs[0].state if runs else None,
            last_qa_started=runs[0].started if runs else None,
        )


def qa_already_running() -> Invalid:
    return Invalid("qa_already_running", "This crawl has a QA run that is active.")


def _crawl_id(run: Run) -> str:
    return QaDetails.of(run).crawl_id
