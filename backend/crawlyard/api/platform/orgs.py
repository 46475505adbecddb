from typing import Annotated
from uuid import UUID

from fastapi import Query, Request

from crawlyard.actions.accounts import delete_org as deletion
from crawlyard.actions.workflows.crawling_defaults import CrawlingDefaults, change_crawling_defaults
from crawlyard.api.access import (
    Caller,
    Member,
    Owner,
    Superuser,
    SuperuserInOrg,
    ThePlatform,
    Viewer,
    roles_of,
)
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.org_models import OrgOut, orgs_out
from crawlyard.api.platform.replies import Added, Deleted, Updated
from crawlyard.api.routing import public_router
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.quotas import QuotaChange
from crawlyard.protocol.naming import choose_slug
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
    platform: ThePlatform,
    search: Annotated[str, Query(max_length=200)] = "",
) -> Paged[OrgOut]:
    """`search` is any part of the name."""
    roles = await roles_of(platform, caller)
    orgs = await platform.orgs.page(roles, window, search)
    seen = [(org, Role.SUPERUSER if roles is None else roles[org.id]) for org in orgs.entries]
    return paged(await orgs_out(platform, seen), orgs.total, window)


@router.post("/create")
async def create_org(
    body: NewOrg, user: Superuser, request: Request, platform: ThePlatform
) -> OrgAdded:
    org = Org(name=body.name, slug=choose_slug(body.name, body.slug))

    async def write() -> None:
        await platform.orgs.add(org)
        if body.quotas:
            await platform.orgs.change_quotas(org.id, body.quotas)

    await platform.transaction(write)
    # So that the new organisation's audit log opens with this.
    request.state.member = Member(org, Role.SUPERUSER, user.id, user.name, user.email)
    return OrgAdded(id=org.id)


@router.get("/slugs")
async def list_slugs(_: Superuser, platform: ThePlatform) -> Slugs:
    return Slugs(slugs=list((await platform.orgs.slugs_of_all_orgs()).values()))


@router.get("/slug-lookup")
async def look_up_slugs(_: Superuser, platform: ThePlatform) -> dict[UUID, str]:
    return await platform.orgs.slugs_of_all_orgs()


@router.get("/{oid}")
async def get_org(member: Viewer, platform: ThePlatform) -> OrgOut:
    return (await orgs_out(platform, [(member.org, member.role)]))[0]


@router.delete("/{oid}")
async def delete_org(member: SuperuserInOrg, request: Request, platform: ThePlatform) -> Deleted:
    await deletion.delete_org(platform, member.org_id)
    del request.state.member  # Its audit log has gone with it.
    return Deleted()


@router.post("/{oid}/rename")
async def rename_org(body: OrgName, member: Owner, platform: ThePlatform) -> Updated:
    member.audited.update(body.model_dump())
    # Public links hold the slug, so it stays unless another is sent. A blank one follows the name.
    slug = member.org.slug if body.slug is None else choose_slug(body.name, body.slug)
    await platform.orgs.rename(member.org_id, body.name, slug)
    return Updated()


@router.post("/{oid}/read-only")
async def set_read_only(body: ReadOnly, member: SuperuserInOrg, platform: ThePlatform) -> Updated:
    member.audited.update(body.model_dump())
    is_given = "read_only_reason" in body.model_fields_set
    reason = (body if is_given else member.org).read_only_reason if body.read_only else ""
    await platform.orgs.update(member.org_id, read_only=body.read_only, read_only_reason=reason)
    return Updated()


@router.post("/{oid}/defaults/crawling")
async def set_crawling_defaults(
    body: CrawlingDefaults, member: Owner, platform: ThePlatform
) -> Updated:
    """What new workflows get unless they say otherwise. Those that are not sent stay."""
    member.audited.update(fields=sorted(body.model_dump(exclude_unset=True)))
    await change_crawling_defaults(platform, member.org_id, body)
    return Updated()
