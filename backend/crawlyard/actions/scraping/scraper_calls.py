"""Hands a checked scrape to the scraper, and charges an organisation for the time of its calls."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic
from uuid import UUID, uuid4

from crawlyard.actions.egress import EgressRules
from crawlyard.actions.scraping.checks import proxy_pool
from crawlyard.actions.scraping.derived_formats import DerivedFormats
from crawlyard.actions.transactions import Transactions
from crawlyard.clients.scraper import GRACE_SECONDS, ScraperClient
from crawlyard.clock import Deadline
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, ScrapeCall, timed_out
from crawlyard.settings import Settings
from crawlyard.storage.turns import going_first
from crawlyard.urls.parse import hide_logins


@dataclass
class ScraperCalls:
    _settings: Settings
    _transactions: Transactions
    _orgs: OrgStore
    _scraper: ScraperClient
    _derived_formats: DerivedFormats
    _egress_rules: EgressRules

    def __post_init__(self) -> None:
        self._unmetered_seconds: defaultdict[UUID, float] = defaultdict(float)
        """What each organisation's scrapes have used, short of a whole second."""

    @asynccontextmanager
    async def metered(self, org: Org, milliseconds: int) -> AsyncIterator[Deadline]:
        """Refuses an organisation that may not crawl, keeps the deadline, and charges the time."""
        if refusal := org.refusal_to_write():
            raise refusal
        started = monotonic()
        try:
            async with asyncio.timeout(milliseconds / 1000 + GRACE_SECONDS):
                yield Deadline(milliseconds / 1000)
        except TimeoutError:
            raise timed_out() from None
        finally:
            await self._charge(org.id, monotonic() - started)

    async def scrape(
        self,
        org_id: UUID,
        url: str,
        options: ScrapeOptions,
        deadline: Deadline,
        *,
        as_given: str | None = None,
        is_batch: bool = False,
    ) -> Document:
        """Makes the document of one page. `url` has been parsed, and `options` checked."""
        pool = proxy_pool(options)
        call = ScrapeCall(
            org_id=org_id,
            seconds=deadline.left,
            is_batch=is_batch,
            url=url,
            egress=self._egress_rules.egress_policy(verifies_tls=not options.skip_tls_verification),
            proxies=self._settings.proxy_pools[pool] if pool else [],
            options=options,
        )
        document: Document = await self._scraper.ask(call)
        document["metadata"] |= {
            "sourceURL": hide_logins(as_given or url),
            "scrapeId": str(uuid4()),
            "proxyUsed": pool or "basic",
            "creditsUsed": 1,
        }
        await self._derived_formats.add_derived_formats(
            org_id, document, options, deadline, is_batch=is_batch
        )
        return document

    async def _charge(self, org_id: UUID, seconds: float) -> None:
        """Charges whole seconds only, so that most calls write nothing."""
        whole, self._unmetered_seconds[org_id] = divmod(
            self._unmetered_seconds[org_id] + seconds, 1
        )
        if whole:
            with going_first():
                await self._transactions.run(
                    lambda: self._orgs.charge_exec_seconds(org_id, int(whole), for_qa=False)
                )
