"""Lists a scheduled run that could not start among its workflow's crawls, with the reason."""

from dataclasses import dataclass

from crawlyard.actions.items.progress import ItemProgress, last_crawl_of
from crawlyard.actions.webhooks import Webhooks
from crawlyard.clock import now
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.workflow import Workflow
from crawlyard.protocol.states import OVERLAPPED, PAUSED, State

_CAUSES = {
    State.SKIPPED_LAST_PAUSED: "the workflow's last crawl was paused",
    State.SKIPPED_LAST_RUNNING: "the workflow's last crawl was still running",
    State.SKIPPED_READ_ONLY: "the organisation was read-only",
    State.SKIPPED_STORAGE_QUOTA: "the organisation's storage quota was used up",
    State.SKIPPED_TIME_QUOTA: "the organisation's quota of crawl minutes was used up",
}


def skipped_state(org: Org, workflow: Workflow) -> State | None:
    """The state that says why the workflow cannot start now, or None if it can."""
    if workflow.last_crawl and workflow.is_running:
        is_paused = workflow.last_crawl.state in PAUSED
        return State.SKIPPED_LAST_PAUSED if is_paused else State.SKIPPED_LAST_RUNNING
    if org.read_only:
        return State.SKIPPED_READ_ONLY
    if org.storage_quota_reached:
        return State.SKIPPED_STORAGE_QUOTA
    return State.SKIPPED_TIME_QUOTA if org.exec_minutes_quota_reached else None


@dataclass
class SkippedRuns:
    _items: ItemStore
    _orgs: OrgStore
    _runs: RunStore
    _workflows: WorkflowStore
    _item_progress: ItemProgress
    _webhooks: Webhooks

    async def record(self, item: Item, run: Run, state: State) -> None:
        """Stores a crawl that ends before it begins, in the transaction of the schedule's tick.

        Runs that are skipped in a row for one reason share an item, or a schedule that ticks
        each minute would bury the real crawls.
        """
        assert item.workflow_id is not None
        org_id, workflow_id = item.org_id, item.workflow_id
        latest = await self._items.latest_of_workflow(org_id, workflow_id)
        if latest and latest.state == state:
            item = latest.model_copy(update=_skipped(state, max(latest.skipped_runs, 1) + 1))
            await self._items.update(org_id, item.id, **_skipped(state, item.skipped_runs))
        else:
            item = item.model_copy(update=_skipped(state, 1))
            ended = {"state": state, "active": False, "closed": True, "needs_controller": False}
            await self._runs.add(run.model_copy(update=ended))
            await self._items.add(item)
            await self._orgs.count_crawls(org_id, 1)
            await self._workflows.count(org_id, workflow_id, crawl_attempt_count=1)
            await self._item_progress.count_finished(item, 1)
            # A receiver would take this for the end of the crawl that is still under way.
            if state not in OVERLAPPED:
                await self._webhooks.notify(
                    org_id, "crawlFinished", itemId=item.id, state=state.value
                )
        if state not in OVERLAPPED:
            await self._workflows.set_last_crawl(org_id, workflow_id, last_crawl_of(item))


def _skipped(state: State, runs: int) -> dict[str, object]:
    """The fields of an item that stands for so many skipped runs, the last of them just now."""
    what = "This scheduled run was" if runs == 1 else f"{runs:,} scheduled runs in a row were"
    reason = f"{what} skipped, because {_CAUSES[state]}."
    return {"state": state, "state_reason": reason, "skipped_runs": runs, "finished": now()}
