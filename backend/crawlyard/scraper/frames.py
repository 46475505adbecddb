"""Fetches the frames of a scraped page, through the same guard and with the same cookies."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.frames import frame_source
from crawlyard.clock import Deadline
from crawlyard.content.frames import MAX_FRAME_BYTES
from crawlyard.content.html import Source
from crawlyard.scraper.site_client import SiteClient

FRAME_SECONDS = 10


async def fetch_frames(
    site_client: SiteClient, page_url: str, deadline: Deadline, urls: Sequence[str]
) -> list[Source | None]:
    """Fetches them all at once. One that fails or stalls is None, and costs the page nothing."""

    async def fetch(url: str) -> Source | None:
        request = Request(url, page_url, is_resource=True, session=site_client.session)
        request.is_too_large = lambda _, size: size > MAX_FRAME_BYTES
        with suppress(FetchFailed, NotFetched, TimeoutError):
            async with (
                asyncio.timeout(min(FRAME_SECONDS, deadline.left / 3)),
                site_client.navigator.open(request, MAX_ATTEMPTS, []) as response,
            ):
                return await asyncio.to_thread(frame_source, response)
        return None

    return await asyncio.gather(*map(fetch, urls))
