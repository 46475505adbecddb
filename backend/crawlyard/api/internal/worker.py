"""The routes through which a worker gets its instructions and hands in its work."""

from typing import Annotated, Any, TypeVar
from uuid import UUID

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import TypeAdapter, ValidationError

from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.runs.commits import Commits
from crawlyard.actions.runs.recall import Recall
from crawlyard.actions.runs.worker_access import WorkerAccess
from crawlyard.actions.runs.worker_directions import WorkerDirections
from crawlyard.api.internal.older_workers import older_fields
from crawlyard.api.ranges import Content, serve_content
from crawlyard.api.services import Use
from crawlyard.domain.runs.credentials import RunClaim
from crawlyard.errors import Invalid
from crawlyard.protocol.messages import (
    Commit,
    Directions,
    Heartbeat,
    Receipt,
    RunSpec,
    UploadRequest,
)
from crawlyard.protocol.originals import OriginalsRequest

router = APIRouter(prefix="/internal/run", include_in_schema=False)
Message = TypeVar("Message")
_ADAPTERS: dict[type, TypeAdapter[Any]] = {
    kind: TypeAdapter(kind)
    for kind in (
        Commit,
        Directions,
        Heartbeat,
        OriginalsRequest,
        Receipt,
        RunSpec,
        UploadRequest,
        list,
        dict,
    )
}


async def _claim(
    access: Use[WorkerAccess], authorization: Annotated[str, Header()] = ""
) -> RunClaim:
    return access.claim_of(authorization.removeprefix("Bearer "))


Claim = Annotated[RunClaim, Depends(_claim)]


@router.post("/spec")
async def spec(claim: Claim, directions: Use[WorkerDirections]) -> Response:
    spec = await directions.run_spec(claim)
    return _reply(_ADAPTERS[RunSpec].dump_python(spec, mode="json") | older_fields(spec))


@router.post("/heartbeat")
async def heartbeat(claim: Claim, directions: Use[WorkerDirections], request: Request) -> Response:
    return _reply(await directions.answer_heartbeat(claim, await _read(request, Heartbeat)))


@router.post("/uploads")
async def upload_urls(claim: Claim, commits: Use[Commits], request: Request) -> Response:
    return _reply(await commits.upload_urls(claim, await _read(request, UploadRequest)))


@router.post("/commit")
async def commit(claim: Claim, commits: Use[Commits], request: Request) -> Response:
    return _reply(await commits.commit_segment(claim, await _read(request, Commit)))


@router.post("/originals")
async def originals(claim: Claim, recall: Use[Recall], request: Request) -> Response:
    return Response(await recall.originals(claim, await _read(request, OriginalsRequest)))


@router.post("/original")
async def original(claim: Claim, recall: Use[Recall], request: Request) -> Response:
    return StreamingResponse(await recall.record(claim, await _read(request, OriginalsRequest)))


@router.api_route("/archives/{file_id}", methods=["GET", "HEAD"])
async def read_archive(
    file_id: UUID,
    claim: Claim,
    access: Use[WorkerAccess],
    streams: Use[CheckedStreams],
    request: Request,
) -> Response:
    async with access.reading_file(claim, file_id) as file:
        return await serve_content(request, streams, Content.of_file(file), {})


async def _read(request: Request, kind: type[Message]) -> Message:
    """Parses a message straight from the bytes, which is several times faster for a commit."""
    try:
        message: Message = _ADAPTERS[kind].validate_json(await request.body())
    except ValidationError as error:
        raise Invalid("invalid_message", str(error)[:2000]) from None
    return message


def _reply(message: object) -> Response:
    return Response(_ADAPTERS[type(message)].dump_json(message), media_type="application/json")
