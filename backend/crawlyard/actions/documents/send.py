"""Takes a file to the scraper: a small one in the call, and a large one by way of the bucket."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import IO
from uuid import UUID, uuid4

from crawlyard.actions.platform import Platform
from crawlyard.clock import Deadline
from crawlyard.domain.tasks.store import Task
from crawlyard.protocol.parsing import MAX_INLINE_BYTES, ParseCall, Ticket
from crawlyard.protocol.scraping import Document
from crawlyard.storage import object_keys

STAGED_SECONDS = 3600


async def send_document(platform: Platform, call: ParseCall, file: IO[bytes]) -> Document:
    size, deadline = file.seek(0, os.SEEK_END), Deadline(call.seconds)
    file.seek(0)
    if size <= MAX_INLINE_BYTES:
        document = await platform.scraper.ask(call, file.read())
    else:
        async with _staged(platform, call.org_id, file, size) as ticket:
            call = call.model_copy(update={"ticket": ticket, "seconds": deadline.left})
            document = await platform.scraper.ask(call)
    return dict(document)


@asynccontextmanager
async def _staged(
    platform: Platform, org_id: UUID, file: IO[bytes], size: int
) -> AsyncIterator[Ticket]:
    key = object_keys.staged(org_id, uuid4())
    # For the case that this process dies, or is cancelled while the object is being written.
    clearing = await platform.tasks.add(org_id, "drop_staged", STAGED_SECONDS, key=key)
    await asyncio.to_thread(platform.objects.write, key, iter(partial(file.read, 2**20), b""))
    try:
        yield await platform.tickets.issue(org_id, key, size)
    finally:
        await platform.objects.delete([key])
        await platform.tasks.finish(clearing)


async def drop_staged(platform: Platform, task: Task) -> None:
    await platform.objects.delete([task.details["key"]])
