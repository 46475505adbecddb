"""Takes a file to the scraper: a small one in the call, and a large one by way of the bucket."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO
from uuid import UUID, uuid4

from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import Deadline
from crawlyard.domain.tasks.payloads import DropStaged
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.domain.tickets.store import TicketStore
from crawlyard.errors import Forbidden
from crawlyard.protocol.parsing import MAX_INLINE_BYTES, ParseCall, Ticket
from crawlyard.protocol.scraping import Document
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Location, Storages

STAGED_SECONDS = 3600


@dataclass
class DocumentSender:
    _storages: Storages
    _scraper: ScraperClient
    _tasks: TaskStore
    _tickets: TicketStore

    async def send_document(self, call: ParseCall, file: IO[bytes]) -> Document:
        size, deadline = file.seek(0, os.SEEK_END), Deadline(call.seconds)
        file.seek(0)
        if size <= MAX_INLINE_BYTES:
            document = await self._scraper.ask(call, file.read())
        else:
            async with self._staged(call.org_id, file, size) as ticket:
                call = call.model_copy(update={"ticket": ticket, "seconds": deadline.left})
                document = await self._scraper.ask(call)
        return dict(document)

    async def open_staged(self, secret: str) -> tuple[AsyncIterator[bytes], int]:
        """Spends a ticket, and gives the bytes and the size of the document that it is for."""
        redeemed = await self._tickets.redeem(secret)
        if redeemed is None:
            raise Forbidden("invalid_ticket", "The ticket is unknown, spent or expired.")
        location, size = redeemed
        return self._storages.of(location).stream(location.key, 0, size), size

    async def drop_staged(self, task: Task[DropStaged]) -> None:
        await self._storages.delete_under(task.details.key)

    @asynccontextmanager
    async def _staged(self, org_id: UUID, file: IO[bytes], size: int) -> AsyncIterator[Ticket]:
        key = object_keys.staged(org_id, uuid4())
        # For the case that this process dies, or is cancelled while the object is being written.
        clearing = await self._tasks.add(org_id, DropStaged(key=key), STAGED_SECONDS)
        location = Location(self._storages.for_writing(org_id), key)
        await asyncio.to_thread(
            self._storages.of(location).write, key, iter(partial(file.read, 2**20), b"")
        )
        try:
            yield await self._tickets.issue(org_id, location, size)
        finally:
            await self._storages.delete(location)
            await self._tasks.finish(clearing)
