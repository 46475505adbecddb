"""Serves archived pages as markdown."""

from collections.abc import AsyncIterator
from typing import Annotated
from uuid import UUID

import orjson
from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from crawlyard.actions.pages.markdown import ArchivedMarkdown
from crawlyard.api.access import Viewer
from crawlyard.api.download_names import attachment, item_stem
from crawlyard.api.platform.sections import Types, ViewedItem
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.scraping import Document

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
    markdown: Use[ArchivedMarkdown],
    main_only: MainOnly = True,
) -> Response:
    """Made from the archive, so nothing is fetched."""
    text = await markdown.of_page(actor, crawl_id, page_id, main_only=main_only)
    return MarkdownResponse(text, headers={"X-Content-Type-Options": "nosniff"})


@section_router.get(
    "/markdown.jsonl", response_class=Response, responses={200: {"content": {_LINES: {}}}}
)
async def export_markdown(
    item: ViewedItem,
    actor: Viewer,
    types: Types,
    markdown: Use[ArchivedMarkdown],
    main_only: MainOnly = True,
) -> Response:
    """A line for each page, in the order of capture: its `markdown` and its `metadata`."""
    windows = markdown.of_item(actor, item.id, types, main_only=main_only)
    # Made before the reply begins, so that an outage can still be told by its status.
    first: list[Document] = await anext(windows, [])

    async def lines() -> AsyncIterator[bytes]:
        documents = first
        while documents:
            yield b"".join(orjson.dumps(it, option=orjson.OPT_APPEND_NEWLINE) for it in documents)
            documents = await anext(windows, [])

    headers = attachment(f"{item_stem(item)}.jsonl")
    return StreamingResponse(lines(), headers=headers, media_type=_LINES)
