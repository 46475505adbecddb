"""Saves and deletes login profiles."""

import asyncio
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter

from crawlyard.actions.kinds.profile_browser import BrowserDetails
from crawlyard.actions.profiles.browsers import ProfileBrowsers
from crawlyard.actions.transactions import Transactions
from crawlyard.capture.cookie_file import CookieFile, read_cookie_file
from crawlyard.clock import now
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import Profile, ProfileStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.workflow import Workflow
from crawlyard.errors import Invalid, Unavailable
from crawlyard.protocol.sessions import Login


@dataclass
class ProfileService:
    _transactions: Transactions
    _orgs: OrgStore
    _profiles: ProfileStore
    _runs: RunStore
    _workflows: WorkflowStore
    _profile_browsers: ProfileBrowsers

    async def save_profile(
        self,
        org_id: UUID,
        user_id: UUID,
        profile_id: UUID | None,
        browser_id: str | None,
        fields: dict[str, Any],
    ) -> UUID:
        """With a browser, its login replaces the profile's, and it is closed."""
        if profile_id:
            await self._profiles.get(org_id, profile_id)
        run = login = None
        if browser_id:
            run = await self._profile_browsers.find_browser(org_id, browser_id, user_id)
            await self._require_room(org_id)
            async with self._profile_browsers.reach(run) as (relay, _):
                if (saved := await relay.ask_to_save()) is None:
                    raise Unavailable(
                        "browser_not_answering", "The browser did not answer; try again."
                    )
            login = TypeAdapter(Login).validate_json(saved)
            fields = {"crawler_channel": run.crawler_channel, "proxy_id": run.proxy_id, **fields}
        return await self._store(org_id, user_id, profile_id, fields, login, run)

    async def import_cookies(
        self,
        org_id: UUID,
        user_id: UUID,
        profile_id: UUID | None,
        data: bytes,
        fields: dict[str, Any],
    ) -> tuple[UUID, CookieFile]:
        """Saves the login in a cookie file as a new profile, or in place of a profile's own."""
        if profile_id:
            await self._profiles.get(org_id, profile_id)
        await self._require_room(org_id)
        file = await asyncio.to_thread(read_cookie_file, data)
        return await self._store(org_id, user_id, profile_id, fields, file.login), file

    async def delete_profile(self, org_id: UUID, profile_id: UUID) -> list[Workflow]:
        """Returns the workflows that use it, in which case it stays."""

        async def write() -> list[Workflow]:
            profile = await self._profiles.claim(org_id, profile_id)
            users = await self._workflows.with_profile(org_id, profile_id)
            if users:
                return users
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
            return []

        return await self._transactions.run(write)

    async def _require_room(self, org_id: UUID) -> None:
        if refusal := (await self._orgs.get(org_id)).refusal_to_write(uses_time=False):
            raise refusal

    async def _store(
        self,
        org_id: UUID,
        user_id: UUID,
        profile_id: UUID | None,
        fields: dict[str, Any],
        login: Login | None,
        run: Run | None = None,
    ) -> UUID:
        async def write() -> UUID:
            await self._orgs.lock(org_id)
            changes = {**fields, "modified": now(), "modified_by": user_id}
            if profile_id:
                before = (await self._profiles.claim(org_id, profile_id)).model_copy(update=changes)
            else:
                base_id = BrowserDetails.of(run).base_profile_id if run else None
                before = Profile(org_id=org_id, created_by=user_id, base_id=base_id, **changes)
            after = await self._profiles.save(before, login)
            await self._orgs.charge_bytes(org_id, "profiles", after.size - before.size)
            if run:
                await self._profile_browsers.close_browser(run)
            return after.id

        return await self._transactions.run(write)
