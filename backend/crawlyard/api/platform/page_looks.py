"""Serves a page's pictures, and how its replay differs from its capture."""

from typing import Any
from uuid import UUID

from fastapi import Response

from crawlyard.actions.crawls.qa_results import scoring_id
from crawlyard.actions.pages.page_looks import IMAGE_TYPES, Image, PageLooks
from crawlyard.api.access import Viewer
from crawlyard.api.platform.changes import DiffPiece
from crawlyard.api.platform.qa import QARun
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.wire import WireModel

section_router = public_router("pages", "/{crawl_id}/pages/{page_id}")
qa_router = public_router("qa", "/orgs/{oid}/crawls/{crawl_id}/qa/{qa_run_id}/pages/{page_id}")

_AN_IMAGE: dict[int | str, dict[str, Any]] = {200: {"content": {it: {} for it in IMAGE_TYPES}}}


class ReplayDiff(WireModel):
    diff: list[DiffPiece]
    """`removed` lines are only in the capture, and `added` ones only in the replay."""


@section_router.get("/thumbnail", response_class=Response, responses=_AN_IMAGE)
async def get_page_thumbnail(
    crawl_id: str, page_id: UUID, actor: Viewer, looks: Use[PageLooks]
) -> Response:
    return _served(await looks.captured_image(actor, crawl_id, page_id, "thumbnail"))


@section_router.get("/screenshot", response_class=Response, responses=_AN_IMAGE)
async def get_page_screenshot(
    crawl_id: str, page_id: UUID, actor: Viewer, looks: Use[PageLooks]
) -> Response:
    return _served(await looks.captured_image(actor, crawl_id, page_id, "view"))


@qa_router.get("/screenshot", response_class=Response, responses=_AN_IMAGE)
async def get_replay_screenshot(
    crawl_id: str, page_id: UUID, actor: Viewer, run: QARun, looks: Use[PageLooks]
) -> Response:
    return _served(await looks.replayed_image(actor, crawl_id, page_id, scoring_id(run)))


@qa_router.get("/diff")
async def get_replay_diff(
    crawl_id: str, page_id: UUID, actor: Viewer, run: QARun, looks: Use[PageLooks]
) -> ReplayDiff:
    pieces = await looks.replay_diff(actor, crawl_id, page_id, scoring_id(run))
    return ReplayDiff(diff=[DiffPiece.model_validate(it) for it in pieces])


def _served(image: Image) -> Response:
    # Not cached, because a patch gives the same page another capture.
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    return Response(image.content, headers=headers, media_type=image.mime)
