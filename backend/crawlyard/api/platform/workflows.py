from dataclasses import asdict
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Depends, Header, Query, Request
from pydantic import Field

from crawlyard import SOFTWARE
from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.crawls.start import CrawlStarts
from crawlyard.actions.idempotency import Idempotency, KeyedRequest, Result
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.actions.workflows.defaults import WorkflowDefaults
from crawlyard.actions.workflows.service import WorkflowService
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.paging import Paged, Paging, Sorting, paged
from crawlyard.api.platform.filters import Described, TagCounts, states_named
from crawlyard.api.platform.org_models import QuotaFlags, quota_flags
from crawlyard.api.platform.replies import Added, Success, Updated
from crawlyard.api.platform.workflow_input import WorkflowChange, WorkflowIn, checked_fields
from crawlyard.api.platform.workflow_models import (
    RevisionOut,
    WorkflowOut,
    seeds_page,
    workflows_out,
)
from crawlyard.api.routing import canonical_body, public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.domain.workflows.store import WorkflowFilter, WorkflowStore
from crawlyard.keys import Keys
from crawlyard.protocol.config import Seed
from crawlyard.protocol.seeds import decode_seed
from crawlyard.protocol.wire import WireModel
from crawlyard.settings import Settings

router = public_router("workflows", "/orgs/{oid}/crawlconfigs")
SEEDS_IN_A_REVISION = 100


class WorkflowAdded(Added, QuotaFlags):
    id: UUID
    run_now_job: str | None = Field(alias="run_now_job")


class WorkflowUpdated(Updated, QuotaFlags):
    settings_changed: bool = Field(alias="settings_changed")
    metadata_changed: bool = Field(alias="metadata_changed")
    started: str | None


class WorkflowDeleted(Success):
    status: Literal["deleted", "deactivated"]


class Started(WireModel):
    started: str


class SearchValues(WireModel):
    names: list[str]
    descriptions: list[str]
    first_seeds: list[str]
    workflow_ids: list[UUID]


class Channel(WireModel):
    id: str
    image: str


class Channels(WireModel):
    channels: list[Channel]


class Proxy(WireModel):
    id: str
    label: str


class Proxies(WireModel):
    servers: list[Proxy]


async def _asked(
    request: Request,
    actor: Crawler,
    keys: Use[Keys],
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
) -> KeyedRequest:
    # Keyed, because a body can hold a seed's password.
    fingerprint = keys.sign("request", request.url.path + await canonical_body(request))
    return KeyedRequest(actor.org_id, actor.user_id, idempotency_key, fingerprint)


async def _filter(
    described: Described,
    userid: UUID | None = None,
    modified_by: Annotated[UUID | None, Query(alias="modifiedBy")] = None,
    schedule: bool | None = None,
    profile_ids: Annotated[list[UUID] | None, Query(alias="profileIds")] = None,
    last_states: Annotated[list[str] | None, Query(alias="lastCrawlState")] = None,
    running: Annotated[bool | None, Query(alias="isCrawlRunning")] = None,
    search: Annotated[
        str | None, Query(max_length=200, description="Part of the name or of the first seed")
    ] = None,
) -> WorkflowFilter:
    return WorkflowFilter(
        **asdict(described),
        created_by=userid,
        modified_by=modified_by,
        scheduled=schedule,
        profile_ids=profile_ids or (),
        last_states=states_named(last_states),
        running=running,
        search=search,
    )


@router.post("", include_in_schema=False)
@router.post("/")
async def create_workflow(
    body: WorkflowIn,
    actor: Crawler,
    asked: Annotated[KeyedRequest, Depends(_asked)],
    settings: Use[Settings],
    capabilities: Use[Capabilities],
    regex_pool: Use[RegexPool],
    workflow_defaults: Use[WorkflowDefaults],
    workflow_service: Use[WorkflowService],
) -> WorkflowAdded:
    """What the request leaves out is taken from the organisation's crawling defaults."""
    fields, seeds = await checked_fields(settings, capabilities, regex_pool, body)
    fields = await workflow_defaults.with_defaults(actor.org, fields)
    fields["job_type"] = body.job_type or "custom"
    made = await workflow_service.create_workflow(asked, fields, seeds, run_now=bool(body.run_now))
    actor.audited.update(cid=str(made["workflow_id"]), crawl_id=made["crawl_id"], name=body.name)
    return WorkflowAdded(
        id=made["workflow_id"], run_now_job=made["crawl_id"], **quota_flags(actor.org)
    )


@router.get("")
async def list_workflows(
    actor: Viewer,
    wanted: Annotated[WorkflowFilter, Depends(_filter)],
    window: Sorting,
    item_store: Use[ItemStore],
    profile_store: Use[ProfileStore],
    workflow_store: Use[WorkflowStore],
    actor_names: Use[ActorNames],
) -> Paged[WorkflowOut]:
    found = await workflow_store.page(actor.org_id, wanted, window)
    shown = await workflows_out(
        item_store, profile_store, actor_names, actor.org_id, found.entries, with_config=False
    )
    return paged(shown, found.total, window)


@router.get("/tags")
async def list_workflow_tags(actor: Viewer, workflow_store: Use[WorkflowStore]) -> list[str]:
    return sorted(await workflow_store.tag_counts(actor.org_id))


@router.get("/tagCounts")
async def count_workflow_tags(actor: Viewer, workflow_store: Use[WorkflowStore]) -> TagCounts:
    return TagCounts.of(await workflow_store.tag_counts(actor.org_id))


@router.get("/search-values")
async def list_search_values(actor: Viewer, workflow_store: Use[WorkflowStore]) -> SearchValues:
    stored = {
        "names": "name",
        "descriptions": "description",
        "first_seeds": "first_seed",
        "workflow_ids": "_id",
    }
    return SearchValues(
        **{name: await workflow_store.distinct(actor.org_id, it) for name, it in stored.items()}
    )


@router.get("/crawler-proxies")
async def list_proxies(_: Crawler, settings: Use[Settings]) -> Proxies:
    return Proxies(servers=[Proxy(id=name, label=name) for name in settings.proxy_pools])


@router.get("/crawler-channels")
async def list_crawler_channels(_: Crawler, settings: Use[Settings]) -> Channels:
    images = settings.channel_images.items()
    return Channels(channels=[Channel(id=name, image=image or SOFTWARE) for name, image in images])


@router.get("/{cid}")
async def get_workflow(
    cid: UUID,
    actor: Viewer,
    item_store: Use[ItemStore],
    profile_store: Use[ProfileStore],
    workflow_store: Use[WorkflowStore],
    actor_names: Use[ActorNames],
) -> WorkflowOut:
    workflow = await workflow_store.get(actor.org_id, cid)
    return (
        await workflows_out(
            item_store, profile_store, actor_names, actor.org_id, [workflow], with_config=True
        )
    )[0]


@router.patch("/{cid}/", include_in_schema=False)
@router.patch("/{cid}")
async def update_workflow(
    cid: UUID,
    body: WorkflowChange,
    actor: Crawler,
    settings: Use[Settings],
    capabilities: Use[Capabilities],
    regex_pool: Use[RegexPool],
    workflow_service: Use[WorkflowService],
) -> WorkflowUpdated:
    """Changes only the fields that are sent, within `config` too. There, null resets one."""
    fields, seeds = await checked_fields(settings, capabilities, regex_pool, body)
    actor.audited.update(fields=sorted(fields))
    changed = await workflow_service.update_workflow(
        actor.org_id, cid, actor.user_id, fields, seeds, run_now=bool(body.run_now)
    )
    return WorkflowUpdated(
        settings_changed=changed.settings,
        metadata_changed=changed.metadata,
        started=changed.started,
        **quota_flags(actor.org),
    )


@router.delete("/{cid}")
async def delete_workflow(
    cid: UUID, actor: Crawler, workflow_service: Use[WorkflowService]
) -> WorkflowDeleted:
    return WorkflowDeleted(status=await workflow_service.delete_workflow(actor.org_id, cid))


@router.post("/{cid}/run")
async def run_workflow(
    cid: UUID,
    actor: Crawler,
    asked: Annotated[KeyedRequest, Depends(_asked)],
    crawl_starts: Use[CrawlStarts],
    idempotency: Use[Idempotency],
) -> Started:
    async def act() -> Result:
        return {"crawl_id": await crawl_starts.start_crawl(actor.org_id, cid, actor.user_id)}

    actor.audited.update(await idempotency.once(asked, act))
    return Started(started=actor.audited["crawl_id"])


@router.get("/{cid}/seeds")
async def list_workflow_seeds(
    cid: UUID,
    actor: Viewer,
    window: Paging,
    seed_list_store: Use[SeedListStore],
    workflow_store: Use[WorkflowStore],
) -> Paged[Seed]:
    workflow = await workflow_store.get(actor.org_id, cid)
    return await seeds_page(
        seed_list_store, actor.org_id, workflow.seed_list_id, workflow.seed_count, window
    )


@router.get("/{cid}/revs")
async def list_revisions(
    cid: UUID,
    actor: Viewer,
    window: Sorting,
    seed_list_store: Use[SeedListStore],
    workflow_store: Use[WorkflowStore],
) -> Paged[RevisionOut]:
    """Oldest first unless `sortDirection` is -1. `config.seeds` is null where it had over 100."""
    await workflow_store.get(actor.org_id, cid)
    found = await workflow_store.revisions(actor.org_id, cid, window)
    seeds = {
        list_id: await seed_list_store.read(actor.org_id, list_id, 0, SEEDS_IN_A_REVISION + 1)
        for list_id in {revision.seed_list_id for revision in found.entries}
    }
    shown = [RevisionOut.model_validate(revision) for revision in found.entries]
    for out, revision in zip(shown, found.entries, strict=True):
        if out.config and len(seeds[revision.seed_list_id]) <= SEEDS_IN_A_REVISION:
            out.config.seeds = [decode_seed(seed) for seed in seeds[revision.seed_list_id]]
    return paged(shown, found.total, window)
