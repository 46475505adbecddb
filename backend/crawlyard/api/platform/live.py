"""The routes that steer a crawl that has not ended, and show its queue."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import AfterValidator, Field

from crawlyard.actions.crawls.control import CrawlControl
from crawlyard.actions.crawls.exclusions import CrawlExclusions
from crawlyard.actions.crawls.queue_edits import QueueEdits
from crawlyard.actions.crawls.take_back import TrapTakeBack
from crawlyard.actions.crawls.trap_hints import TrapHints
from crawlyard.actions.runs.live_queue import LiveQueues
from crawlyard.api.access import Crawler
from crawlyard.api.errors import invalid_field
from crawlyard.api.platform.replies import Success
from crawlyard.api.platform.workflow_input import ScaleIn
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.runs.left_out import LeftOutKind
from crawlyard.protocol.wire import MAX_INTEGER, HttpUrl, WireModel
from crawlyard.settings import Settings
from crawlyard.urls.families import Shape
from crawlyard.urls.parse import MAX_URL_LENGTH, split_login

router = public_router("live control", "/orgs/{oid}/crawls/{crawl_id}")
MAX_URLS = 10_000
Offset = Annotated[int, Query(ge=0, le=10**9)]


def _without_login(url: str) -> str:
    if split_login(url)[1]:
        raise ValueError("a login belongs in the workflow's seeds")
    return url


PageUrl = Annotated[HttpUrl, AfterValidator(_without_login)]


class UrlsIn(WireModel):
    urls: list[PageUrl] = Field(min_length=1, max_length=MAX_URLS)


class UrlsAdded(Success):
    added: int
    not_added: dict[str, str]
    """By URL: `already_known`, `excluded`, `action` or `limit`."""


class Scaled(WireModel):
    scaled: int


class QueueOut(WireModel):
    total: int
    results: list[str]
    matched: list[str]


class QueueMatches(WireModel):
    total: int
    matched: list[str]
    next_offset: int
    next_cursor: int | None


class TrapHint(WireModel):
    pattern: str
    kind: Shape
    confidence: Literal["likely", "possible"]
    """`likely` rests on the text of captured pages, and `possible` on the URLs alone."""
    why: str
    queued: int
    """An estimate, if only a part of the queue was examined."""
    compared: int
    without_new_text: int
    examples: list[str]
    exclusion: str


class TrapLeftOut(WireModel):
    pattern: str
    kind: LeftOutKind
    why: str
    count: int
    examples: list[str]
    regex: str | None
    """For `config.allowTraps`. Null if these URLs cannot be taken back."""


class TrapsOut(WireModel):
    queued: int
    examined: int
    hints: list[TrapHint]
    left_out: list[TrapLeftOut]


class TrapIn(WireModel):
    pattern: str = Field(min_length=1, max_length=2 * MAX_URL_LENGTH)


class TrapTakenBack(WireModel):
    regex: str
    added: int
    patch: str | None
    """The patch that fetches them, if the crawl had ended."""


@router.post("/stop")
async def stop_crawl(crawl_id: str, actor: Crawler, control: Use[CrawlControl]) -> Success:
    await control.stop(actor, crawl_id)
    return Success()


@router.post("/cancel")
async def cancel_crawl(
    crawl_id: str, actor: Crawler, control: Use[CrawlControl], discard: bool = False
) -> Success:
    """What was captured is kept, unless `discard` is set."""
    await control.cancel(actor, crawl_id, discard=discard)
    return Success()


@router.post("/pause")
async def pause_crawl(crawl_id: str, actor: Crawler, control: Use[CrawlControl]) -> Success:
    await control.pause(actor, crawl_id)
    return Success()


@router.post("/resume")
async def resume_crawl(crawl_id: str, actor: Crawler, control: Use[CrawlControl]) -> Success:
    await control.resume(actor, crawl_id)
    return Success()


@router.post("/scale")
async def scale_crawl(
    crawl_id: str,
    body: ScaleIn,
    actor: Crawler,
    settings: Use[Settings],
    control: Use[CrawlControl],
) -> Scaled:
    workers = body.workers(settings)
    if workers is None:
        raise invalid_field("missing", ("body", "scale"), "Field required", None)
    await control.scale(actor, crawl_id, workers)
    return Scaled(scaled=workers)


@router.get("/queue")
async def read_queue(
    crawl_id: str,
    actor: Crawler,
    live_queues: Use[LiveQueues],
    offset: Offset,
    count: Annotated[int, Query(ge=0, le=MAX_URLS)],
    regex: str = "",
) -> QueueOut:
    stretch, matched = await live_queues.read_queue(actor, crawl_id, offset, count, regex)
    return QueueOut(total=stretch.total, results=stretch.urls, matched=matched)


@router.get("/queueMatchAll")
async def match_queue(
    crawl_id: str,
    actor: Crawler,
    live_queues: Use[LiveQueues],
    regex: str,
    offset: Offset = 0,
    cursor: Annotated[int | None, Query(ge=-MAX_INTEGER, le=MAX_INTEGER)] = None,
) -> QueueMatches:
    """To go on, pass `nextCursor` as `cursor`: unlike an offset, it holds while the queue moves."""
    found = await live_queues.match_queue(actor, crawl_id, regex, offset, cursor)
    return QueueMatches(
        total=found.total,
        matched=found.urls,
        next_offset=found.next_offset,
        next_cursor=found.next_cursor,
    )


@router.get("/traps")
async def list_trap_hints(crawl_id: str, actor: Crawler, trap_hints: Use[TrapHints]) -> TrapsOut:
    """The patterns that were left out as traps, and those in the queue that look like more."""
    return TrapsOut.model_validate(await trap_hints.find(actor, crawl_id))


@router.post("/traps/allow")
async def allow_trap(
    crawl_id: str, body: TrapIn, actor: Crawler, traps: Use[TrapTakeBack]
) -> TrapTakenBack:
    """Fetches the URLs that were left out under a pattern, and adds it to `config.allowTraps`."""
    return TrapTakenBack.model_validate(await traps.take_back(actor, crawl_id, body.pattern))


@router.post("/exclusions")
async def add_exclusion(
    crawl_id: str, regex: str, actor: Crawler, exclusions: Use[CrawlExclusions]
) -> Success:
    await exclusions.add(actor, crawl_id, regex)
    return Success()


@router.delete("/exclusions")
async def remove_exclusion(
    crawl_id: str, regex: str, actor: Crawler, exclusions: Use[CrawlExclusions]
) -> Success:
    await exclusions.remove(actor, crawl_id, regex)
    return Success()


@router.post("/urls")
async def add_urls(
    crawl_id: str, body: UrlsIn, actor: Crawler, queue_edits: Use[QueueEdits]
) -> UrlsAdded:
    fates = await queue_edits.add_urls(actor, crawl_id, body.urls)
    not_added = {url: fate for url, fate in fates.items() if fate != "queued"}
    return UrlsAdded(added=len(fates) - len(not_added), not_added=not_added)
