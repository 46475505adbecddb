"""Reading, describing and deleting crawls."""

from dataclasses import asdict, replace
from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from crawlyard.actions.delete_items import delete_items
from crawlyard.actions.update_item import update_item
from crawlyard.api.access import Crawler, Superuser, ThePlatform, Viewer
from crawlyard.api.paging import Paged, Paging, Sorting, paged, split_commas
from crawlyard.api.platform.crawl_models import CrawlFull, CrawlOut, crawl_full, crawls_out
from crawlyard.api.platform.filters import Described, Several, TagCounts, states_named
from crawlyard.api.platform.replies import Updated
from crawlyard.api.platform.workflow_input import Ids, refuse_collections
from crawlyard.api.platform.workflow_models import seeds_page
from crawlyard.api.ranges import attachment
from crawlyard.api.routing import public_router
from crawlyard.domain.items.store import ItemFilter
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.config import Seed
from crawlyard.protocol.states import ACTIVE, SUCCESSFUL, State
from crawlyard.protocol.wire import Name, Tags, Text, WireModel

router = public_router("crawls", "/orgs/{oid}/crawls")
all_orgs_router = public_router("superuser", "/orgs/all/crawls")
Rating = Annotated[int, Field(ge=1, le=5)]


class CrawlIds(BaseModel):
    crawl_ids: list[str] = Field(max_length=1000)


class CrawlsDeleted(WireModel):
    deleted: int
    storage_quota_reached: bool


class CrawlChange(WireModel):
    name: Name | None = None
    description: Text | None = None
    tags: Tags | None = None
    collection_ids: Ids | None = None
    review_status: Annotated[Rating, Field(strict=True)] | None = None


async def _item_filter(
    described: Described,
    ids: Several = None,
    userid: UUID | None = None,
    cid: UUID | None = None,
    collection_id: Annotated[UUID | None, Query(alias="collectionId")] = None,
    state: Several = None,
    ratings: Annotated[list[Rating] | None, Query(alias="reviewStatus")] = None,
) -> ItemFilter:
    return ItemFilter(
        **asdict(described),
        ids=split_commas(ids),
        user_id=userid,
        workflow_id=cid,
        collection_id=collection_id,
        states=states_named(state),
        review_statuses=ratings or (),
    )


Wanted = Annotated[ItemFilter, Depends(_item_filter)]


@all_orgs_router.get("")
async def list_crawls_in_all_orgs(
    _: Superuser,
    wanted: Wanted,
    window: Sorting,
    platform: ThePlatform,
    running_only: Annotated[bool, Query(alias="runningOnly")] = True,
) -> Paged[CrawlOut]:
    if running_only and not wanted.states:
        wanted = replace(wanted, states=ACTIVE)
    found = await platform.items.crawls_in_all_orgs(wanted, window)
    return paged(await crawls_out(platform, found.entries), found.total, window)


@all_orgs_router.get("/{crawl_id}")
async def get_crawl_in_any_org(crawl_id: str, _: Superuser, platform: ThePlatform) -> CrawlOut:
    item = await platform.items.get_in_all_orgs(crawl_id, "crawl_not_found")
    return (await crawls_out(platform, [item]))[0]


@all_orgs_router.get("/{crawl_id}/replay.json")
async def get_crawl_with_files_in_any_org(
    crawl_id: str, _: Superuser, platform: ThePlatform, partial: bool = False
) -> CrawlFull:
    return await crawl_full(platform, await platform.items.get_in_all_orgs(crawl_id), partial)


@router.get("")
async def list_crawls(
    member: Viewer, wanted: Wanted, window: Sorting, platform: ThePlatform
) -> Paged[CrawlOut]:
    found = await platform.items.crawls(member.org_id, wanted, window, member.org.crawls_listed)
    return paged(await crawls_out(platform, found.entries, member.org), found.total, window)


@router.get("/tagCounts")
async def count_crawl_tags(
    member: Viewer,
    platform: ThePlatform,
    only_successful: Annotated[bool, Query(alias="onlySuccessful")] = False,
) -> TagCounts:
    states = SUCCESSFUL if only_successful else list(State)
    return TagCounts.of(await platform.items.tag_counts(member.org_id, states))


@router.post("/delete")
async def delete_crawls(body: CrawlIds, member: Crawler, platform: ThePlatform) -> CrawlsDeleted:
    if not body.crawl_ids:
        raise NotFound("crawl_not_found", "crawl_ids names no crawl.")
    member.audited.update(crawl_ids=body.crawl_ids)
    deleted = await delete_items(platform, member.org_id, body.crawl_ids, member.may_delete_only)
    org = await platform.orgs.get(member.org_id)
    return CrawlsDeleted(deleted=deleted, storage_quota_reached=org.storage_quota_reached)


@router.get("/{crawl_id}")
async def get_crawl(crawl_id: str, member: Viewer, platform: ThePlatform) -> CrawlOut:
    item = await platform.items.get(member.org_id, crawl_id, "crawl_not_found")
    return (await crawls_out(platform, [item], member.org))[0]


@router.patch("/{crawl_id}")
async def update_crawl(
    crawl_id: str, body: CrawlChange, member: Crawler, platform: ThePlatform
) -> Updated:
    if not body.model_fields_set:
        raise Invalid("no_update_data", "Give at least one field to change.")
    refuse_collections(body.collection_ids)
    fields = body.model_dump(by_alias=False, exclude_unset=True, exclude={"collection_ids"})
    if "tags" in fields:
        fields["tags"] = body.tags or []
    member.audited.update(fields=sorted(fields))
    await update_item(platform, member.org_id, crawl_id, fields)
    return Updated()


@router.get("/{crawl_id}/replay.json")
async def get_crawl_with_files(
    crawl_id: str, member: Viewer, platform: ThePlatform, partial: bool = False
) -> CrawlFull:
    """With `partial`, a crawl that is running, cancelled or failed has `resources` too."""
    return await crawl_full(platform, await platform.items.get(member.org_id, crawl_id), partial)


@router.get("/{crawl_id}/access")
async def check_crawl_access(
    crawl_id: str, member: Crawler, platform: ThePlatform
) -> dict[str, str]:
    await platform.items.get(member.org_id, crawl_id)
    return {}


@router.get("/{crawl_id}/seeds")
async def list_crawl_seeds(
    crawl_id: str, member: Viewer, window: Paging, platform: ThePlatform
) -> Paged[Seed]:
    item = await platform.items.get(member.org_id, crawl_id)
    return await seeds_page(platform, member.org_id, item.seed_list_id, item.seed_count, window)


@router.get("/{crawl_id}/errors")
async def list_errors(
    crawl_id: str, member: Viewer, window: Paging, platform: ThePlatform
) -> Paged[dict[str, Any]]:
    await platform.items.get(member.org_id, crawl_id)
    errors = await platform.log.errors(member.org_id, crawl_id, window)
    return paged((line.on_the_wire() for line in errors.entries), errors.total, window)


@router.get("/{crawl_id}/logs", response_class=StreamingResponse)
async def download_log(
    crawl_id: str,
    member: Viewer,
    platform: ThePlatform,
    levels: Annotated[list[str] | None, Query(alias="logLevel")] = None,
    context: Several = None,
) -> StreamingResponse:
    await platform.items.get(member.org_id, crawl_id)
    lines = platform.log.read(
        member.org_id, crawl_id, levels=split_commas(levels), contexts=split_commas(context)
    )
    return StreamingResponse(lines, headers=attachment(f"{crawl_id}.log"), media_type="text/jsonl")
