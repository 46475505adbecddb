"""Starts a workflow's crawl. This only records the intent; a controller takes it from there."""

import secrets
from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.change_state import last_crawl_of
from crawlyard.actions.workflows.capabilities import require
from crawlyard.clock import now
from crawlyard.domain.items.item import Item
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.runs.run import Run
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.workflow import Workflow
from crawlyard.protocol.log_lines import LogLine


async def start_crawl(platform: Platform, org_id: UUID, workflow_id: UUID, user_id: UUID) -> str:
    async def write() -> str:
        org = await platform.orgs.lock(org_id)
        workflow = await platform.workflows.get(org_id, workflow_id, active=True)
        if refusal := org.refusal_to_write():
            raise refusal
        require(platform, workflow.config.renderer, workflow.crawler_channel, workflow.proxy_id)
        crawl_id = f"manual-{now():%Y%m%d%H%M%S}-{str(workflow.id)[:8]}-{secrets.token_hex(3)}"
        await _record(platform, org, workflow, _item(crawl_id, workflow, user_id, manual=True))
        return crawl_id

    return await platform.transaction(write)


async def fire_schedule(platform: Platform, due: Workflow) -> None:
    """Ticks that were missed while no controller ran fire once between them.

    A used-up quota does not keep the crawl from being made: it is listed as skipped.
    """

    async def write() -> None:
        org = await platform.orgs.find(due.org_id)
        following = next_tick(due.schedule, due.schedule_timezone, now()) if org else None
        if not await platform.workflows.advance_schedule(due, following) or not org:
            return
        workflow = await platform.workflows.get(org.id, due.id)
        if not org.read_only and not workflow.is_running:
            crawl_id = f"sched-{due.next_run:%Y%m%d%H%M%S}-{workflow.id.hex[:16]}"
            item = _item(crawl_id, workflow, workflow.modified_by, manual=False)
            await _record(platform, org, workflow, item)

    await platform.transaction(write)


def lowest_limit(*limits: int | None) -> int:
    """0 is no limit."""
    return min(filter(None, limits), default=0)


async def record_crawl(platform: Platform, org: Org, item: Item, run: Run) -> None:
    """In a transaction."""
    run.page_limit = lowest_limit(
        run.config.limit, org.quotas.max_pages_per_crawl, platform.settings.max_pages_per_crawl
    )
    item.image = platform.settings.channel_images.get(run.crawler_channel) or item.image
    asked = run.config.renderer
    if asked is None or (asked == "auto" and not platform.browser):
        renderer = "browser" if platform.browser else "http"
        run.config = run.config.model_copy(update={"renderer": renderer})
        if not platform.browser:
            message = "This deployment has no Chromium, so the HTTP lane is used and no script runs"
            await platform.log.add(org.id, item.id, 1, [LogLine("warn", "browser", message)])
    await platform.runs.add(run)
    await platform.items.add(item)
    await platform.orgs.count_crawls(org.id, 1)


async def _record(platform: Platform, org: Org, workflow: Workflow, item: Item) -> None:
    await record_crawl(platform, org, item, _run(item.id, workflow))
    await platform.workflows.count(org.id, workflow.id, crawl_attempt_count=1)
    await platform.workflows.set_last_crawl(org.id, workflow.id, last_crawl_of(item))


def _run(crawl_id: str, workflow: Workflow) -> Run:
    return Run(
        id=crawl_id,
        org_id=workflow.org_id,
        item_id=crawl_id,
        workflow_id=workflow.id,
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
