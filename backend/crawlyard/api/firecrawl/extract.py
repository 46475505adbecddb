"""Routes for extract jobs. Some clients read one merged `data`, and others `results`."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Response
from pydantic import Field

from crawlyard.actions.scraping.extractions import ExtractionReport, ExtractionService
from crawlyard.api.firecrawl.access import Reader, Scraper, Version
from crawlyard.api.firecrawl.replies import Reply, described_as, errors, scrape_router, success
from crawlyard.api.services import Use
from crawlyard.clock import iso_millis
from crawlyard.domain.extractions.extraction import (
    Extraction,
    Status,
    UrlResult,
    extraction_not_found,
    merge,
)
from crawlyard.protocol.extract_request import ExtractRequest

router = scrape_router()


class ExtractStarted(Reply):
    id: UUID
    status: Status
    urls: int = Field(description="How many were queued.")
    warning: str | None = None


class ExtractStatus(Reply):
    """`success` is false if the job has failed."""

    id: UUID
    status: Status = Field(description="Version 2 says `processing` in place of `cancelling`.")
    data: Any = Field(None, description="The results merged into one, once all are there.")
    sources: dict[str, list[str]] | None = Field(None, description="The URLs behind each key.")
    results: Annotated[Any, described_as(list[UrlResult])]
    error: str | None = None
    warning: str | None = None
    expires_at: str
    credits_used: int
    tokens_used: int


@router.post("/extract", response_model=ExtractStarted, responses=errors(402, 413, 429))
async def start_extract(
    request: ExtractRequest, actor: Scraper, extractions: Use[ExtractionService]
) -> Response:
    job = await extractions.start(actor, request)
    warning = " ".join(job.warnings) or None
    return success(
        ExtractStarted(id=job.id, status=job.status, urls=len(job.pending), warning=warning)
    )


@router.get("/extract/{job_id}", response_model=ExtractStatus, responses=errors(404))
async def get_extract(
    job_id: str, actor: Reader, extractions: Use[ExtractionService], version: Version
) -> Response:
    return _status(await extractions.report(actor, _parsed(job_id)), version)


@router.delete("/extract/{job_id}", response_model=ExtractStatus, responses=errors(404))
async def cancel_extract(
    job_id: str, actor: Scraper, extractions: Use[ExtractionService], version: Version
) -> Response:
    return _status(await extractions.cancel(actor, _parsed(job_id)), version)


def _parsed(job_id: str) -> UUID:
    try:
        return UUID(job_id)
    except ValueError:
        raise extraction_not_found() from None


def _status(report: ExtractionReport, version: int) -> Response:
    job, results = report.job, report.results
    data, sources = (None, None) if job.pending else merge(results)
    used = [it.llm_usage for it in results if it.llm_usage]
    status = ExtractStatus(
        success=job.status != "failed",
        id=job.id,
        # Version 2's clients take `cancelling` for a broken reply.
        status="processing" if job.pending and version == 2 else job.status,
        data=data,
        sources=sources if job.shows_sources else None,
        results=[_shown(it) for it in results],
        error=_error(job, results),
        warning=_warning(job, results),
        expires_at=iso_millis(job.expires),
        credits_used=len(used),
        tokens_used=sum(it.total_tokens for it in used),
    )
    return success(status)


def _shown(result: UrlResult) -> dict[str, Any]:
    return {name: it for name, it in result.model_dump().items() if it is not None}


def _error(job: Extraction, results: list[UrlResult]) -> str | None:
    if job.status == "failed":
        return f"No URL succeeded. {results[0].url[:200]}: {results[0].error}"
    return "The job was cancelled." if job.status == "cancelled" else None


def _warning(job: Extraction, results: list[UrlResult]) -> str | None:
    """Repeats what happened to each URL, because the official clients drop `results`."""
    notes = [f"{it.url[:200]}: {note}" for it in results if (note := it.error or it.warning)]
    return " ".join([*job.warnings, *notes]) or None
