"""Serves an item's pages, and takes their reviews and notes."""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Query
from pydantic import BaseModel, Field

from crawlyard.actions.files.links import FileOut
from crawlyard.actions.pages.service import PageService
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.paging import Paged, Sorting, paged, split_commas
from crawlyard.api.platform.filters import Several
from crawlyard.api.platform.replies import Added, Deleted, Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.pages.store import PageFilter
from crawlyard.errors import Invalid
from crawlyard.protocol.wire import Text, Timestamp, WireModel
from crawlyard.retrieval.listings import PageInFile

router = public_router("pages", "/orgs/{oid}/crawls/{crawl_id}")
section_router = public_router("pages", "/{crawl_id}")
_VERDICTS = {"true": True, "false": False, "none": None}


class NoteOut(WireModel):
    id: UUID
    text: str
    created: Timestamp
    user_id: UUID = Field(alias="userid")
    user_name: str


class PageOut(WireModel):
    id: UUID
    org_id: UUID = Field(alias="oid")
    item_id: str = Field(alias="crawl_id")
    url: str
    title: str | None
    ts: Timestamp
    load_state: int
    status: int
    mime: str | None
    is_file: bool
    is_error: bool
    depth: int
    is_seed: bool
    filename: str | None = None
    fav_icon_url: str | None = None
    lane: str
    problem: str | None
    approved: bool | None
    reviewer_id: UUID | None = Field(alias="userid")
    modified: Timestamp | None
    notes: list[NoteOut]


class Replayable(WireModel):
    """What ReplayWeb.page reads."""

    resources: list[FileOut] = []
    initial_pages: list[PageOut] = []
    pages_query_url: str | None = None
    download_url: str | None = None


class Verdict(WireModel):
    approved: bool | None


class NewNote(WireModel):
    text: Text


class NoteChange(NewNote):
    id: UUID


class NoteIds(BaseModel):
    delete_list: list[UUID] = Field(max_length=1000)


class NoteAdded(Added):
    data: NoteOut


class NoteUpdated(Updated):
    data: NoteOut


async def _filter(
    search: Annotated[str | None, Query(max_length=1000)] = None,
    url: str | None = None,
    url_prefix: Annotated[str | None, Query(alias="urlPrefix", max_length=4000)] = None,
    ts: datetime | None = None,
    is_seed: Annotated[bool | None, Query(alias="isSeed")] = None,
    depth: Annotated[int | None, Query(ge=0, le=10**9)] = None,
    reviewed: bool | None = None,
    approved: Several = None,
    has_notes: Annotated[bool | None, Query(alias="hasNotes")] = None,
) -> PageFilter:
    verdicts = [name.lower() for name in split_commas(approved)]
    if not _VERDICTS.keys() >= set(verdicts):
        raise Invalid("invalid_approved", "approved is a list of true, false and none.")
    if ts and not 1970 <= ts.year <= 9000:
        raise Invalid("invalid_ts", "ts must lie between the years 1970 and 9000.")
    return PageFilter(
        search=search,
        url=url,
        url_prefix=url_prefix,
        ts=ts.replace(tzinfo=ts.tzinfo or UTC) if ts else None,
        is_seed=is_seed,
        depth=depth,
        reviewed=reviewed,
        approved=[_VERDICTS[name] for name in verdicts],
        has_notes=has_notes,
    )


Wanted = Annotated[PageFilter, Depends(_filter)]


@section_router.get("/pagesSearch", name="search_pages")
@section_router.get("/pages")
async def list_pages(
    crawl_id: str, actor: Viewer, wanted: Wanted, window: Sorting, pages: Use[PageService]
) -> Paged[PageOut]:
    found = await pages.matching(actor, crawl_id, wanted, window)
    return paged([page_out(it) for it in found.entries], found.total, window)


@section_router.get("/pages/{page_id}")
async def get_page(crawl_id: str, page_id: UUID, actor: Viewer, pages: Use[PageService]) -> PageOut:
    return page_out(await pages.get_in_file(actor, crawl_id, page_id))


@router.patch("/pages/{page_id}")
async def review_page(
    crawl_id: str, page_id: UUID, body: Verdict, actor: Crawler, pages: Use[PageService]
) -> Updated:
    await pages.review(actor, crawl_id, page_id, body.approved)
    return Updated()


@router.post("/pages/{page_id}/notes")
async def add_note(
    crawl_id: str, page_id: UUID, body: NewNote, actor: Crawler, pages: Use[PageService]
) -> NoteAdded:
    note = await pages.add_note(actor, crawl_id, page_id, body.text)
    return NoteAdded(data=NoteOut.model_validate(note))


@router.patch("/pages/{page_id}/notes")
async def edit_note(
    crawl_id: str, page_id: UUID, body: NoteChange, actor: Crawler, pages: Use[PageService]
) -> NoteUpdated:
    note = await pages.edit_note(actor, crawl_id, page_id, body.id, body.text)
    return NoteUpdated(data=NoteOut.model_validate(note))


@router.post("/pages/{page_id}/notes/delete")
async def delete_notes(
    crawl_id: str, page_id: UUID, body: NoteIds, actor: Crawler, pages: Use[PageService]
) -> Deleted:
    await pages.delete_notes(actor, crawl_id, page_id, body.delete_list)
    return Deleted()


def page_out(listed: PageInFile) -> PageOut:
    out = PageOut.model_validate(listed.page)
    out.filename = listed.filename
    return out
