"""Routes for saving, listing, changing and deleting login profiles."""

from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import Query, Request
from pydantic import Field

from crawlyard.actions.profiles.reader import ProfileReader, ProfileView
from crawlyard.actions.profiles.service import ProfileDetails, ProfileService
from crawlyard.api.access import Crawler
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.filters import TagCounts
from crawlyard.api.platform.replies import Added, Success, Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.capture.cookie_file import CookieFile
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
    body: ProfileIn, actor: Crawler, profiles: Use[ProfileService]
) -> ProfileAdded:
    """Saves the browser's login, and closes it."""
    details = ProfileDetails(body.name, body.description, body.tags)
    return ProfileAdded.model_validate(await profiles.add(actor, body.browserid, details))


@router.post("/cookies", openapi_extra=_FILE_AS_BODY)
async def import_profile(
    details: Annotated[ImportedProfile, Query()],
    request: Request,
    actor: Crawler,
    profiles: Use[ProfileService],
) -> ProfileImported:
    """Makes a profile from the cookie file that is the request's body.

    It may be a Netscape `cookies.txt`, or the JSON from a browser extension or Playwright.
    """
    given = ProfileDetails(details.name, details.description, details.tags)
    saved, file = await profiles.import_cookies(actor, await request.body(), given)
    return ProfileImported(
        id=saved.id,
        storage_quota_reached=saved.storage_quota_reached,
        cookies=CookieCounts.of(file),
    )


@router.put("/{profile_id}/cookies", openapi_extra=_FILE_AS_BODY)
async def replace_profile_login(
    profile_id: UUID, request: Request, actor: Crawler, profiles: Use[ProfileService]
) -> LoginReplaced:
    """Replaces the profile's login with a cookie file's. A paused crawl resumes with it."""
    file = await profiles.replace_login(actor, profile_id, await request.body())
    return LoginReplaced(cookies=CookieCounts.of(file))


@router.get("")
async def list_profiles(
    actor: Crawler, window: Sorting, profiles: Use[ProfileReader], userid: UUID | None = None
) -> Paged[ProfileOut]:
    found = await profiles.page(actor, window, userid)
    return paged(map(_profile_out, found.entries), found.total, window)


@router.get("/tagCounts")
async def count_profile_tags(actor: Crawler, profiles: Use[ProfileReader]) -> TagCounts:
    return TagCounts.of(await profiles.tag_counts(actor))


@router.get("/{profile_id}")
async def get_profile(
    profile_id: UUID, actor: Crawler, profiles: Use[ProfileReader]
) -> ProfileFull:
    view, used_by = await profiles.get(actor, profile_id)
    return ProfileFull.model_validate({**dict(_profile_out(view)), "crawlconfigs": used_by})


@router.patch("/{profile_id}")
async def update_profile(
    profile_id: UUID, body: ProfileChange, actor: Crawler, profiles: Use[ProfileService]
) -> Updated:
    details = ProfileDetails(body.name, body.description, body.tags)
    await profiles.update(actor, profile_id, details, body.browserid)
    return Updated()


@router.delete("/{profile_id}")
async def delete_profile(
    profile_id: UUID, actor: Crawler, profiles: Use[ProfileService]
) -> ProfileDeleted | InUse:
    deletion = await profiles.delete(actor, profile_id)
    if deletion.used_by:
        return InUse(crawlconfigs=[UsedBy.model_validate(it) for it in deletion.used_by])
    return ProfileDeleted(storage_quota_reached=deletion.storage_quota_reached)


def _profile_out(view: ProfileView) -> ProfileOut:
    profile = view.profile
    file = {"filename": f"profile-{profile.id}", "hash": profile.sha256, "size": profile.size}
    return ProfileOut(
        **dict(profile),
        userid=profile.created_by,
        created_by_name=view.created_by_name,
        modified_by_name=view.modified_by_name,
        resource={**file, "storage": {"name": "default", "custom": False}, "replicas": []},
    )
