"""Saved logins."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import Query, Request
from pydantic import Field

from crawlyard.actions.accounts.actors import actors
from crawlyard.actions.platform import Platform
from crawlyard.actions.workflows.profiles import delete_profile, import_cookies, save_profile
from crawlyard.api.access import Crawler, ThePlatform
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.filters import TagCounts
from crawlyard.api.platform.replies import Added, Success, Updated
from crawlyard.api.routing import public_router
from crawlyard.capture.cookie_file import CookieFile
from crawlyard.domain.profiles.store import Profile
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
async def add_profile(body: ProfileIn, member: Crawler, platform: ThePlatform) -> ProfileAdded:
    """Saves the browser's login, and closes it."""
    fields = {"name": body.name, "description": body.description or "", "tags": body.tags or []}
    saved = await save_profile(
        platform, member.org_id, member.user_id, None, body.browserid, fields
    )
    member.audited.update(profile_id=str(saved))
    org = await platform.orgs.get(member.org_id)
    return ProfileAdded(id=saved, storage_quota_reached=org.storage_quota_reached)


@router.post("/cookies", openapi_extra=_FILE_AS_BODY)
async def import_profile(
    details: Annotated[ImportedProfile, Query()],
    request: Request,
    member: Crawler,
    platform: ThePlatform,
) -> ProfileImported:
    """Makes a profile from the cookie file that is the request's body.

    It may be a Netscape `cookies.txt`, or the JSON from a browser extension or Playwright.
    """
    saved, file = await import_cookies(
        platform, member.org_id, member.user_id, None, await request.body(), dict(details)
    )
    member.audited.update(profile_id=str(saved))
    org = await platform.orgs.get(member.org_id)
    return ProfileImported(
        id=saved, storage_quota_reached=org.storage_quota_reached, cookies=CookieCounts.of(file)
    )


@router.put("/{profile_id}/cookies", openapi_extra=_FILE_AS_BODY)
async def replace_profile_login(
    profile_id: UUID, request: Request, member: Crawler, platform: ThePlatform
) -> LoginReplaced:
    """Replaces the profile's login with a cookie file's. A paused crawl resumes with it."""
    _, file = await import_cookies(
        platform, member.org_id, member.user_id, profile_id, await request.body(), {}
    )
    return LoginReplaced(cookies=CookieCounts.of(file))


@router.get("")
async def list_profiles(
    member: Crawler, window: Sorting, platform: ThePlatform, userid: UUID | None = None
) -> Paged[ProfileOut]:
    found = await platform.profiles.page(member.org_id, userid, window)
    return paged(await _profiles_out(platform, found.entries), found.total, window)


@router.get("/tagCounts")
async def count_profile_tags(member: Crawler, platform: ThePlatform) -> TagCounts:
    return TagCounts.of(await platform.profiles.tag_counts(member.org_id))


@router.get("/{profile_id}")
async def get_profile(profile_id: UUID, member: Crawler, platform: ThePlatform) -> ProfileFull:
    (out,) = await _profiles_out(platform, [await platform.profiles.get(member.org_id, profile_id)])
    users = await platform.workflows.with_profile(member.org_id, profile_id)
    return ProfileFull.model_validate({**dict(out), "crawlconfigs": users})


@router.patch("/{profile_id}")
async def update_profile(
    profile_id: UUID, body: ProfileChange, member: Crawler, platform: ThePlatform
) -> Updated:
    fields = body.model_dump(exclude_none=True, exclude={"browserid"})
    await save_profile(platform, member.org_id, member.user_id, profile_id, body.browserid, fields)
    return Updated()


@router.delete("/{profile_id}", name="delete_profile")
async def remove_profile(
    profile_id: UUID, member: Crawler, platform: ThePlatform
) -> ProfileDeleted | InUse:
    if users := await delete_profile(platform, member.org_id, profile_id):
        member.audited.update(refused="in_use")
        return InUse(crawlconfigs=[UsedBy.model_validate(it) for it in users])
    org = await platform.orgs.get(member.org_id)
    return ProfileDeleted(storage_quota_reached=org.storage_quota_reached)


async def _profiles_out(platform: Platform, profiles: Sequence[Profile]) -> list[ProfileOut]:
    names = await actors(
        platform, [user for it in profiles for user in (it.created_by, it.modified_by)]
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
