"""Serves archived pages as markdown: one page, or the feed of an item or a collection."""

from contextlib import aclosing
from typing import Annotated, Any
from uuid import UUID

import orjson
import structlog
from fastapi import Depends, Query, Response
from fastapi.responses import StreamingResponse
from starlette.types import Send

from crawlyard.actions.collections.catalog import CollectionCatalog
from crawlyard.actions.pages.feed import FeedRequest, FeedRow, MarkdownFeed, Windows
from crawlyard.actions.pages.markdown import ArchivedMarkdown
from crawlyard.api.access import Viewer
from crawlyard.api.download_names import attachment, item_stem, safe_stem
from crawlyard.api.platform.sections import Types, ViewedItem
from crawlyard.api.routing import WebUiOrigin, public_router
from crawlyard.api.services import Use
from crawlyard.errors import CrawlyardError

section_router = public_router("pages", "/{crawl_id}")
collection_router = public_router("collections", "/orgs/{oid}/collections/{coll_id}")
MainOnly = Annotated[bool, Query(alias="onlyMainContent")]
_LINES = "application/jsonl"
_ROWS: dict[int | str, dict[str, Any]] = {200: {"content": {_LINES: {}}}}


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


async def _feed_request(
    origin: WebUiOrigin,
    main_only: MainOnly = True,
    since: Annotated[
        str | None, Query(max_length=200, description="The crawl or upload whose rows you have.")
    ] = None,
    chunks: Annotated[bool, Query(description="Also cut each page at its headings.")] = False,
    delete_missing: Annotated[
        bool | None,
        Query(alias="deleteMissing", description="Whether a page that is absent is removed."),
    ] = None,
) -> FeedRequest:
    return FeedRequest(
        origin=origin,
        since=since,
        extent="main" if main_only else "whole",
        wants_chunks=chunks,
        deletes_missing=delete_missing,
    )


Wanted = Annotated[FeedRequest, Depends(_feed_request)]


@section_router.get("/markdown.jsonl", response_class=Response, responses=_ROWS)
async def export_markdown(
    item: ViewedItem, actor: Viewer, types: Types, feed: Use[MarkdownFeed], wanted: Wanted
) -> Response:
    """A line for each page, with its `op`, `url` and `markdown`. With `since`, only the changes."""
    windows = feed.of_item(actor, item.id, types, wanted)
    return _Feed(await anext(windows, []), windows, item_stem(item), wanted)


@collection_router.get("/markdown.jsonl", response_class=Response, responses=_ROWS)
async def export_collection_markdown(
    coll_id: UUID,
    actor: Viewer,
    catalog: Use[CollectionCatalog],
    feed: Use[MarkdownFeed],
    wanted: Wanted,
) -> Response:
    """A line for the newest good capture of each URL. With `since`, only what differs from it."""
    name = (await catalog.get(actor, coll_id)).collection.name
    windows = feed.of_collection(actor, coll_id, wanted)
    return _Feed(await anext(windows, []), windows, safe_stem(name, str(coll_id)), wanted)


class _Feed(StreamingResponse):
    """Its first rows are made before the reply begins, so that a refusal still has its status."""

    def __init__(self, first: list[FeedRow], rest: Windows, stem: str, wanted: FeedRequest) -> None:
        headers = attachment(f"{stem}{' changes' if wanted.since else ''}.jsonl")
        super().__init__((), headers=headers, media_type=_LINES)
        self._first = first
        self._rest = rest

    async def stream_response(self, send: Send) -> None:
        async def write(body: bytes, *, is_last: bool = False) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": not is_last})

        async with aclosing(self._rest):
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await write(_lines(self._first))
            self._first = []
            try:
                async for rows in self._rest:
                    await write(_lines(rows))
            except Exception as error:
                # The server breaks off a reply that is left unfinished. A proxy or a pipe can hide
                # that, so the last line is no JSON either.
                is_foreseen = isinstance(error, CrawlyardError)
                cause = str(error) if is_foreseen else "See the server's log."
                structlog.get_logger().error(
                    "a feed was broken off", error=str(error), exc_info=not is_foreseen
                )
                await write(f"The feed is incomplete. {cause}\n".encode())
                return
        await write(b"", is_last=True)


def _lines(rows: list[FeedRow]) -> bytes:
    lines = b"".join(orjson.dumps(it, option=orjson.OPT_APPEND_NEWLINE) for it in rows)
    # JSON allows these in a string, but httpx and `splitlines` would end the line there.
    for mark in "\x85\u2028\u2029":
        lines = lines.replace(mark.encode(), rb"\u%04x" % ord(mark))
    return lines
