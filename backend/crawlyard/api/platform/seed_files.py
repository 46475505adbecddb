from typing import Annotated, Any
from uuid import UUID

from fastapi import Query, Request
from pydantic import AliasChoices, Field

from crawlyard.actions.workflows.seed_files import SeedFileService
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.replies import Added, Success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.content.seed_file import LineNote
from crawlyard.domain.workflows.seed_files import SeedFileStore
from crawlyard.errors import TooLarge
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.settings import Settings

router = public_router("seed files", "/orgs/{oid}/files")
_RAW_BODY: dict[str, Any] = {
    "requestBody": {"content": {"text/plain": {"schema": {"type": "string"}}}}
}


class SeedFileOut(WireModel):
    id: UUID
    org_id: UUID = Field(alias="oid")
    type: str = "seedFile"
    name: str
    original_filename: str = Field(validation_alias=AliasChoices("name"))
    size: int
    sha256: str = Field(alias="hash")
    created: Timestamp
    user_id: UUID = Field(alias="userid")
    first_seed: str
    seed_count: int
    line_counts: dict[str, int]


class SeedFileFull(SeedFileOut):
    notes: list[LineNote]


class SeedFileAdded(Added, SeedFileFull):
    pass


@router.put("/seedFile", openapi_extra=_RAW_BODY)
async def upload_seed_file(
    filename: Annotated[str, Query(min_length=1, max_length=500)],
    request: Request,
    actor: Crawler,
    settings: Use[Settings],
    seed_file_service: Use[SeedFileService],
) -> SeedFileAdded:
    """`notes` lists each line that was repaired, rejected or a duplicate."""
    if refusal := actor.org.refusal_to_write(uses_time=False):
        raise refusal
    data = await _read_body(request, settings.max_seed_file_bytes)
    file = await seed_file_service.add_seed_file(actor.org_id, actor.user_id, filename, data)
    actor.audited.update(file_id=str(file.id), name=filename)
    return SeedFileAdded.model_validate(file)


@router.get("")
async def list_seed_files(
    actor: Viewer, window: Paging, seed_file_store: Use[SeedFileStore]
) -> Paged[SeedFileOut]:
    found = await seed_file_store.page(actor.org_id, window)
    return paged(map(SeedFileOut.model_validate, found.entries), found.total, window)


@router.get("/{file_id}")
async def get_seed_file(
    file_id: UUID, actor: Viewer, seed_file_store: Use[SeedFileStore]
) -> SeedFileFull:
    return SeedFileFull.model_validate(await seed_file_store.get(actor.org_id, file_id))


@router.delete("/{file_id}")
async def delete_seed_file(
    file_id: UUID, actor: Crawler, seed_file_service: Use[SeedFileService]
) -> Success:
    await seed_file_service.delete_seed_file(actor.org_id, file_id)
    return Success()


async def _read_body(request: Request, limit: int) -> bytes:
    too_large = TooLarge("seed_file_too_large", f"A seed file may have at most {limit} bytes.")
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise too_large
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        size += len(chunk)
        if size > limit:
            raise too_large
    return b"".join(chunks)
