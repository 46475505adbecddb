"""The browsers in which people log in. Each is a run with one worker and no item."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.kinds.profile_browser import BrowserDetails
from crawlyard.actions.runs.live_queue import LiveQueues
from crawlyard.actions.runs.start import RunStarts
from crawlyard.actions.transactions import Transactions
from crawlyard.capture.browser.devtools import sandbox_refusal
from crawlyard.clock import now
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid, NotFound, Throttled
from crawlyard.frontier.connection import QueueLost
from crawlyard.frontier.relay import Relay
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import State
from crawlyard.urls.parse import split_login

MAX_PER_ORG = 5
LIFETIME_SECONDS = 3600


class StillStarting(Exception):
    pass


@dataclass
class ProfileBrowsers:
    _transactions: Transactions
    _orgs: OrgStore
    _profiles: ProfileStore
    _runs: RunStore
    _capabilities: Capabilities
    _live_queues: LiveQueues
    _run_starts: RunStarts

    async def open_browser(
        self,
        org_id: UUID,
        user_id: UUID,
        url: str,
        *,
        base_id: UUID | None,
        channel: str,
        proxy_id: str | None,
    ) -> str:
        """With `proxy_id` None, the base profile's proxy is used. With a blank one, none is."""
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
                    user_id=user_id, start_url=split_login(url)[0], base_profile_id=base_id
                ),
                org_id=org_id,
                item_id=run_id,
                config=CrawlConfig(renderer="browser", workers=1),
                time_limit=LIFETIME_SECONDS,
                proxy_id=proxy,
                crawler_channel=channel,
            )
            await self._run_starts.add(run)
            return run_id

        return await self._transactions.run(write)

    async def find_browser(self, org_id: UUID, browser_id: str, user_id: UUID | None) -> Run:
        """Only its opener may use it, because passwords are typed there. Use keeps it open."""
        run = await self._runs.find(org_id, browser_id)
        details = BrowserDetails.of(run) if run and BrowserDetails.fit(run) else None
        if not run or not details or run.ending or user_id not in (None, details.user_id):
            raise NotFound("no_such_browser", "There is no such browser, or it has closed.")
        if details.idle_seconds > 10:
            await self._runs.update_details(run, last_used=now())
        return run

    async def close_browser(self, run: Run) -> None:
        await self._runs.request_ending(run, Ending(state=State.CANCELED))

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
