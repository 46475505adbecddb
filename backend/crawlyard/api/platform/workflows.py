import asyncio
from uuid import UUID

from crawlyard.actions.create_workflow import create_workflow
from crawlyard.actions.platform import Platform
from crawlyard.actions.start_crawl import start_crawl
from crawlyard.api.access import Crawler, ThePlatform
from crawlyard.api.errors import invalid_field
from crawlyard.api.platform.workflow_models import Started, WorkflowAdded, WorkflowIn
from crawlyard.api.routing import public_router
from crawlyard.domain.workflows.seed_lists import NewSeeds
from crawlyard.domain.workflows.validation import check_config
from crawlyard.errors import NotFound

router = public_router("workflows", "/orgs/{oid}/crawlconfigs")


def check_scale(platform: Platform, scale: int | None) -> None:
    most = platform.settings.max_scale
    if scale and scale > most:
        message = f"Input should be less than or equal to {most}"
        raise invalid_field("less_than_equal", ("body", "scale"), message, scale)


@router.post("/")
async def add_workflow(body: WorkflowIn, member: Crawler, platform: ThePlatform) -> WorkflowAdded:
    check_scale(platform, body.scale)
    if body.crawler_channel not in (None, "", "default"):
        raise NotFound("crawler_not_found", "crawlerChannel: this deployment has only `default`.")
    await asyncio.to_thread(check_config, body.config, body.config.seeds or [])
    seeds = await asyncio.to_thread(NewSeeds.of, body.config.seeds or [])
    fields = body.model_dump(by_alias=False, exclude={"config", "run_now"}, exclude_none=True)
    workflow_id, crawl_id = await create_workflow(
        platform,
        member.org_id,
        member.user_id,
        {**fields, "config": body.config.without_seeds()},
        seeds,
        run_now=bool(body.run_now),
    )
    return WorkflowAdded(id=workflow_id, run_now_job=crawl_id)


@router.post("/{cid}/run")
async def run_workflow(cid: UUID, member: Crawler, platform: ThePlatform) -> Started:
    return Started(started=await start_crawl(platform, member.org_id, cid, member.user_id))
