"""The one way in which a run's state changes, together with everything that follows from it."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.webhooks import Webhooks
from crawlyard.clock import now
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.quotas import month_of
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.workflow import LastCrawl
from crawlyard.protocol.states import FINAL, PAUSED, SUCCESSFUL, State


@dataclass
class RunStates:
    _transactions: Transactions
    _items: ItemStore
    _orgs: OrgStore
    _runs: RunStore
    _tasks: TaskStore
    _workflows: WorkflowStore
    _collection_membership: CollectionMembership
    _webhooks: Webhooks

    async def change_state(self, run: Run, to: State, reason: str | None = None) -> Run | None:
        """None if the run has changed since it was read."""

        async def write() -> Run | None:
            moved = await self._runs.transition(run, to)
            if moved is None:
                return None
            if run.kind == "browser":
                if to in FINAL:
                    await self._tasks.add(run.org_id, "purge_item", item_id=run.item_id)
                return moved
            if run.kind == "patch":
                await self._follow_patch(moved, reason)
                return moved
            item = await self._items.update(
                run.org_id,
                run.item_id,
                state=to,
                state_reason=reason,
                finished=now() if to in FINAL else None,
                paused_at=now() if to in PAUSED else None,
                should_pause=moved.active
                and moved.ending is not None
                and moved.ending.state in PAUSED,
            )
            assert item is not None, "an item is deleted only after its runs have ended"
            began = moved.has_run and not run.has_run
            await (self._follow_qa if item.type == "qa" else self._follow_crawl)(item, began)
            if item.finished and to in SUCCESSFUL:
                seconds = max(1, int((item.finished - item.started).total_seconds()))
                account = "qa_usage" if item.type == "qa" else "usage"
                await self._orgs.count(run.org_id, {f"time.{account}.{month_of(now())}": seconds})
            return moved

        return await self._transactions.run(write)

    async def mirror_qa(self, org_id: UUID, crawl_id: str) -> None:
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

    async def count_finished(self, item: Item, sign: int) -> None:
        """Adds a finished item to the totals, or with -1 takes it out again."""
        successful = sign * (item.state in SUCCESSFUL)
        if successful:
            totals = {f"successful_{item.type}s": sign, "successful_pages": sign * item.stats.done}
            await self._orgs.count(item.org_id, totals)
        if item.workflow_id:
            await self._workflows.count(
                item.org_id, item.workflow_id, crawl_count=sign, crawl_successful_count=successful
            )

    async def _follow_patch(self, run: Run, reason: str | None) -> None:
        """The item keeps its own final state, and no webhook says that it finished again."""
        item = await self._items.update(
            run.org_id,
            run.item_id,
            active_patch_id=run.id if run.active else None,
            last_patch_state=run.state,
            last_patch_reason=reason,
        )
        assert item is not None, "an item is deleted only after its runs have ended"
        if not run.active:
            await self._collection_membership.refresh_collections_of(item)
        if run.state in SUCCESSFUL:
            seconds = max(1, int((now() - run.created).total_seconds()))
            await self._orgs.count(run.org_id, {f"time.usage.{month_of(now())}": seconds})

    async def _follow_crawl(self, item: Item, began: bool) -> None:
        org_id = item.org_id
        if item.workflow_id:
            await self._workflows.set_last_crawl(org_id, item.workflow_id, last_crawl_of(item))
        if began:
            await self._webhooks.notify(
                org_id, "crawlStarted", itemId=item.id, scheduled=not item.manual
            )
        if item.finished:
            await self.count_finished(item, 1)
            await self._webhooks.notify(
                org_id, "crawlFinished", itemId=item.id, state=item.state.value
            )
        if item.state in SUCCESSFUL:
            workflow = item.workflow_id and await self._workflows.get(org_id, item.workflow_id)
            await self._collection_membership.collect_finished(
                item, workflow.auto_add_collections if workflow else ()
            )

    async def _follow_qa(self, item: Item, began: bool) -> None:
        assert item.subject_id is not None
        ids = {"itemId": item.subject_id, "qaRunId": item.id}
        await self.mirror_qa(item.org_id, item.subject_id)
        if began:
            await self._webhooks.notify(item.org_id, "qaAnalysisStarted", **ids)
        if item.finished:
            await self._webhooks.notify(
                item.org_id, "qaAnalysisFinished", **ids, state=item.state.value
            )


def last_crawl_of(item: Item) -> LastCrawl:
    return LastCrawl(
        id=item.id,
        state=item.state,
        started=item.started,
        finished=item.finished,
        run=item.finished or item.started,
    )
