"""Opens and drives the browsers in which people log in. Each is a run with no item."""

import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.kinds.profile_browser import BrowserDetails
from crawlyard.actions.runs.live_queue import LiveQueues
from crawlyard.actions.runs.start import RunStarts
from crawlyard.capture.browser.devtools import sandbox_refusal
from crawlyard.clock import now
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid, NotFound, Throttled, Unavailable
from crawlyard.frontier.connection import QueueLost
from crawlyard.frontier.relay import Relay
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.remote_control import Navigate
from crawlyard.protocol.sessions import Login
from crawlyard.protocol.states import State
from crawlyard.urls.parse import split_login

MAX_PER_ORG = 5
LIFETIME_SECONDS = 3600


class StillStarting(Exception):
    """The browser is not ready yet, and the caller should ask again."""


@dataclass
class ProfileBrowsers:
    _orgs: OrgStore
    _profiles: ProfileStore
    _runs: RunStore
    _audit: AuditLog
    _capabilities: Capabilities
    _live_queues: LiveQueues
    _run_starts: RunStarts

    async def open(
        self,
        actor: Actor,
        url: str,
        *,
        base_id: UUID | None,
        channel: str,
        proxy_id: str | None,
        skip_tls_verification: bool = False,
    ) -> str:
        """Opens a browser at a URL, logged in as the base profile is, and returns its id.

        With `proxy_id` None, the base profile's proxy is used. With a blank one, none is.
        """
        actor.require(Role.CRAWLER)
        org_id = actor.org_id
        # Its worker would only die, and has no log in which to say why.
        if problem := await sandbox_refusal(self._capabilities.browser):
            raise Invalid("renderer_unavailable", f"{problem}.")

        async def write() -> str:
            org, proxy = await self._orgs.lock(org_id), proxy_id or None
            if base_id:
                try:
                    base = await self._profiles.get(org_id, base_id)
                except NotFound:
                    raise Invalid(
                        "invalid_base_profile", "profileId: there is no such profile."
                    ) from None
                if proxy_id is None:
                    proxy = base.proxy_id
            self._capabilities.require("browser", channel, proxy)
            if refusal := org.refusal_to_write():
                raise refusal
            others = await self._runs.active_in(org_id)
            if sum(BrowserDetails.fit(it) and not it.ending for it in others) >= MAX_PER_ORG:
                raise Throttled(
                    "too_many_browsers", f"An organisation may have {MAX_PER_ORG} browsers open."
                )
            run_id = f"browser-{secrets.token_hex(10)}"
            run = Run(
                id=run_id,
                details=BrowserDetails(
                    user_id=actor.user_id, start_url=split_login(url)[0], base_profile_id=base_id
                ),
                org_id=org_id,
                item_id=run_id,
                config=CrawlConfig(
                    renderer="browser", workers=1, skip_tls_verification=skip_tls_verification
                ),
                time_limit=LIFETIME_SECONDS,
                proxy_id=proxy,
                crawler_channel=channel,
            )
            await self._run_starts.add(run)
            return run_id

        return await self._audit.change(actor, "open_browser", write)

    async def get(self, actor: Actor, browser_id: str) -> Run:
        """Finds a browser for its opener alone, because passwords are typed there."""
        actor.require(Role.CRAWLER)
        return await self._use(actor.org_id, browser_id, actor.user_id)

    async def get_for_ticket(self, org_id: UUID, browser_id: str) -> Run:
        """Finds a browser for one who has shown a ticket, which only its opener is given."""
        return await self._use(org_id, browser_id, None)

    async def origins(self, actor: Actor, browser_id: str) -> list[str]:
        """The origins that the browser has visited. It raises `StillStarting` until it is ready."""
        async with self.reach(await self.get(actor, browser_id)) as (_, status):
            return list(status["origins"])

    async def navigate(self, actor: Actor, browser_id: str, url: str) -> None:
        async with self.reach(await self.get(actor, browser_id)) as (relay, _):
            await relay.send(Navigate(url=url))

        async def write() -> None:
            """No row changes, so the entry is all that there is to write."""

        await self._audit.change(actor, "navigate_browser", write, browser_id=browser_id)

    async def close(self, actor: Actor, browser_id: str) -> None:
        run = await self.get(actor, browser_id)
        await self._audit.change(
            actor, "close_browser", lambda: self.end(run), browser_id=browser_id
        )

    async def end(self, run: Run) -> None:
        await self._runs.request_ending(run, Ending(state=State.CANCELED))

    async def end_those_opened_by(self, org_id: UUID, opener_ids: Collection[UUID]) -> None:
        for run in await self._runs.active_in(org_id):
            if BrowserDetails.fit(run) and BrowserDetails.of(run).user_id in opener_ids:
                await self.end(run)

    async def read_login(self, run: Run) -> Login:
        """Asks the browser for its cookies and storage."""
        async with self.reach(run) as (relay, _):
            if (saved := await relay.ask_to_save()) is None:
                raise Unavailable("browser_not_answering", "The browser did not answer; try again.")
        return TypeAdapter(Login).validate_json(saved)

    @asynccontextmanager
    async def reach(self, run: Run) -> AsyncIterator[tuple[Relay, dict[str, Any]]]:
        """Gives the way to a browser, and its status."""
        try:
            async with self._live_queues.queue_of(run) as connection:
                relay = Relay(connection)
                if (status := await relay.status()) is None:
                    raise StillStarting
                yield relay, status
        except QueueLost:
            raise StillStarting from None

    async def _use(self, org_id: UUID, browser_id: str, user_id: UUID | None) -> Run:
        """Finds an open browser, and notes the use, which keeps it open."""
        run = await self._runs.find(org_id, browser_id)
        details = BrowserDetails.of(run) if run and BrowserDetails.fit(run) else None
        if not run or not details or run.ending or user_id not in (None, details.user_id):
            raise NotFound("no_such_browser", "There is no such browser, or it has closed.")
        if details.idle_seconds > 10:
            await self._runs.update_details(run, last_used=now())
        return run
