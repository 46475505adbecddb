"""URL PAGES TABS CHROMIUM: follows links with Crawlee's Playwright crawler, and archives nothing.

It runs in an environment of its own, and prints the pages done and the seconds that they took.
"""

import asyncio
import sys
import time

from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main(url: str, pages: int, tabs: int, chromium: str) -> None:
    crawler = PlaywrightCrawler(
        max_requests_per_crawl=pages,
        concurrency_settings=ConcurrencySettings(
            min_concurrency=tabs, desired_concurrency=tabs, max_concurrency=tabs
        ),
        browser_launch_options={"executable_path": chromium, "chromium_sandbox": False},
        fingerprint_generator=None,
        storage_client=MemoryStorageClient(),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def follow(context) -> None:
        await context.page.title()
        await context.enqueue_links(strategy="same-origin")

    started = time.perf_counter()
    result = await crawler.run([url])
    print(result.requests_finished, time.perf_counter() - started)


asyncio.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]))
