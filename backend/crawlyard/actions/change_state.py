"""The one way in which a run's state changes, together with everything that follows from it."""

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
        if item.workflow_id:
            await platform.workflows.set_last_crawl(
                run.org_id, item.workflow_id, last_crawl_of(item)
            )
        if moved.has_run and not run.has_run:
            await notify(
                platform, run.org_id, "crawlStarted", itemId=item.id, scheduled=not item.manual
            )
        if item.finished:
            await count_finished(platform, item, 1)
            if to in SUCCESSFUL:
                seconds = max(1, int((item.finished - item.started).total_seconds()))
                await platform.orgs.count(run.org_id, {f"time.usage.{month_of(now())}": seconds})
            await notify(platform, run.org_id, "crawlFinished", itemId=item.id, state=to.value)
        return moved

    return await platform.transaction(write)


async def count_finished(platform: Platform, item: Item, sign: int) -> None:
    """Adds a finished item to the totals, or with -1 takes it out again."""
    successful = sign * (item.state in SUCCESSFUL)
    if successful:
        totals = {"successful_crawls": sign, "successful_pages": sign * item.stats.done}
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
