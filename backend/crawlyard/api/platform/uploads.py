"""The routes that make an upload. `items` has those that it shares with crawls."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import Field, TypeAdapter, ValidationError

from crawlyard.actions.actor import Actor
from crawlyard.actions.uploads.objects import Pieces
from crawlyard.actions.uploads.service import NewUpload, UploadService
from crawlyard.api.access import Crawler
from crawlyard.api.errors import invalid_field
from crawlyard.api.file_bodies import form_files, hang_up, raw_file
from crawlyard.api.paging import split_commas
from crawlyard.api.platform.filters import Several
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.item import UploadDamage
from crawlyard.errors import Invalid
from crawlyard.protocol.wire import Ids, Language, Name, Tags, Text, WireModel

router = public_router("items", "/orgs/{oid}/uploads")
_TAGS, _IDS = TypeAdapter(Tags), TypeAdapter(Ids)
_FILE = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "properties": {"uploads": {"type": "array", "items": _FILE}},
    "required": ["uploads"],
}


class UploadAdded(WireModel):
    added: bool = True
    id: str
    storage_quota_reached: bool
    damage: list[UploadDamage] = Field([], exclude_if=lambda it: not it)


def _body(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


async def _described(
    _: Crawler,
    name: Name | None = None,
    description: Text | None = None,
    collections: Several = None,
    tags: Several = None,
    ocr: Annotated[
        bool | None, Query(description="Read scans and pictures. By default, if the server can.")
    ] = None,
    ocr_language: Annotated[Language | None, Query(alias="ocrLanguage")] = None,
) -> NewUpload:
    try:
        collection_ids = _IDS.validate_python(split_commas(collections))
    except ValidationError:
        raise Invalid("invalid_collection_id", "collections is a list of up to 100 ids.") from None
    try:
        tag_list = _TAGS.validate_python(split_commas(tags))
    except ValidationError as error:
        problem = error.errors()[0]
        raise invalid_field(problem["type"], ("query", "tags"), problem["msg"], None) from None
    return NewUpload(
        action="upload_form",
        name=name,
        description=description,
        tags=tag_list,
        collection_ids=collection_ids,
        ocr=ocr,
        ocr_language=ocr_language,
    )


Described = Annotated[NewUpload, Depends(_described)]


@router.put("/stream", openapi_extra=_body("application/octet-stream", _FILE))
async def upload_stream(
    filename: Annotated[str, Query(min_length=1, max_length=500)],
    request: Request,
    actor: Crawler,
    new: Described,
    uploads: Use[UploadService],
    replace_id: Annotated[str | None, Query(alias="replaceId", max_length=200)] = None,
) -> UploadAdded:
    """The body is a WACZ, a multi-WACZ, a WARC or an ARC. An unknown `replaceId` is ignored."""
    size = int(request.headers.get("Content-Length", 0))
    new = replace(new, action="upload_stream", replace_id=replace_id, declared_size=size)
    return await _upload(uploads, actor, new, raw_file(request, filename), request)


@router.put("/formdata", openapi_extra=_body("multipart/form-data", _FORM))
async def upload_form(
    request: Request,
    actor: Crawler,
    new: Described,
    uploads: Use[UploadService],
) -> UploadAdded:
    """All the files become one item."""
    return await _upload(uploads, actor, new, form_files(request, "uploads"), request)


async def _upload(
    uploads: UploadService, actor: Actor, new: NewUpload, pieces: Pieces, request: Request
) -> UploadAdded:
    added = await uploads.add(actor, new, pieces, partial(hang_up, request))
    return UploadAdded(
        id=added.item_id, storage_quota_reached=added.storage_quota_reached, damage=added.damage
    )
