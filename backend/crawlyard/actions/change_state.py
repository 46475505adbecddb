"""The one way in which a run's state changes, together with everything that mirrors it."""

from crawlyard.actions.platform import Platform
from crawlyard.clock import now
from crawlyard.domain.items.item import Item
from crawlyard.domain.runs.run import Run
from crawlyard.domain.workflows.workflow import LastCrawl
from crawlyard.protocol.states import FINAL, SUCCESSFUL, State


async def change_state(
    platform: Platform, run: Run, to: State, reason: str | None = None
) -> Run | None:
    """None if the run has changed since it was read."""

    async def write() -> Run | None:
        moved = await platform.runs.transition(run, to)
        if moved is None:
            return None
        finished = now() if to in FINAL else None
        item = await platform.items.update(
            run.org_id, run.item_id, state=to, state_reason=reason, finished=finished
        )
        if item and run.workflow_id:
            await platform.workflows.set_last_crawl(
                run.org_id, run.workflow_id, last_crawl_of(item)
            )
            if finished:
                await platform.workflows.count(
                    run.org_id,
                    run.workflow_id,
                    crawl_count=1,
                    crawl_successful_count=int(to in SUCCESSFUL),
                )
        return moved

    return await platform.transaction(write)


def last_crawl_of(item: Item) -> LastCrawl:
    return LastCrawl(
        id=item.id,
        state=item.state,
        started=item.started,
        finished=item.finished,
        run=item.finished or item.started,
    )
