"""Sends a job's documents over a WebSocket, as they come."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import orjson
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.jobs.reports import JobProgress, JobReports
from crawlyard.api.firecrawl.access import key_holder, subprotocol
from crawlyard.api.firecrawl.jobs import PAGE_SIZE, Kind, state_of
from crawlyard.api.firecrawl.replies import without_nulls
from crawlyard.api.services import Use
from crawlyard.domain.jobs.job import JobStatus
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import CrawlyardError
from crawlyard.storage.mongo import DatabaseAway

router = APIRouter()
POLL_SECONDS = 0.25
CATCH_UP_DOCUMENTS, CATCH_UP_BYTES = 10, 2**19
"""Some clients take no frame over a megabyte, so the rest come one by one."""
_CANCELLED = '{"type": "error", "error": "The job was cancelled."}'
_Poll = Callable[[int, int], Awaitable[JobProgress]]
"""Reads the job's progress, given how many documents to skip and how many to give."""


@router.websocket("/crawl/{job_id}")
@router.websocket("/batch/scrape/{job_id}")
async def watch_job(
    socket: WebSocket,
    job_id: str,
    kind: Kind,
    authentication: Use[Authentication],
    reports: Use[JobReports],
) -> None:
    async def poll(skip: int, count: int) -> JobProgress:
        actor = await key_holder(authentication, socket, Role.VIEWER)  # The key may be revoked.
        return await reports.progress(actor, job_id, kind, skip=skip, count=count)

    # A client that offered a subprotocol hangs up unless the reply names it.
    await socket.accept(subprotocol(socket))
    following = asyncio.create_task(_follow(socket, poll))
    leaving = asyncio.create_task(_until_gone(socket))
    try:
        await asyncio.wait([following, leaving], return_when=asyncio.FIRST_COMPLETED)
        if following.done():
            following.result()
    finally:
        following.cancel()
        leaving.cancel()


async def _until_gone(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


async def _follow(socket: WebSocket, poll: _Poll) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # The second is for a send after a close.
        ending = None
        # Without a last frame, clients go on by polling.
        with suppress(DatabaseAway):
            try:
                ending = await _send_documents(socket, poll)
            except CrawlyardError as error:
                await _send(socket, type="error", error=str(error))
        # JavaScript's v1 client reads the reason as one more frame, and knows no `cancelled`.
        await socket.close(reason=_CANCELLED if ending == "cancelled" else "{}")


async def _send_documents(socket: WebSocket, poll: _Poll) -> JobStatus:
    """Sends each document and then a last frame, and returns how the job ended."""
    progress = await poll(0, CATCH_UP_DOCUMENTS)
    documents = progress.documents
    while len(orjson.dumps(documents)) > CATCH_UP_BYTES:
        documents.pop()
    # With any other status, clients would stop reading here.
    so_far = {**without_nulls(state_of(progress)), "status": "scraping", "data": documents}
    await _send(socket, type="catchup", data=so_far)
    sent = len(documents)
    while (progress := await poll(sent, PAGE_SIZE)).documents or progress.job.is_active:
        for document in progress.documents:
            await _send(socket, type="document", data=document)
        sent += len(progress.documents)
        if not progress.documents:
            await asyncio.sleep(POLL_SECONDS)
    job = progress.job
    if job.status == "failed":
        await _send(socket, type="error", error=job.error)
    else:
        ending = "done" if job.status == "completed" else "cancelled"
        await _send(socket, type=ending, data=without_nulls(state_of(progress)))
    return job.status


async def _send(socket: WebSocket, **frame: Any) -> None:
    await socket.send_text(orjson.dumps(frame).decode())
