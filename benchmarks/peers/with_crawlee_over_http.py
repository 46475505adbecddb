"""URL WIDTH: follows links and reads titles with Crawlee's Parsel crawler, and archives nothing."""

import logging
import sys
import time
from urllib.parse import urldefrag, urljoin

import uvloop
from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main(start: str, width: int) -> None:
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(
            min_concurrency=width, desired_concurrency=width, max_concurrency=width
        ),
        storage_client=MemoryStorageClient(),
        configure_logging=False,
        max_request_retries=0,
        use_session_pool=False,
        retry_on_blocked=False,
    )
    titles, seen = [], {start}

    @crawler.router.default_handler
    async def follow(context) -> None:
        if "html" not in context.http_response.headers.get("content-type", ""):
            return
        titles.append(context.selector.xpath("//title/text()").get())
        # Far cheaper than `enqueue_links`, which makes a Request of every link.
        hrefs = {it.partition("#")[0] for it in context.selector.root.xpath("//a/@href")}
        urls = {urldefrag(urljoin(context.request.url, it))[0] for it in hrefs} - seen
        seen.update(urls)
        await context.add_requests([it for it in urls if it.startswith(start)])

    started = time.perf_counter()
    await crawler.run([start])
    print(len(titles), time.perf_counter() - started)


logging.disable()
uvloop.run(main(sys.argv[1], int(sys.argv[2])))
