"""Saved logins."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import Query, Request
from pydantic import Field

from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.profiles.service import ProfileService
from crawlyard.api.access import Crawler
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.filters import TagCounts
from crawlyard.api.platform.replies import Added, Success, Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.capture.cookie_file import CookieFile
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import Profile, ProfileStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.protocol.wire import Label, Name, Tags, Text, Timestamp, WireModel

router = public_router("profiles", "/orgs/{oid}/profiles")
_FILE_AS_BODY: dict[str, Any] = {
    "requestBody": {"content": {"text/plain": {"schema": {"type": "string"}}}}
}


class ProfileChange(WireModel):
    name: Label
    description: Text | None = None
    tags: Tags | None = None
    browserid: Name | None = None


class ProfileIn(ProfileChange):
    browserid: Label


class ProfileOut(WireModel):
    id: UUID
    org_id: UUID = Field(alias="oid")
    userid: UUID
    name: str
    description: str | None
    tags: list[str]
    origins: list[str]
    resource: dict[str, Any]
    created: Timestamp
    created_by: UUID
    created_by_name: str
    modified: Timestamp
    modified_by: UUID
    modified_by_name: str
    base_id: UUID | None = Field(alias="baseid")
    crawler_channel: str
    proxy_id: str | None


class UsedBy(WireModel):
    id: UUID
    name: str
    first_seed: str
    seed_count: int


class ProfileFull(ProfileOut):
    crawlconfigs: list[UsedBy]


class ProfileAdded(Added):
    id: UUID
    storage_quota_reached: bool


class ImportedProfile(WireModel):
    name: Label
    description: Text = ""
    tags: Tags = []


class CookieCounts(WireModel):
    kept: int
    expired: int
    unusable: int
    """Those that a browser would refuse."""

    @classmethod
    def of(cls, file: CookieFile) -> "CookieCounts":
        return cls(kept=len(file.login.cookies), expired=file.expired, unusable=file.unusable)


class ProfileImported(ProfileAdded):
    cookies: CookieCounts


class LoginReplaced(Updated):
    cookies: CookieCounts


class ProfileDeleted(Success):
    storage_quota_reached: bool


class InUse(WireModel):
    error: Literal["in_use"] = "in_use"
    crawlconfigs: list[UsedBy]


@router.post("")
async def add_profile(
    body: ProfileIn, actor: Crawler, org_store: Use[OrgStore], profile_service: Use[ProfileService]
) -> ProfileAdded:
    """Saves the browser's login, and closes it."""
    fields = {"name": body.name, "description": body.description or "", "tags": body.tags or []}
    saved = await profile_service.save_profile(
        actor.org_id, actor.user_id, None, body.browserid, fields
    )
    actor.audited.update(profile_id=str(saved))
    org = await org_store.get(actor.org_id)
    return ProfileAdded(id=saved, storage_quota_reached=org.storage_quota_reached)


@router.post("/cookies", openapi_extra=_FILE_AS_BODY)
async def import_profile(
    details: Annotated[ImportedProfile, Query()],
    request: Request,
    actor: Crawler,
    org_store: Use[OrgStore],
    profile_service: Use[ProfileService],
) -> ProfileImported:
    """Makes a profile from the cookie file that is the request's body.

    It may be a Netscape `cookies.txt`, or the JSON from a browser extension or Playwright.
    """
    saved, file = await profile_service.import_cookies(
        actor.org_id, actor.user_id, None, await request.body(), dict(details)
    )
    actor.audited.update(profile_id=str(saved))
    org = await org_store.get(actor.org_id)
    return ProfileImported(
        id=saved, storage_quota_reached=org.storage_quota_reached, cookies=CookieCounts.of(file)
    )


@router.put("/{profile_id}/cookies", openapi_extra=_FILE_AS_BODY)
async def replace_profile_login(
    profile_id: UUID, request: Request, actor: Crawler, profile_service: Use[ProfileService]
) -> LoginReplaced:
    """Replaces the profile's login with a cookie file's. A paused crawl resumes with it."""
    _, file = await profile_service.import_cookies(
        actor.org_id, actor.user_id, profile_id, await request.body(), {}
    )
    return LoginReplaced(cookies=CookieCounts.of(file))


@router.get("")
async def list_profiles(
    actor: Crawler,
    window: Sorting,
    profile_store: Use[ProfileStore],
    actor_names: Use[ActorNames],
    userid: UUID | None = None,
) -> Paged[ProfileOut]:
    found = await profile_store.page(actor.org_id, userid, window)
    return paged(await _profiles_out(actor_names, found.entries), found.total, window)


@router.get("/tagCounts")
async def count_profile_tags(actor: Crawler, profile_store: Use[ProfileStore]) -> TagCounts:
    return TagCounts.of(await profile_store.tag_counts(actor.org_id))


@router.get("/{profile_id}")
async def get_profile(
    profile_id: UUID,
    actor: Crawler,
    profile_store: Use[ProfileStore],
    workflow_store: Use[WorkflowStore],
    actor_names: Use[ActorNames],
) -> ProfileFull:
    (out,) = await _profiles_out(actor_names, [await profile_store.get(actor.org_id, profile_id)])
    users = await workflow_store.with_profile(actor.org_id, profile_id)
    return ProfileFull.model_validate({**dict(out), "crawlconfigs": users})


@router.patch("/{profile_id}")
async def update_profile(
    profile_id: UUID, body: ProfileChange, actor: Crawler, profile_service: Use[ProfileService]
) -> Updated:
    fields = body.model_dump(exclude_none=True, exclude={"browserid"})
    await profile_service.save_profile(
        actor.org_id, actor.user_id, profile_id, body.browserid, fields
    )
    return Updated()


@router.delete("/{profile_id}", name="delete_profile")
async def remove_profile(
    profile_id: UUID, actor: Crawler, org_store: Use[OrgStore], profile_service: Use[ProfileService]
) -> ProfileDeleted | InUse:
    if users := await profile_service.delete_profile(actor.org_id, profile_id):
        actor.audited.update(refused="in_use")
        return InUse(crawlconfigs=[UsedBy.model_validate(it) for it in users])
    org = await org_store.get(actor.org_id)
    return ProfileDeleted(storage_quota_reached=org.storage_quota_reached)


async def _profiles_out(actor_names: ActorNames, profiles: Sequence[Profile]) -> list[ProfileOut]:
    names = await actor_names.actors(
        [user for it in profiles for user in (it.created_by, it.modified_by)]
    )
    where = {"storage": {"name": "default", "custom": False}, "replicas": []}
    return [
        ProfileOut(
            **dict(it),
            userid=it.created_by,
            created_by_name=names[it.created_by].name,
            modified_by_name=names[it.modified_by].name,
            resource={"filename": f"profile-{it.id}", "hash": it.sha256, "size": it.size, **where},
        )
        for it in profiles
    ]
