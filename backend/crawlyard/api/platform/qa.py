"""The routes that start and end QA runs, and read their results."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, Field

from crawlyard.actions.crawls.qa import QaService
from crawlyard.actions.crawls.qa_results import QaResults, QaSummary, scoring_id
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.links import DamagedFile, FileOut
from crawlyard.actions.items.downloads import DownloadService
from crawlyard.actions.pages.service import PageService
from crawlyard.api.access import Crawler, Superuser, Viewer
from crawlyard.api.download_names import item_stem
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.downloads import serve_download
from crawlyard.api.platform.pages import PageOut, Wanted, page_out
from crawlyard.api.platform.replies import Success
from crawlyard.api.platform.sections import ViewedItem
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.item import Item, Stats
from crawlyard.domain.pages.scores import Scored, ScoreName
from crawlyard.errors import Invalid
from crawlyard.protocol.entries import Fault
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.retrieval.listings import PageInFile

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
    behavior_match: float | None = None
    faults: list[Fault] | None = None


class ScoredPage(PageOut):
    qa: ScoresOut | None = None


async def _run(crawl_id: str, qa_run_id: str, actor: Viewer, results: Use[QaResults]) -> Item:
    return await results.get(actor, crawl_id, qa_run_id)


QARun = Annotated[Item, Depends(_run)]


@router.post("/start")
async def start_qa(crawl_id: str, actor: Crawler, qa: Use[QaService]) -> Started:
    return Started(started=await qa.start(actor, crawl_id))


@router.post("/stop")
async def stop_qa(crawl_id: str, actor: Crawler, qa: Use[QaService]) -> Success:
    await qa.stop(actor, crawl_id)
    return Success()


@router.post("/cancel")
async def cancel_qa(crawl_id: str, actor: Crawler, qa: Use[QaService]) -> Success:
    await qa.cancel(actor, crawl_id)
    return Success()


@router.post("/delete")
async def delete_qa(crawl_id: str, body: RunIds, actor: Crawler, qa: Use[QaService]) -> RunsDeleted:
    return RunsDeleted(deleted=await qa.delete(actor, crawl_id, body.qa_run_ids))


@router.get("")
async def list_qa_runs(
    crawl_id: str,
    actor: Viewer,
    results: Use[QaResults],
    skip_failed: Annotated[bool, Query(alias="skipFailed")] = False,
) -> list[QARunOut]:
    runs = [QARunOut.model_validate(_fields(it)) for it in await results.summaries(actor, crawl_id)]
    return [it for it in runs if it.state in SUCCESSFUL or not skip_failed]


@router.get("/activeQA")
async def get_active_qa_run(crawl_id: str, actor: Viewer, results: Use[QaResults]) -> ActiveRun:
    runs = await list_qa_runs(crawl_id, actor, results)
    return ActiveRun(qa=next((it for it in runs if it.finished is None), None))


@router.get("/{qa_run_id}/replay.json")
async def get_qa_run(
    crawl_id: str, qa_run_id: str, actor: Viewer, results: Use[QaResults]
) -> QARunFull:
    return _in_full(*await results.with_files(actor, crawl_id, qa_run_id))


@all_orgs_router.get("/{qa_run_id}/replay.json")
async def get_qa_run_in_any_org(
    crawl_id: str, qa_run_id: str, user: Superuser, results: Use[QaResults]
) -> QARunFull:
    return _in_full(*await results.with_files_in_any_org(user, crawl_id, qa_run_id))


@router.get("/{qa_run_id}/download", response_class=Response)
async def download_qa_run(
    crawl: ViewedItem,
    qa_run_id: str,
    request: Request,
    actor: Viewer,
    streams: Use[CheckedStreams],
    downloads: Use[DownloadService],
    results: Use[QaResults],
) -> Response:
    run = await results.downloadable(actor, crawl.id, qa_run_id)
    assert run.finished is not None
    name = f"{item_stem(crawl)}-qa-{run.finished:%Y-%m-%d %H%M%S}.wacz"
    return await serve_download(
        streams, downloads, actor, run.id, name, request, prefer_single=False
    )


@router.get("/{qa_run_id}/stats")
async def get_qa_stats(
    actor: Viewer,
    run: QARun,
    results: Use[QaResults],
    screenshot: Annotated[str, Query(alias="screenshotThresholds")],
    text: Annotated[str, Query(alias="textThresholds")],
) -> Histograms:
    async def buckets(name: ScoreName, bounds: list[float]) -> list[Bucket]:
        counts = await results.histogram(actor, run, name, bounds)
        listed = [Bucket(lower_boundary=str(it), count=counts.get(it, 0)) for it in bounds]
        if unscored := counts.get(None):
            listed.append(Bucket(lower_boundary="No data", count=unscored))
        return listed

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
    pages: Use[PageService],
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
    found = await pages.matching(actor, crawl_id, wanted, window, scored)
    return paged([_scored(it, run) for it in found.entries], found.total, window)


@router.get("/{qa_run_id}/pages/{page_id}")
async def get_scored_page(
    crawl_id: str, page_id: UUID, actor: Viewer, run: QARun, pages: Use[PageService]
) -> ScoredPage:
    return _scored(await pages.get_in_file(actor, crawl_id, page_id), run)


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


def _fields(summary: QaSummary) -> dict[str, Any]:
    beside = {"user_name": summary.user_name, "damaged_files": summary.damaged_files}
    return dict(summary.item) | beside


def _in_full(summary: QaSummary, files: list[FileOut]) -> QARunFull:
    return QARunFull.model_validate(_fields(summary) | {"resources": files})


def _scored(listed: PageInFile, run: Item) -> ScoredPage:
    scores = listed.page.qa.get(scoring_id(run))
    return ScoredPage.model_validate({**dict(page_out(listed)), "qa": scores})
