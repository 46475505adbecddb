"""A job's documents over a WebSocket, as they come."""

import asyncio
from contextlib import suppress
from typing import Any

import orjson
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.jobs.service import JobService
from crawlyard.api.firecrawl.access import key_holder, subprotocol
from crawlyard.api.firecrawl.jobs import PAGE_SIZE, kind_in
from crawlyard.api.services import Use
from crawlyard.domain.jobs.job import JobStatus
from crawlyard.domain.jobs.results import ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import CrawlyardError
from crawlyard.storage.mongo import DatabaseAway

router = APIRouter()
POLL_SECONDS = 0.25
CATCH_UP_DOCUMENTS, CATCH_UP_BYTES = 10, 2**19
"""Some clients take no frame over a megabyte, so the rest come one by one."""
_CANCELLED = '{"type": "error", "error": "The job was cancelled."}'


@router.websocket("/crawl/{job_id}")
@router.websocket("/batch/scrape/{job_id}")
async def watch_job(
    socket: WebSocket,
    job_id: str,
    result_store: Use[ResultStore],
    job_store: Use[JobStore],
    authentication: Use[Authentication],
    job_service: Use[JobService],
) -> None:
    # A client that offered a subprotocol hangs up unless the reply names it.
    await socket.accept(subprotocol(socket))
    following = asyncio.create_task(
        _follow(socket, job_id, result_store, job_store, authentication, job_service)
    )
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


async def _follow(
    socket: WebSocket,
    job_id: str,
    result_store: ResultStore,
    job_store: JobStore,
    authentication: Authentication,
    job_service: JobService,
) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # The second is for a send after a close.
        ending = None
        # Without a last frame, clients go on by polling.
        with suppress(DatabaseAway):
            try:
                ending = await _send_documents(
                    socket, job_id, result_store, job_store, authentication, job_service
                )
            except CrawlyardError as error:
                await _send(socket, type="error", error=str(error))
        # JavaScript's v1 client reads the reason as one more frame, and knows no `cancelled`.
        await socket.close(reason=_CANCELLED if ending == "cancelled" else "{}")


async def _send_documents(
    socket: WebSocket,
    job_id: str,
    result_store: ResultStore,
    job_store: JobStore,
    authentication: Authentication,
    job_service: JobService,
) -> JobStatus:
    """Until the job ends, and returns how it did."""
    sent: int | None = None
    while True:
        actor = await key_holder(authentication, socket, Role.VIEWER)  # It may be revoked.
        job = await job_store.get(actor.org_id, job_id, kind_in(socket.scope["path"]))
        if sent is None:
            documents = await result_store.documents(job, 0, CATCH_UP_DOCUMENTS)
            while len(orjson.dumps(documents)) > CATCH_UP_BYTES:
                documents.pop()
            # With any other status, clients would stop reading here.
            so_far = {**await job_service.progress_of(job), "status": "scraping", "data": documents}
            await _send(socket, type="catchup", data=so_far)
            sent = len(documents)
        if documents := await result_store.documents(job, sent, PAGE_SIZE):
            for document in documents:
                await _send(socket, type="document", data=document)
            sent += len(documents)
            continue
        if job.status == "failed":
            await _send(socket, type="error", error=job.error)
            return job.status
        if not job.is_active:
            kind = "done" if job.status == "completed" else "cancelled"
            await _send(socket, type=kind, data=await job_service.progress_of(job))
            return job.status
        await asyncio.sleep(POLL_SECONDS)


async def _send(socket: WebSocket, **frame: Any) -> None:
    await socket.send_text(orjson.dumps(frame).decode())
