import secrets
from uuid import UUID

from crawlyard.actions.change_state import last_crawl_of
from crawlyard.actions.platform import Platform
from crawlyard.clock import now
from crawlyard.domain.items.item import Item
from crawlyard.domain.runs.run import Run
from crawlyard.domain.workflows.store import workflow_not_found
from crawlyard.domain.workflows.workflow import Workflow


async def start_crawl(platform: Platform, org_id: UUID, workflow_id: UUID, user_id: UUID) -> str:
    """Only records the intent. A controller takes it from there."""

    async def write() -> str:
        workflow = await platform.workflows.get(org_id, workflow_id)
        if workflow.inactive:
            raise workflow_not_found()
        crawl_id = f"manual-{now():%Y%m%d%H%M%S}-{str(workflow.id)[:8]}-{secrets.token_hex(3)}"
        limits = (workflow.config.limit, platform.settings.max_pages_per_crawl)
        await platform.runs.add(_run(crawl_id, workflow, min(filter(None, limits), default=0)))
        item = _item(crawl_id, workflow, user_id)
        await platform.items.add(item)
        await platform.orgs.count_crawls(org_id, 1)
        await platform.workflows.count(org_id, workflow.id, crawl_attempt_count=1)
        await platform.workflows.set_last_crawl(org_id, workflow.id, last_crawl_of(item))
        return crawl_id

    return await platform.transaction(write)


def _run(crawl_id: str, workflow: Workflow, page_limit: int) -> Run:
    return Run(
        id=crawl_id,
        org_id=workflow.org_id,
        item_id=crawl_id,
        workflow_id=workflow.id,
        config=workflow.config,
        seed_list_id=workflow.seed_list_id,
        seed_count=workflow.seed_count,
        page_limit=page_limit,
        time_limit=workflow.crawl_timeout,
        size_limit=workflow.max_crawl_size,
        scale=workflow.scale,
        filename_template=workflow.crawl_filename_template,
    )


def _item(crawl_id: str, workflow: Workflow, user_id: UUID) -> Item:
    return Item(
        id=crawl_id,
        org_id=workflow.org_id,
        workflow_id=workflow.id,
        workflow_rev=workflow.rev,
        user_id=user_id,
        name=workflow.name,
        tags=workflow.tags,
        config=workflow.config,
        seed_list_id=workflow.seed_list_id,
        first_seed=workflow.first_seed,
        seed_count=workflow.seed_count,
        scale=workflow.scale,
        crawler_channel=workflow.crawler_channel,
    )
