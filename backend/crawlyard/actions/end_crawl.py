"""Asks a crawl to end. Asking again, or too late, changes nothing."""

from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.domain.runs.run import Ending
from crawlyard.protocol.states import State


async def end_crawl(platform: Platform, org_id: UUID, crawl_id: str, ending: Ending) -> None:
    async def write() -> None:
        await platform.items.get(org_id, crawl_id)
        run = await platform.runs.find(org_id, crawl_id)
        accepted = run and await platform.runs.request_ending(run, ending)
        if accepted and ending.state is State.STOPPED_BY_USER:
            await platform.items.update(org_id, crawl_id, stopping=True)

    await platform.transaction(write)
