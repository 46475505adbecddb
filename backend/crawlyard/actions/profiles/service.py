"""Saves, changes and deletes login profiles."""

import asyncio
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.kinds.profile_browser import BrowserDetails
from crawlyard.actions.profiles.browsers import ProfileBrowsers
from crawlyard.actions.transactions import Transactions
from crawlyard.capture.cookie_file import CookieFile, read_cookie_file
from crawlyard.clock import now
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import Profile, ProfileStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.workflow import Workflow
from crawlyard.errors import Invalid
from crawlyard.protocol.sessions import Login


@dataclass(frozen=True)
class ProfileDetails:
    """What a member says of a profile. None leaves a field as it is."""

    name: str
    description: str | None = None
    tags: list[str] | None = None

    @property
    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class SavedProfile:
    id: UUID
    storage_quota_reached: bool


@dataclass(frozen=True)
class ProfileDeletion:
    used_by: list[Workflow]
    """The workflows that use the profile. If there are any, it has not been deleted."""
    storage_quota_reached: bool = False


@dataclass(frozen=True)
class _Change:
    fields: dict[str, Any]
    login: Login | None = None
    browser: Run | None = None
    """The browser that gave the login, which is closed once that is saved."""


@dataclass
class ProfileService:
    _transactions: Transactions
    _orgs: OrgStore
    _profiles: ProfileStore
    _runs: RunStore
    _workflows: WorkflowStore
    _audit: AuditLog
    _browsers: ProfileBrowsers

    async def add(self, actor: Actor, browser_id: str, details: ProfileDetails) -> SavedProfile:
        """Saves a browser's login as a new profile, and closes the browser."""
        actor.require(Role.CRAWLER)
        change = await self._from_browser(actor, browser_id, details)

        async def write() -> SavedProfile:
            saved = await self._save(actor, None, change)
            await self._audit.record(actor, "add_profile", profile_id=saved.id)
            return saved

        return await self._transactions.run(write)

    async def update(
        self, actor: Actor, profile_id: UUID, details: ProfileDetails, browser_id: str | None = None
    ) -> None:
        """Changes a profile. With a browser, its login replaces the profile's, and it is closed."""
        actor.require(Role.CRAWLER)
        await self._profiles.get(actor.org_id, profile_id)
        change = (
            await self._from_browser(actor, browser_id, details)
            if browser_id
            else _Change(details.fields)
        )
        write = partial(self._save, actor, profile_id, change)
        await self._audit.change(actor, "update_profile", write, profile_id=profile_id)

    async def import_cookies(
        self, actor: Actor, data: bytes, details: ProfileDetails
    ) -> tuple[SavedProfile, CookieFile]:
        """Saves the login in a cookie file as a new profile."""
        actor.require(Role.CRAWLER)
        file = await self._read_cookies(actor, data)

        async def write() -> SavedProfile:
            saved = await self._save(actor, None, _Change(details.fields, file.login))
            await self._audit.record(actor, "import_profile", profile_id=saved.id)
            return saved

        return await self._transactions.run(write), file

    async def replace_login(self, actor: Actor, profile_id: UUID, data: bytes) -> CookieFile:
        """Saves the login in a cookie file in place of a profile's own."""
        actor.require(Role.CRAWLER)
        await self._profiles.get(actor.org_id, profile_id)
        file = await self._read_cookies(actor, data)
        write = partial(self._save, actor, profile_id, _Change({}, file.login))
        await self._audit.change(actor, "replace_profile_login", write, profile_id=profile_id)
        return file

    async def delete(self, actor: Actor, profile_id: UUID) -> ProfileDeletion:
        actor.require(Role.CRAWLER)
        actor.refuse_if_read_only()
        org_id = actor.org_id

        async def write() -> ProfileDeletion:
            profile = await self._profiles.claim(org_id, profile_id)
            used_by = await self._workflows.with_profile(org_id, profile_id)
            refusal = {"refused": "in_use"} if used_by else {}
            await self._audit.record(actor, "delete_profile", profile_id=profile_id, **refusal)
            if used_by:
                return ProfileDeletion(used_by)
            org = await self._orgs.lock(org_id)
            # A crawl keeps the profile that it began with, and would go on logged out.
            for run in await self._runs.active_in(org_id):
                if run.profile_id == profile_id:
                    raise Invalid(
                        "profile_in_use",
                        f"Crawl {run.item_id} has not ended, and uses this profile.",
                    )
            await self._profiles.delete(profile)
            await self._orgs.charge_bytes(org_id, "profiles", -profile.size)
            if (defaults := org.crawling_defaults) and defaults.get("profileid") == str(profile_id):
                await self._orgs.update(org_id, crawling_defaults=defaults | {"profileid": None})
            return ProfileDeletion([], (await self._orgs.get(org_id)).storage_quota_reached)

        return await self._transactions.run(write)

    async def _from_browser(
        self, actor: Actor, browser_id: str, details: ProfileDetails
    ) -> _Change:
        run = await self._browsers.get(actor, browser_id)
        await self._require_room(actor)
        fields = {
            "crawler_channel": run.crawler_channel,
            "proxy_id": run.proxy_id,
            **details.fields,
        }
        return _Change(fields, await self._browsers.read_login(run), run)

    async def _read_cookies(self, actor: Actor, data: bytes) -> CookieFile:
        await self._require_room(actor)
        return await asyncio.to_thread(read_cookie_file, data)

    async def _require_room(self, actor: Actor) -> None:
        if refusal := (await self._orgs.get(actor.org_id)).refusal_to_write(uses_time=False):
            raise refusal

    async def _save(self, actor: Actor, profile_id: UUID | None, change: _Change) -> SavedProfile:
        """Writes a change to a profile, or with no id to a new one. Call it in a transaction."""
        org_id, browser = actor.org_id, change.browser
        await self._orgs.lock(org_id)
        fields = {**change.fields, "modified": now(), "modified_by": actor.user_id}
        if profile_id:
            before = (await self._profiles.claim(org_id, profile_id)).model_copy(update=fields)
        else:
            base_id = BrowserDetails.of(browser).base_profile_id if browser else None
            before = Profile(org_id=org_id, created_by=actor.user_id, base_id=base_id, **fields)
        after = await self._profiles.save(before, change.login)
        await self._orgs.charge_bytes(org_id, "profiles", after.size - before.size)
        if browser:
            await self._browsers.end(browser)
        return SavedProfile(after.id, (await self._orgs.get(org_id)).storage_quota_reached)
