from typing import Any
from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.start_crawl import start_crawl
from crawlyard.domain.workflows.seed_lists import NewSeeds
from crawlyard.domain.workflows.workflow import Workflow


async def create_workflow(
    platform: Platform,
    org_id: UUID,
    user_id: UUID,
    fields: dict[str, Any],
    seeds: NewSeeds,
    *,
    run_now: bool,
) -> tuple[UUID, str | None]:
    """Returns the ids of the workflow, and of its crawl if one was started."""

    async def write() -> tuple[UUID, str | None]:
        seed_list = await platform.seed_lists.add(org_id, seeds)
        workflow = Workflow(
            org_id=org_id,
            created_by=user_id,
            modified_by=user_id,
            seed_list_id=seed_list.id,
            first_seed=seed_list.first,
            seed_count=seed_list.count,
            **fields,
        )
        await platform.workflows.add(workflow)
        crawl_id = await start_crawl(platform, org_id, workflow.id, user_id) if run_now else None
        return workflow.id, crawl_id

    return await platform.transaction(write)
