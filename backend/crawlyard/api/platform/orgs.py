from typing import Annotated
from uuid import UUID

from fastapi import Query, Request

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.actor import Actor
from crawlyard.actions.orgs.deletion import OrgDeletion
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.workflows.defaults import CrawlingDefaults, WorkflowDefaults
from crawlyard.api.access import Caller, Owner, Superuser, SuperuserInOrg, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.org_models import OrgOut, orgs_out
from crawlyard.api.platform.replies import Added, Deleted, Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.orgs.members import MemberStore, Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.quotas import QuotaChange
from crawlyard.domain.orgs.store import OrgStore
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
    member_store: Use[MemberStore],
    org_store: Use[OrgStore],
    user_store: Use[UserStore],
    authentication: Use[Authentication],
    search: Annotated[str, Query(max_length=200)] = "",
) -> Paged[OrgOut]:
    """`search` is any part of the name."""
    roles = await authentication.roles_of(caller)
    orgs = await org_store.page(roles, window, search)
    seen = [(org, Role.SUPERUSER if roles is None else roles[org.id]) for org in orgs.entries]
    return paged(await orgs_out(member_store, user_store, seen), orgs.total, window)


@router.post("/create")
async def create_org(
    body: NewOrg,
    user: Superuser,
    request: Request,
    transactions: Use[Transactions],
    org_store: Use[OrgStore],
) -> OrgAdded:
    org = Org(name=body.name, slug=choose_slug(body.name, body.slug))

    async def write() -> None:
        await org_store.add(org)
        if body.quotas:
            await org_store.change_quotas(org.id, body.quotas)

    await transactions.run(write)
    # So that the new organisation's audit log opens with this.
    request.state.actor = Actor(org, Role.SUPERUSER, user.id, user.name, user.email)
    return OrgAdded(id=org.id)


@router.get("/slugs")
async def list_slugs(_: Superuser, org_store: Use[OrgStore]) -> Slugs:
    return Slugs(slugs=list((await org_store.slugs_of_all_orgs()).values()))


@router.get("/slug-lookup")
async def look_up_slugs(_: Superuser, org_store: Use[OrgStore]) -> dict[UUID, str]:
    return await org_store.slugs_of_all_orgs()


@router.get("/{oid}")
async def get_org(
    actor: Viewer, member_store: Use[MemberStore], user_store: Use[UserStore]
) -> OrgOut:
    return (await orgs_out(member_store, user_store, [(actor.org, actor.role)]))[0]


@router.delete("/{oid}")
async def delete_org(
    actor: SuperuserInOrg, request: Request, org_deletion: Use[OrgDeletion]
) -> Deleted:
    await org_deletion.delete_org(actor.org_id)
    del request.state.actor  # Its audit log has gone with it.
    return Deleted()


@router.post("/{oid}/rename")
async def rename_org(body: OrgName, actor: Owner, org_store: Use[OrgStore]) -> Updated:
    actor.audited.update(body.model_dump())
    # Public links hold the slug, so it stays unless another is sent. A blank one follows the name.
    slug = actor.org.slug if body.slug is None else choose_slug(body.name, body.slug)
    await org_store.rename(actor.org_id, body.name, slug)
    return Updated()


@router.post("/{oid}/read-only")
async def set_read_only(body: ReadOnly, actor: SuperuserInOrg, org_store: Use[OrgStore]) -> Updated:
    actor.audited.update(body.model_dump())
    is_given = "read_only_reason" in body.model_fields_set
    reason = (body if is_given else actor.org).read_only_reason if body.read_only else ""
    await org_store.update(actor.org_id, read_only=body.read_only, read_only_reason=reason)
    return Updated()


@router.post("/{oid}/defaults/crawling")
async def set_crawling_defaults(
    body: CrawlingDefaults, actor: Owner, workflow_defaults: Use[WorkflowDefaults]
) -> Updated:
    """What new workflows get unless they say otherwise. Those that are not sent stay."""
    actor.audited.update(fields=sorted(body.model_dump(exclude_unset=True)))
    await workflow_defaults.change_crawling_defaults(actor.org_id, body)
    return Updated()
