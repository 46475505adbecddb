"""Routes for creating, listing, changing and deleting organisations."""

from typing import Annotated
from uuid import UUID

from fastapi import Query, Request

from crawlyard.actions.orgs.deletion import OrgDeletion
from crawlyard.actions.orgs.service import OrgService
from crawlyard.actions.workflows.defaults import CrawlingDefaults, WorkflowDefaults
from crawlyard.api.access import Caller, Owner, Superuser, SuperuserInOrg, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.org_models import OrgOut, org_out
from crawlyard.api.platform.replies import Added, Deleted, Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.orgs.quotas import QuotaChange
from crawlyard.protocol.wire import Label, Name, Text, WireModel

router = public_router("orgs", "/orgs")


class OrgName(WireModel):
    name: Label
    slug: Name | None = None


class NewOrg(OrgName):
    quotas: QuotaChange | None = None


class OrgAdded(Added):
    id: UUID


class Slugs(WireModel):
    slugs: list[str]


class ReadOnly(WireModel):
    read_only: bool
    read_only_reason: Text | None = None


@router.get("")
async def list_orgs(
    caller: Caller,
    window: Sorting,
    orgs: Use[OrgService],
    search: Annotated[str, Query(max_length=200)] = "",
) -> Paged[OrgOut]:
    """`search` is any part of the name."""
    found = await orgs.page(caller, window, search)
    return paged(map(org_out, found.entries), found.total, window)


@router.post("/create")
async def create_org(
    body: NewOrg, user: Superuser, request: Request, orgs: Use[OrgService]
) -> OrgAdded:
    org = await orgs.create(user, body.name, body.slug, body.quotas, request.state.request_id)
    return OrgAdded(id=org.id)


@router.get("/slugs")
async def list_slugs(user: Superuser, orgs: Use[OrgService]) -> Slugs:
    return Slugs(slugs=list((await orgs.slugs_of_all_orgs(user)).values()))


@router.get("/slug-lookup")
async def look_up_slugs(user: Superuser, orgs: Use[OrgService]) -> dict[UUID, str]:
    return await orgs.slugs_of_all_orgs(user)


@router.get("/{oid}")
async def get_org(actor: Viewer, orgs: Use[OrgService]) -> OrgOut:
    return org_out(await orgs.get(actor))


@router.delete("/{oid}")
async def delete_org(actor: SuperuserInOrg, deletion: Use[OrgDeletion]) -> Deleted:
    await deletion.delete(actor)
    return Deleted()


@router.post("/{oid}/rename")
async def rename_org(body: OrgName, actor: Owner, orgs: Use[OrgService]) -> Updated:
    await orgs.rename(actor, body.name, body.slug)
    return Updated()


@router.post("/{oid}/read-only")
async def set_read_only(body: ReadOnly, actor: SuperuserInOrg, orgs: Use[OrgService]) -> Updated:
    reason = body.read_only_reason if "read_only_reason" in body.model_fields_set else ...
    await orgs.set_read_only(actor, body.read_only, reason)
    return Updated()


@router.post("/{oid}/defaults/crawling")
async def set_crawling_defaults(
    body: CrawlingDefaults, actor: Owner, defaults: Use[WorkflowDefaults]
) -> Updated:
    """What new workflows get unless they say otherwise. Those that are not sent stay."""
    await defaults.change(actor, body)
    return Updated()
