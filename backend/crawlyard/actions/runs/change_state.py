"""The one way in which a run's state changes, together with everything that follows from it."""

from uuid import UUID

from crawlyard.actions.collections.membership import collect_finished, refresh_collections_of
from crawlyard.actions.platform import Platform
from crawlyard.actions.webhooks import notify
from crawlyard.clock import now
from crawlyard.domain.items.item import Item
from crawlyard.domain.orgs.quotas import month_of
from crawlyard.domain.runs.run import Run
from crawlyard.domain.workflows.workflow import LastCrawl
from crawlyard.protocol.states import FINAL, PAUSED, SUCCESSFUL, State


async def change_state(
    platform: Platform, run: Run, to: State, reason: str | None = None
) -> Run | None:
    """None if the run has changed since it was read."""

    async def write() -> Run | None:
        moved = await platform.runs.transition(run, to)
        if moved is None:
            return None
        if run.kind == "browser":
            if to in FINAL:
                await platform.tasks.add(run.org_id, "purge_item", item_id=run.item_id)
            return moved
        if run.kind == "patch":
            await _follow_patch(platform, moved, reason)
            return moved
        item = await platform.items.update(
            run.org_id,
            run.item_id,
            state=to,
            state_reason=reason,
            finished=now() if to in FINAL else None,
            paused_at=now() if to in PAUSED else None,
            should_pause=moved.active and moved.ending is not None and moved.ending.state in PAUSED,
        )
        assert item is not None, "an item is deleted only after its runs have ended"
        began = moved.has_run and not run.has_run
        await (_follow_qa if item.type == "qa" else _follow_crawl)(platform, item, began)
        if item.finished and to in SUCCESSFUL:
            seconds = max(1, int((item.finished - item.started).total_seconds()))
            account = "qa_usage" if item.type == "qa" else "usage"
            await platform.orgs.count(run.org_id, {f"time.{account}.{month_of(now())}": seconds})
        return moved

    return await platform.transaction(write)


async def _follow_patch(platform: Platform, run: Run, reason: str | None) -> None:
    """The item keeps its own final state, and no webhook says that it finished again."""
    item = await platform.items.update(
        run.org_id,
        run.item_id,
        active_patch_id=run.id if run.active else None,
        last_patch_state=run.state,
        last_patch_reason=reason,
    )
    assert item is not None, "an item is deleted only after its runs have ended"
    if not run.active:
        await refresh_collections_of(platform, item)
    if run.state in SUCCESSFUL:
        seconds = max(1, int((now() - run.created).total_seconds()))
        await platform.orgs.count(run.org_id, {f"time.usage.{month_of(now())}": seconds})


async def _follow_crawl(platform: Platform, item: Item, began: bool) -> None:
    org_id = item.org_id
    if item.workflow_id:
        await platform.workflows.set_last_crawl(org_id, item.workflow_id, last_crawl_of(item))
    if began:
        await notify(platform, org_id, "crawlStarted", itemId=item.id, scheduled=not item.manual)
    if item.finished:
        await count_finished(platform, item, 1)
        await notify(platform, org_id, "crawlFinished", itemId=item.id, state=item.state.value)
    if item.state in SUCCESSFUL:
        workflow = item.workflow_id and await platform.workflows.get(org_id, item.workflow_id)
        await collect_finished(platform, item, workflow.auto_add_collections if workflow else ())


async def _follow_qa(platform: Platform, item: Item, began: bool) -> None:
    assert item.subject_id is not None
    ids = {"itemId": item.subject_id, "qaRunId": item.id}
    await mirror_qa(platform, item.org_id, item.subject_id)
    if began:
        await notify(platform, item.org_id, "qaAnalysisStarted", **ids)
    if item.finished:
        await notify(platform, item.org_id, "qaAnalysisFinished", **ids, state=item.state.value)


async def mirror_qa(platform: Platform, org_id: UUID, crawl_id: str) -> None:
    """Stores on a crawl what lists show of its QA runs, and sort by."""
    runs = await platform.items.qa_runs(org_id, crawl_id)
    await platform.items.update(
        org_id,
        crawl_id,
        qa_run_count=len(runs),
        active_qa_id=next((it.id for it in runs if it.finished is None), None),
        last_qa_state=runs[0].state if runs else None,
        last_qa_started=runs[0].started if runs else None,
    )


async def count_finished(platform: Platform, item: Item, sign: int) -> None:
    """Adds a finished item to the totals, or with -1 takes it out again."""
    successful = sign * (item.state in SUCCESSFUL)
    if successful:
        totals = {f"successful_{item.type}s": sign, "successful_pages": sign * item.stats.done}
        await platform.orgs.count(item.org_id, totals)
    if item.workflow_id:
        await platform.workflows.count(
            item.org_id, item.workflow_id, crawl_count=sign, crawl_successful_count=successful
        )


def last_crawl_of(item: Item) -> LastCrawl:
    return LastCrawl(
        id=item.id,
        state=item.state,
        started=item.started,
        finished=item.finished,
        run=item.finished or item.started,
    )
