"""URL WIDTH: the least that an archiver can do. It fetches, finds links and compresses."""

import asyncio
import sys
import time
from tempfile import TemporaryFile
from urllib.parse import urljoin

import aiohttp
import uvloop
from isal import igzip
from selectolax.lexbor import LexborHTMLParser


async def main(start: str, width: int) -> None:
    queue: asyncio.Queue[str] = asyncio.Queue()
    queue.put_nowait(start)
    pages, seen = [], {start}

    async def work() -> None:
        while url := await queue.get():
            async with session.get(url) as reply:
                body = await reply.read()
            archive.write(igzip.compress(body, 2))
            if reply.content_type == "text/html":
                pages.append(url)
                hrefs = (it.attrs.get("href") or "" for it in LexborHTMLParser(body).tags("a"))
                for link in {urljoin(url, it) for it in {it.partition("#")[0] for it in hrefs}}:
                    if link.startswith(start) and link not in seen:
                        seen.add(link)
                        queue.put_nowait(link)
            queue.task_done()

    started = time.perf_counter()
    with TemporaryFile() as archive:
        async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as group:
            workers = [group.create_task(work()) for _ in range(width)]
            await queue.join()
            for worker in workers:
                worker.cancel()
    print(len(pages), time.perf_counter() - started)


uvloop.run(main(sys.argv[1], int(sys.argv[2])))
