"""Starts a workflow's crawl. This only records the intent; a controller takes it from there."""

import secrets
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.collections.index_status import IndexStatuses
from crawlyard.actions.crawls.skips import SkippedRuns, skipped_state
from crawlyard.actions.items.progress import last_crawl_of
from crawlyard.actions.kinds.crawl import CrawlDetails
from crawlyard.actions.runs.start import RunStarts
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import now
from crawlyard.domain.items import dedupe_scopes
from crawlyard.domain.items.item import DedupeStats, Item
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.workflow import Workflow


@dataclass
class CrawlStarts:
    _transactions: Transactions
    _orgs: OrgStore
    _workflows: WorkflowStore
    _capabilities: Capabilities
    _index_statuses: IndexStatuses
    _run_starts: RunStarts
    _skipped_runs: SkippedRuns

    async def start_crawl(self, org_id: UUID, workflow_id: UUID, user_id: UUID) -> str:
        """Starts a crawl and returns its id, for a use case that has checked its actor."""

        async def write() -> str:
            org = await self._orgs.lock(org_id)
            workflow = await self._workflows.get(org_id, workflow_id, active=True)
            if refusal := org.refusal_to_write():
                raise refusal
            self._capabilities.require(
                workflow.config.renderer, workflow.crawler_channel, workflow.proxy_id
            )
            crawl_id = f"manual-{now():%Y%m%d%H%M%S}-{str(workflow.id)[:8]}-{secrets.token_hex(3)}"
            await self._record(org, workflow, _item(crawl_id, workflow, user_id, manual=True))
            return crawl_id

        return await self._transactions.run(write)

    async def fire_schedule(self, due: Workflow) -> None:
        """Starts a due workflow's crawl, once however many ticks were missed.

        One that cannot start is listed as skipped.
        """

        async def write() -> None:
            org = await self._orgs.find(due.org_id)
            following = next_tick(due.schedule, due.schedule_timezone, now()) if org else None
            if not await self._workflows.advance_schedule(due, following) or not org:
                return
            workflow = await self._workflows.get(org.id, due.id)
            crawl_id = f"sched-{due.next_run:%Y%m%d%H%M%S}-{workflow.id.hex[:16]}"
            item = _item(crawl_id, workflow, workflow.modified_by, manual=False)
            if state := skipped_state(org, workflow):
                await self._skipped_runs.record(item, _run(crawl_id, workflow), state)
            else:
                await self._record(org, workflow, item)

        await self._transactions.run(write)

    async def _record(self, org: Org, workflow: Workflow, item: Item) -> None:
        await self._index_statuses.ensure_index(org.id, workflow.dedupe_coll_id)
        run = _run(item.id, workflow)
        run.dedupe_scope = dedupe_scopes.of_crawl(item)
        item.dedupe_stats = DedupeStats() if run.dedupe_scope else None
        await self._run_starts.record_crawl(org, item, run)
        await self._workflows.count(org.id, workflow.id, crawl_attempt_count=1)
        await self._workflows.set_last_crawl(org.id, workflow.id, last_crawl_of(item))


def _run(crawl_id: str, workflow: Workflow) -> Run:
    return Run(
        id=crawl_id,
        org_id=workflow.org_id,
        item_id=crawl_id,
        details=CrawlDetails(workflow_id=workflow.id),
        config=workflow.config,
        seed_list_id=workflow.seed_list_id,
        seed_count=workflow.seed_count,
        time_limit=workflow.crawl_timeout,
        size_limit=workflow.max_crawl_size,
        scale=workflow.scale,
        crawler_channel=workflow.crawler_channel,
        profile_id=workflow.profile_id,
        proxy_id=workflow.proxy_id,
        filename_template=workflow.crawl_filename_template,
    )


def _item(crawl_id: str, workflow: Workflow, user_id: UUID, manual: bool) -> Item:
    return Item(
        id=crawl_id,
        org_id=workflow.org_id,
        workflow_id=workflow.id,
        workflow_rev=workflow.rev,
        user_id=user_id,
        manual=manual,
        dedupe_coll_id=workflow.dedupe_coll_id,
        profile_id=workflow.profile_id,
        proxy_id=workflow.proxy_id,
        name=workflow.name,
        tags=workflow.tags,
        config=workflow.config,
        seed_list_id=workflow.seed_list_id,
        first_seed=workflow.first_seed,
        seed_count=workflow.seed_count,
        scale=workflow.scale,
        crawler_channel=workflow.crawler_channel,
    )
