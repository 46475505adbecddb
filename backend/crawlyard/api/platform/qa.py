"""QA runs: starting and ending them, and reading their results."""

from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, Field

from crawlyard.actions.accounts.actors import actors
from crawlyard.actions.items.file_links import DamagedFile, FileOut, Holder, damaged_files, file_out
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.qa import delete_qa_runs, end_qa, qa_not_found, qa_run, start_qa
from crawlyard.api.access import Crawler, Superuser, ThePlatform, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.downloads import serve_download
from crawlyard.api.platform.pages import PageOut, Wanted, find_page, pages_out
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.clock import iso_seconds
from crawlyard.domain.items.item import Item, Stats
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.scores import Scored, ScoreName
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


async def _run(crawl_id: str, qa_run_id: str, member: Viewer, platform: ThePlatform) -> Item:
    return await qa_run(platform, await platform.items.get(member.org_id, crawl_id), qa_run_id)


QARun = Annotated[Item, Depends(_run)]


@router.post("/start", name="start_qa")
async def start(crawl_id: str, member: Crawler, platform: ThePlatform) -> Started:
    return Started(started=await start_qa(platform, member.org_id, crawl_id, member.user_id))


@router.post("/stop")
async def stop_qa(crawl_id: str, member: Crawler, platform: ThePlatform) -> Success:
    await end_qa(platform, member.org_id, crawl_id, State.STOPPED_BY_USER)
    return Success()


@router.post("/cancel")
async def cancel_qa(crawl_id: str, member: Crawler, platform: ThePlatform) -> Success:
    await end_qa(platform, member.org_id, crawl_id, State.CANCELED)
    return Success()


@router.post("/delete")
async def delete_qa(
    crawl_id: str, body: RunIds, member: Crawler, platform: ThePlatform
) -> RunsDeleted:
    member.audited.update(qa_run_ids=body.qa_run_ids)
    return RunsDeleted(
        deleted=await delete_qa_runs(platform, member.org_id, crawl_id, body.qa_run_ids)
    )


@router.get("")
async def list_qa_runs(
    crawl_id: str,
    member: Viewer,
    platform: ThePlatform,
    skip_failed: Annotated[bool, Query(alias="skipFailed")] = False,
) -> list[QARunOut]:
    await platform.items.get(member.org_id, crawl_id)
    runs = await platform.items.qa_runs(member.org_id, crawl_id)
    return await _runs_out(
        platform, [it for it in runs if it.state in SUCCESSFUL or not skip_failed]
    )


@router.get("/activeQA")
async def get_active_qa_run(crawl_id: str, member: Viewer, platform: ThePlatform) -> ActiveRun:
    runs = await list_qa_runs(crawl_id, member, platform)
    return ActiveRun(qa=next((it for it in runs if it.finished is None), None))


@router.get("/{qa_run_id}/replay.json")
async def get_qa_run(run: QARun, member: Viewer, platform: ThePlatform) -> QARunFull:
    return await _with_files(platform, run, member.holder)


async def _with_files(platform: Platform, run: Item, holder: Holder) -> QARunFull:
    if run.finished is None:
        raise qa_not_found()
    full = QARunFull.model_validate(run)
    full.user_name = (await actors(platform, [run.user_id]))[run.user_id].name
    full.damaged_files = (await damaged_files(platform, [run]))[run.id]
    full.resources = [
        file_out(platform, it, holder) for it in await platform.files.of_item(run.org_id, run.id)
    ]
    return full


@all_orgs_router.get("/{qa_run_id}/replay.json")
async def get_qa_run_in_any_org(
    crawl_id: str, qa_run_id: str, user: Superuser, platform: ThePlatform
) -> QARunFull:
    crawl = await platform.items.get_in_all_orgs(crawl_id)
    run = await qa_run(platform, crawl, qa_run_id)
    return await _with_files(platform, run, Holder(member=user.id))


@router.get("/{qa_run_id}/download", response_class=Response)
async def download_qa_run(
    run: QARun, request: Request, member: Viewer, platform: ThePlatform
) -> Response:
    if run.finished is None:
        raise Invalid("qa_run_not_finished", "This QA run has not finished.")
    if not run.file_count:
        raise Invalid("qa_run_no_resources", "This QA run has no files.")
    name = f"qa-{iso_seconds(run.finished).replace(':', '')}-crawl-{run.subject_id}.wacz"
    return await serve_download(platform, member, run.id, name, request, prefer_single=False)


@router.get("/{qa_run_id}/stats")
async def get_qa_stats(
    crawl_id: str,
    run: QARun,
    platform: ThePlatform,
    screenshot: Annotated[str, Query(alias="screenshotThresholds")],
    text: Annotated[str, Query(alias="textThresholds")],
) -> Histograms:
    async def buckets(name: ScoreName, bounds: list[float]) -> list[Bucket]:
        field = Scored(scoring_id(run), None, {}).field(name)
        counts = await platform.scores.histogram(run.org_id, crawl_id, field, bounds)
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
    member: Viewer,
    run: QARun,
    wanted: Wanted,
    window: Sorting,
    platform: ThePlatform,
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
    found = await platform.pages.page(member.org_id, [crawl_id], wanted, window, scored)
    return paged(await _scored(platform, found.entries, run), found.total, window)


@router.get("/{qa_run_id}/pages/{page_id}")
async def get_scored_page(
    crawl_id: str, page_id: UUID, member: Viewer, run: QARun, platform: ThePlatform
) -> ScoredPage:
    return (await _scored(platform, [await find_page(platform, member, crawl_id, page_id)], run))[0]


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


async def _runs_out(platform: Platform, runs: Sequence[Item]) -> list[QARunOut]:
    names = await actors(platform, (it.user_id for it in runs))
    damaged = await damaged_files(platform, runs)
    return [
        QARunOut.model_validate(
            {**dict(it), "user_name": names[it.user_id].name, "damaged_files": damaged[it.id]}
        )
        for it in runs
    ]


async def _scored(platform: Platform, pages: Sequence[Page], run: Item) -> list[ScoredPage]:
    shown = zip(await pages_out(platform, pages), pages, strict=True)
    return [
        ScoredPage.model_validate({**dict(out), "qa": it.qa.get(scoring_id(run))})
        for out, it in shown
    ]
