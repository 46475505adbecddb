"""QA runs: starting and ending them, and reading their results."""

from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, Field

from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.crawls.qa import QaService, qa_not_found
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.links import DamagedFile, FileLinks, FileOut, Holder
from crawlyard.actions.items.downloads import DownloadService
from crawlyard.api.access import Crawler, Superuser, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.downloads import serve_download
from crawlyard.api.platform.pages import PageOut, Wanted, find_page, pages_out
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.clock import iso_seconds
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.item import Item, Stats
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.scores import Scored, ScoreName, ScoreStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.errors import Invalid
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.protocol.wire import Timestamp, WireModel

router = public_router("qa", "/orgs/{oid}/crawls/{crawl_id}/qa")
all_orgs_router = public_router("superuser", "/orgs/all/crawls/{crawl_id}/qa")

MAX_THRESHOLDS = 100
Bound = Annotated[float | None, Query(allow_inf_nan=False)]


class Started(WireModel):
    started: str


class RunIds(BaseModel):
    qa_run_ids: list[str] = Field(max_length=1000)


class RunsDeleted(WireModel):
    deleted: int


class QARunOut(WireModel):
    id: str
    user_name: str = ""
    started: Timestamp
    finished: Timestamp | None
    state: State
    state_reason: str | None
    exec_seconds: int = Field(alias="crawlExecSeconds")
    stats: Stats
    damaged_files: list[DamagedFile] = []


class QARunFull(QARunOut):
    user_id: UUID = Field(alias="userid")
    image: str
    file_size: int
    file_count: int
    files: list[str] = []
    errors: list[str] = []
    resources: list[FileOut] = []


class ActiveRun(WireModel):
    qa: QARunOut | None


class Bucket(WireModel):
    lower_boundary: str
    count: int


class Histograms(WireModel):
    screenshot_match: list[Bucket]
    text_match: list[Bucket]


class ScoresOut(WireModel):
    screenshot_match: float | None
    text_match: float | None
    resource_counts: dict[str, int] | None


class ScoredPage(PageOut):
    qa: ScoresOut | None = None


async def _run(
    crawl_id: str,
    qa_run_id: str,
    actor: Viewer,
    item_store: Use[ItemStore],
    qa_service: Use[QaService],
) -> Item:
    return await qa_service.qa_run(await item_store.get(actor.org_id, crawl_id), qa_run_id)


QARun = Annotated[Item, Depends(_run)]


@router.post("/start", name="start_qa")
async def start(crawl_id: str, actor: Crawler, qa_service: Use[QaService]) -> Started:
    return Started(started=await qa_service.start_qa(actor.org_id, crawl_id, actor.user_id))


@router.post("/stop")
async def stop_qa(crawl_id: str, actor: Crawler, qa_service: Use[QaService]) -> Success:
    await qa_service.end_qa(actor.org_id, crawl_id, State.STOPPED_BY_USER)
    return Success()


@router.post("/cancel")
async def cancel_qa(crawl_id: str, actor: Crawler, qa_service: Use[QaService]) -> Success:
    await qa_service.end_qa(actor.org_id, crawl_id, State.CANCELED)
    return Success()


@router.post("/delete")
async def delete_qa(
    crawl_id: str, body: RunIds, actor: Crawler, qa_service: Use[QaService]
) -> RunsDeleted:
    actor.audited.update(qa_run_ids=body.qa_run_ids)
    return RunsDeleted(
        deleted=await qa_service.delete_qa_runs(actor.org_id, crawl_id, body.qa_run_ids)
    )


@router.get("")
async def list_qa_runs(
    crawl_id: str,
    actor: Viewer,
    item_store: Use[ItemStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
    skip_failed: Annotated[bool, Query(alias="skipFailed")] = False,
) -> list[QARunOut]:
    await item_store.get(actor.org_id, crawl_id)
    runs = await item_store.qa_runs(actor.org_id, crawl_id)
    return await _runs_out(
        actor_names, file_links, [it for it in runs if it.state in SUCCESSFUL or not skip_failed]
    )


@router.get("/activeQA")
async def get_active_qa_run(
    crawl_id: str,
    actor: Viewer,
    item_store: Use[ItemStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
) -> ActiveRun:
    runs = await list_qa_runs(crawl_id, actor, item_store, actor_names, file_links)
    return ActiveRun(qa=next((it for it in runs if it.finished is None), None))


@router.get("/{qa_run_id}/replay.json")
async def get_qa_run(
    run: QARun,
    actor: Viewer,
    file_store: Use[FileStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
) -> QARunFull:
    return await _with_files(file_store, actor_names, file_links, run, Holder.of(actor))


async def _with_files(
    file_store: FileStore, actor_names: ActorNames, file_links: FileLinks, run: Item, holder: Holder
) -> QARunFull:
    if run.finished is None:
        raise qa_not_found()
    full = QARunFull.model_validate(run)
    full.user_name = (await actor_names.actors([run.user_id]))[run.user_id].name
    full.damaged_files = (await file_links.damaged_files([run]))[run.id]
    full.resources = [
        file_links.file_out(it, holder) for it in await file_store.of_item(run.org_id, run.id)
    ]
    return full


@all_orgs_router.get("/{qa_run_id}/replay.json")
async def get_qa_run_in_any_org(
    crawl_id: str,
    qa_run_id: str,
    user: Superuser,
    file_store: Use[FileStore],
    item_store: Use[ItemStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
    qa_service: Use[QaService],
) -> QARunFull:
    crawl = await item_store.get_in_all_orgs(crawl_id)
    run = await qa_service.qa_run(crawl, qa_run_id)
    return await _with_files(file_store, actor_names, file_links, run, Holder(member=user.id))


@router.get("/{qa_run_id}/download", response_class=Response)
async def download_qa_run(
    run: QARun,
    request: Request,
    actor: Viewer,
    checked_streams: Use[CheckedStreams],
    download_service: Use[DownloadService],
) -> Response:
    if run.finished is None:
        raise Invalid("qa_run_not_finished", "This QA run has not finished.")
    if not run.file_count:
        raise Invalid("qa_run_no_resources", "This QA run has no files.")
    name = f"qa-{iso_seconds(run.finished).replace(':', '')}-crawl-{run.subject_id}.wacz"
    return await serve_download(
        checked_streams,
        download_service,
        actor,
        run.id,
        name,
        request,
        prefer_single=False,
    )


@router.get("/{qa_run_id}/stats")
async def get_qa_stats(
    crawl_id: str,
    run: QARun,
    score_store: Use[ScoreStore],
    screenshot: Annotated[str, Query(alias="screenshotThresholds")],
    text: Annotated[str, Query(alias="textThresholds")],
) -> Histograms:
    async def buckets(name: ScoreName, bounds: list[float]) -> list[Bucket]:
        field = Scored(scoring_id(run), None, {}).field(name)
        counts = await score_store.histogram(run.org_id, crawl_id, field, bounds)
        listed = [Bucket(lower_boundary=str(it), count=counts.get(it, 0)) for it in bounds]
        return listed + [
            Bucket(lower_boundary="No data", count=it) for it in [counts.get(None)] if it
        ]

    return Histograms(
        screenshot_match=await buckets("screenshotMatch", _bounds(screenshot)),
        text_match=await buckets("textMatch", _bounds(text)),
    )


@router.get("/{qa_run_id}/pages")
async def list_scored_pages(
    crawl_id: str,
    actor: Viewer,
    run: QARun,
    wanted: Wanted,
    window: Sorting,
    file_store: Use[FileStore],
    page_store: Use[PageStore],
    score: Annotated[ScoreName | None, Query(alias="filterQABy")] = None,
    gte: Bound = None,
    gt: Bound = None,
    lte: Bound = None,
    lt: Bound = None,
) -> Paged[ScoredPage]:
    given = {"gte": gte, "gt": gt, "lte": lte, "lt": lt}
    bounds = {name: it for name, it in given.items() if it is not None}
    if score and not bounds:
        raise Invalid("range_missing", "filterQABy needs one of gte, gt, lte and lt.")
    scored = Scored(scoring_id(run), score, bounds)
    found = await page_store.page(actor.org_id, [crawl_id], wanted, window, scored)
    return paged(await _scored(file_store, found.entries, run), found.total, window)


@router.get("/{qa_run_id}/pages/{page_id}")
async def get_scored_page(
    crawl_id: str,
    page_id: UUID,
    actor: Viewer,
    run: QARun,
    file_store: Use[FileStore],
    item_store: Use[ItemStore],
    page_store: Use[PageStore],
) -> ScoredPage:
    return (
        await _scored(
            file_store, [await find_page(item_store, page_store, actor, crawl_id, page_id)], run
        )
    )[0]


def scoring_id(run: Item) -> str:
    """A cancelled run's scores linger until they are removed, and must not show."""
    return "none" if run.state is State.CANCELED else run.id


def _bounds(text: str) -> list[float]:
    try:
        bounds = {abs(float(it)) if float(it) == 0 else float(it) for it in text.split(",")}
    except ValueError:
        bounds = {-1.0}
    if len(bounds) > MAX_THRESHOLDS or not all(0 <= it <= 1 for it in bounds):
        raise Invalid(
            "invalid_thresholds", f"Thresholds are up to {MAX_THRESHOLDS} numbers from 0 to 1."
        )
    return sorted((bounds | {0.0}) - {1.0})


async def _runs_out(
    actor_names: ActorNames, file_links: FileLinks, runs: Sequence[Item]
) -> list[QARunOut]:
    names = await actor_names.actors(it.user_id for it in runs)
    damaged = await file_links.damaged_files(runs)
    return [
        QARunOut.model_validate(
            {**dict(it), "user_name": names[it.user_id].name, "damaged_files": damaged[it.id]}
        )
        for it in runs
    ]


async def _scored(file_store: FileStore, pages: Sequence[Page], run: Item) -> list[ScoredPage]:
    shown = zip(await pages_out(file_store, pages), pages, strict=True)
    return [
        ScoredPage.model_validate({**dict(out), "qa": it.qa.get(scoring_id(run))})
        for out, it in shown
    ]
