"""Scrapes a page with the scraper role's code in this process, so no server is needed."""

import asyncio
import tempfile
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from uuid import uuid4

from crawlyard.actions.scraping.checks import parse_target
from crawlyard.capture.browser.program import browser_spec
from crawlyard.egress.connector import EgressPolicy
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, ScrapeCall, timed_out
from crawlyard.scraper.converter import Converter
from crawlyard.scraper.documents import Documents
from crawlyard.scraper.rendering import Renderer
from crawlyard.scraper.scrape import Scraper
from crawlyard.scraper.site_client import SiteClientFactory
from crawlyard.settings import Settings
from crawlyard.urls.parse import hide_logins


async def scrape_locally(url: str, options: ScrapeOptions, settings: Settings) -> Document:
    call = ScrapeCall(
        org_id=uuid4(),
        seconds=options.timeout / 1000,
        url=parse_target(url),
        egress=EgressPolicy(
            allow_private=settings.allow_private,
            platform_endpoints=settings.platform_endpoints,
            host_aliases=settings.host_aliases,
            extra_certificates=settings.ca_bundle.read_text() if settings.ca_bundle else None,
            verifies_tls=not options.skip_tls_verification,
        ),
        options=options,
    )
    async with AsyncExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="crawlyard-", ignore_cleanup_errors=True)
        scratch = Path(stack.enter_context(folder))
        converter = await stack.enter_async_context(Converter())
        documents = await stack.enter_async_context(aclosing(Documents(settings, scratch)))
        clients, renderer = SiteClientFactory(settings, scratch, stack), None
        if options.lane != "http" and (browser := browser_spec(settings)):
            renderer = await stack.enter_async_context(Renderer(browser, settings, scratch))
        try:
            async with asyncio.timeout(call.seconds):
                document = await Scraper(clients, converter, documents, renderer).answer(call, b"")
        except TimeoutError:
            raise timed_out() from None
    document["metadata"]["sourceURL"] = hide_logins(url)
    return document
