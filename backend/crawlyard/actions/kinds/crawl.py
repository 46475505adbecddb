"""A crawl captures a workflow's seeds and what they link to, into an item of its own."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from crawlyard.actions.items.progress import last_crawl_of
from crawlyard.actions.kinds.capturing import CapturingKind
from crawlyard.actions.pages.changes import CrawlComparisons
from crawlyard.actions.runs.kind import Exclusivity
from crawlyard.domain.items.item import Item
from crawlyard.domain.runs.run import Run, RunDetails
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid
from crawlyard.protocol.states import SUCCESSFUL


class CrawlDetails(RunDetails):
    kind: Literal["crawl"] = "crawl"
    workflow_id: UUID


@dataclass
class CrawlRuns(CapturingKind):
    _workflows: WorkflowStore
    _comparisons: CrawlComparisons

    details_model = CrawlDetails
    can_pause = True
    pauses_when_shut_out = True

    def exclusivity(self, run: Run) -> Exclusivity:
        refusal = Invalid("crawl_already_running", "This workflow is already running.")
        return Exclusivity(f"workflow/{CrawlDetails.of(run).workflow_id}", refusal)

    async def _follow_item(self, item: Item) -> None:
        assert item.workflow_id is not None
        await self._workflows.set_last_crawl(item.org_id, item.workflow_id, last_crawl_of(item))
        if item.state in SUCCESSFUL:
            workflow = await self._workflows.get(item.org_id, item.workflow_id)
            await self._collection_membership.collect_finished(item, workflow.auto_add_collections)
            await self._comparisons.queue_hashing(item)
