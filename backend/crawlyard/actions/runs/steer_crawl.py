"""Stop, cancel, pause, resume and scale. Asking again changes nothing."""

from uuid import UUID

from crawlyard.actions.items.delete_items import check_may_delete, release_files
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.change_state import change_state
from crawlyard.actions.workflows.save_workflow import revise
from crawlyard.domain.items.item import Stats
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.errors import Invalid
from crawlyard.protocol.states import FAILED, PAUSED, State


def not_running() -> Invalid:
    return Invalid("crawl_not_running", "This crawl has ended, or is ending.")


async def steerable_run(platform: Platform, org_id: UUID, crawl_id: str) -> Run:
    """In a transaction, it also locks the run."""
    await platform.items.get(org_id, crawl_id)
    return await lock_if_steerable(platform, org_id, crawl_id)


async def lock_if_steerable(platform: Platform, org_id: UUID, run_id: str) -> Run:
    """Also for a patch, whose id names no item."""
    run = await platform.runs.lock(org_id, run_id)
    if run is None or not run.can_be_steered:
        raise not_running()
    return run


async def end_crawl(platform: Platform, org_id: UUID, crawl_id: str, state: State) -> None:
    """Or its patch, if it has one that is active."""

    async def write() -> None:
        item = await platform.items.get(org_id, crawl_id)
        run = await platform.runs.find(org_id, item.active_patch_id or crawl_id)
        accepted = run and await platform.runs.request_ending(run, Ending(state=state))
        if accepted and state is State.STOPPED_BY_USER and not item.active_patch_id:
            await platform.items.update(org_id, crawl_id, stopping=True)

    await platform.transaction(write)


async def cancel_and_discard(
    platform: Platform, org_id: UUID, crawl_id: str, only_those_of: UUID | None
) -> None:
    """A crawl that succeeded, or is about to, keeps its data: only deleting it takes that."""

    async def write() -> None:
        check_may_delete(await platform.items.get(org_id, crawl_id), only_those_of)
        await end_crawl(platform, org_id, crawl_id, State.CANCELED)
        run = await platform.runs.find(org_id, crawl_id)
        if run and run.active and run.ending and run.ending.state is State.CANCELED:
            await change_state(platform, run, State.CANCELED)
        item = await platform.items.get(org_id, crawl_id)
        if item.state in FAILED and not item.discarded:
            if item.active_patch_id and (
                patch := await platform.runs.find(org_id, item.active_patch_id)
            ):
                await change_state(platform, patch, State.CANCELED)
            await release_files(platform, item)
            counts = (
                "page_count",
                "error_page_count",
                "file_page_count",
                "file_size",
                "file_count",
            )
            await platform.items.update(
                org_id, crawl_id, discarded=True, stats=Stats(), **dict.fromkeys(counts, 0)
            )

    await platform.transaction(write)


async def pause_crawl(platform: Platform, org_id: UUID, crawl_id: str) -> None:
    async def write() -> None:
        run = await steerable_run(platform, org_id, crawl_id)
        await platform.runs.request_ending(run, Ending(state=State.PAUSED))
        await platform.items.update(org_id, crawl_id, should_pause=True)

    await platform.transaction(write)


async def resume_crawl(platform: Platform, org_id: UUID, crawl_id: str) -> None:
    async def write() -> None:
        run = await steerable_run(platform, org_id, crawl_id)
        if run.ending is None:
            return
        if refusal := (await platform.orgs.get(org_id)).refusal_to_write():
            raise refusal
        resumed = await platform.runs.withdraw_pause(run)
        await platform.items.update(org_id, crawl_id, should_pause=False)
        if resumed and resumed.state in PAUSED:
            await change_state(platform, resumed, State.STARTING)

    await platform.transaction(write)


async def scale_crawl(
    platform: Platform, org_id: UUID, crawl_id: str, scale: int, by: UUID
) -> None:
    async def write() -> None:
        run = await steerable_run(platform, org_id, crawl_id)
        await platform.runs.update(run, scale=scale)
        await platform.items.update(org_id, crawl_id, scale=scale)
        if run.workflow_id:
            workflow = await platform.workflows.get(org_id, run.workflow_id)
            await revise(platform, workflow, by, {"scale": scale})

    await platform.transaction(write)
