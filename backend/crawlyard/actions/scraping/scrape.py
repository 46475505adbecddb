"""A scrape: checked, handed to the scraper, and charged."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic
from uuid import UUID, uuid4

from crawlyard.actions.egress import egress_policy
from crawlyard.actions.platform import Platform
from crawlyard.actions.scraping.derived_formats import add_derived_formats
from crawlyard.actions.scraping.scrape_checks import proxy_pool
from crawlyard.clients.scraper import GRACE_SECONDS
from crawlyard.clock import Deadline
from crawlyard.domain.orgs.org import Org
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, ScrapeCall, timed_out
from crawlyard.storage.turns import going_first
from crawlyard.urls.parse import hide_logins


@asynccontextmanager
async def metered_call(platform: Platform, org: Org, milliseconds: int) -> AsyncIterator[Deadline]:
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
        await _charge(platform, org.id, monotonic() - started)


async def scrape(
    platform: Platform,
    org_id: UUID,
    url: str,
    options: ScrapeOptions,
    deadline: Deadline,
    *,
    as_given: str | None = None,
    is_batch: bool = False,
) -> Document:
    """`url` has been parsed, and `options` checked."""
    pool = proxy_pool(options)
    call = ScrapeCall(
        org_id=org_id,
        seconds=deadline.left,
        is_batch=is_batch,
        url=url,
        egress=egress_policy(platform, verifies_tls=not options.skip_tls_verification),
        proxies=platform.settings.proxy_pools[pool] if pool else [],
        options=options,
    )
    document: Document = await platform.scraper.ask(call)
    document["metadata"] |= {
        "sourceURL": hide_logins(as_given or url),
        "scrapeId": str(uuid4()),
        "proxyUsed": pool or "basic",
        "creditsUsed": 1,
    }
    await add_derived_formats(platform, org_id, document, options, deadline, is_batch=is_batch)
    return document


async def _charge(platform: Platform, org_id: UUID, seconds: float) -> None:
    """In whole seconds, so that most calls write nothing."""
    whole, platform.unmetered_seconds[org_id] = divmod(
        platform.unmetered_seconds[org_id] + seconds, 1
    )
    if whole:
        with going_first():
            await platform.transaction(
                lambda: platform.orgs.charge_exec_seconds(org_id, int(whole), for_qa=False)
            )
