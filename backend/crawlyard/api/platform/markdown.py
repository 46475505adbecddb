"""Archived pages as markdown."""

from collections.abc import AsyncIterator
from typing import Annotated
from uuid import UUID

import orjson
from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.api.access import Viewer
from crawlyard.api.platform.pages import find_page
from crawlyard.api.platform.sections import ViewedItem
from crawlyard.api.ranges import attachment
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.documents.choice import parsers_of
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.errors import TimedOut, Unprocessable
from crawlyard.protocol.scrape_options import ScrapeOptions

section_router = public_router("pages", "/{crawl_id}")
MainOnly = Annotated[bool, Query(alias="onlyMainContent")]
_LINES = "application/jsonl"


class MarkdownResponse(Response):
    media_type = "text/markdown"


@section_router.get("/pages/{page_id}/markdown", response_class=MarkdownResponse)
async def get_page_markdown(
    crawl_id: str,
    page_id: UUID,
    actor: Viewer,
    item_store: Use[ItemStore],
    page_store: Use[PageStore],
    page_documents: Use[PageDocuments],
    readers: Use[CaptureReaders],
    main_only: MainOnly = True,
) -> Response:
    """Made from the archive, so nothing is fetched."""
    page = await find_page(item_store, page_store, actor, crawl_id, page_id)
    if (document := await page_documents.kept_document(page)) is None:
        item = await item_store.find(page.org_id, page.item_id) if page.is_file else None
        parsers = parsers_of(item.config if item else None)
        options = ScrapeOptions(only_main_content=main_only, parsers=parsers)
        with readers.open() as reader:
            document = await page_documents.page_document(reader, page, options, is_batch=False)
        if document["metadata"].get("deadline"):
            raise TimedOut("SCRAPE_TIMEOUT", "The file takes too long to be read on demand.")
    is_unread = document["metadata"].get("pagesUnread") and not document.get("markdown")
    if "markdown" not in document or is_unread:
        raise Unprocessable("no_markdown", document.get("warning"))
    return MarkdownResponse(document["markdown"], headers={"X-Content-Type-Options": "nosniff"})


@section_router.get(
    "/markdown.jsonl", response_class=Response, responses={200: {"content": {_LINES: {}}}}
)
async def export_markdown(
    item: ViewedItem, page_documents: Use[PageDocuments], main_only: MainOnly = True
) -> Response:
    """A line for each page, in the order of capture: its `markdown` and its `metadata`."""
    options = ScrapeOptions(only_main_content=main_only, parsers=parsers_of(item.config))
    windows = page_documents.item_documents(item.org_id, item.id, options)
    # Made before the reply begins, so that an outage can still be told by its status.
    first = [] if item.discarded else await anext(windows, [])

    async def lines() -> AsyncIterator[bytes]:
        documents = first
        while documents:
            yield b"".join(orjson.dumps(it, option=orjson.OPT_APPEND_NEWLINE) for it in documents)
            documents = await anext(windows, [])

    return StreamingResponse(lines(), headers=attachment(f"{item.id}.jsonl"), media_type=_LINES)
