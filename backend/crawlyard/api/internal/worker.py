"""A worker's token opens these routes, for its own run and epoch, and nothing else."""

import re
from typing import Annotated, Any, TypeVar
from uuid import UUID

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import TypeAdapter, ValidationError

from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.runs.commits import Commits
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.runs.worker_directions import WorkerDirections
from crawlyard.api.internal.older_workers import older_fields
from crawlyard.api.ranges import Content, ranged_response
from crawlyard.api.services import Use
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.runs.credentials import RunClaim, read_run_token
from crawlyard.domain.runs.run import Ending
from crawlyard.domain.runs.segments import SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import FileDamaged, Invalid, NotFound
from crawlyard.keys import Keys
from crawlyard.protocol.messages import (
    Commit,
    Directions,
    Heartbeat,
    Receipt,
    RunSpec,
    UploadRequest,
)
from crawlyard.protocol.states import State
from crawlyard.storage import object_keys
from crawlyard.storage.objects import ObjectStore

router = APIRouter(prefix="/internal/run", include_in_schema=False)
MAX_SEGMENT_BYTES = 2**40
Message = TypeVar("Message")
_ADAPTERS: dict[type, TypeAdapter[Any]] = {
    kind: TypeAdapter(kind)
    for kind in (Commit, Directions, Heartbeat, Receipt, RunSpec, UploadRequest, list, dict)
}


async def _claim(keys: Use[Keys], authorization: Annotated[str, Header()] = "") -> RunClaim:
    return read_run_token(keys, authorization.removeprefix("Bearer "))


Claim = Annotated[RunClaim, Depends(_claim)]


@router.post("/spec")
async def spec(claim: Claim, worker_directions: Use[WorkerDirections]) -> Response:
    spec = await worker_directions.run_spec(await worker_directions.open_run(claim))
    return _reply(_ADAPTERS[RunSpec].dump_python(spec, mode="json") | older_fields(spec))


@router.post("/heartbeat")
async def heartbeat(
    claim: Claim, worker_directions: Use[WorkerDirections], request: Request
) -> Response:
    message = await _read(request, Heartbeat)
    return _reply(
        await worker_directions.answer_heartbeat(await worker_directions.open_run(claim), message)
    )


@router.post("/uploads")
async def upload_urls(
    claim: Claim,
    object_store: Use[ObjectStore],
    segment_store: Use[SegmentStore],
    worker_directions: Use[WorkerDirections],
    request: Request,
) -> Response:
    run = await worker_directions.open_run(claim)
    message = await _read(request, UploadRequest)
    _check_segment(message)
    if await segment_store.find(run.org_id, run.id, message.segment_id):
        raise Invalid("segment_committed", "A committed segment cannot be written again.")
    urls, md5s = [], dict(enumerate(message.md5s))
    for number in range(len(message.layout.part_sizes())):
        key = object_keys.segment_part(run.org_id, run.id, message.segment_id, number)
        urls.append(await object_store.upload_url(key, md5s.get(number)))
    return _reply(urls)


@router.post("/commit")
async def commit(claim: Claim, commits: Use[Commits], request: Request) -> Response:
    message = await _read(request, Commit)
    _check_segment(message)
    return _reply(await commits.commit_segment(claim, message))


@router.api_route("/archives/{file_id}", methods=["GET", "HEAD"])
async def read_archive(
    file_id: UUID,
    claim: Claim,
    file_store: Use[FileStore],
    run_store: Use[RunStore],
    kinds: Use[RunKinds],
    checked_streams: Use[CheckedStreams],
    file_damage: Use[FileDamage],
    worker_directions: Use[WorkerDirections],
    request: Request,
) -> Response:
    run = await worker_directions.open_run(claim)
    file = await file_store.find(run.org_id, file_id)
    if file is None or file.item_id != kinds.of(run).readable_item_id(run):
        raise NotFound("file_not_found", "This run replays no such file.")
    try:
        return await ranged_response(
            request, checked_streams, file_damage, Content.of_file(file), {}
        )
    except FileDamaged as error:  # Low scores would blame the capture for it.
        await run_store.request_ending(run, Ending(state=State.FAILED, reason=str(error)))
        raise


def _check_segment(message: UploadRequest | Commit) -> None:
    size = message.layout.total_bytes if message.layout else 0
    if not re.fullmatch("[0-9a-f]{32}", message.segment_id) or size > MAX_SEGMENT_BYTES:
        raise Invalid("invalid_segment", "A segment has an id of 32 hex digits, and at most 1 TiB.")


async def _read(request: Request, kind: type[Message]) -> Message:
    """Straight from the bytes, which is several times faster for a commit of many rows."""
    try:
        message: Message = _ADAPTERS[kind].validate_json(await request.body())
    except ValidationError as error:
        raise Invalid("invalid_message", str(error)[:2000]) from None
    return message


def _reply(message: object) -> Response:
    return Response(_ADAPTERS[type(message)].dump_json(message), media_type="application/json")
