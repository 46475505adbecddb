"""Routes for uploading, listing and deleting seed files."""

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
from crawlyard.protocol.wire import Timestamp, WireModel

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
    seed_files: Use[SeedFileService],
) -> SeedFileAdded:
    """`notes` lists each line that was repaired, rejected or a duplicate."""
    size = int(request.headers.get("Content-Length", 0))
    return SeedFileAdded.model_validate(
        await seed_files.add(actor, filename, request.stream(), size)
    )


@router.get("")
async def list_seed_files(
    actor: Viewer, window: Paging, seed_files: Use[SeedFileService]
) -> Paged[SeedFileOut]:
    found = await seed_files.page(actor, window)
    return paged(map(SeedFileOut.model_validate, found.entries), found.total, window)


@router.get("/{file_id}")
async def get_seed_file(
    file_id: UUID, actor: Viewer, seed_files: Use[SeedFileService]
) -> SeedFileFull:
    return SeedFileFull.model_validate(await seed_files.get(actor, file_id))


@router.delete("/{file_id}")
async def delete_seed_file(
    file_id: UUID, actor: Crawler, seed_files: Use[SeedFileService]
) -> Success:
    await seed_files.delete(actor, file_id)
    return Success()
