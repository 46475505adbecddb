"""Routes for extract jobs. Some clients read one merged `data`, and others `results`."""

from typing import Any
from uuid import UUID

from fastapi import Response

from crawlyard.actions.scraping.extractions import ExtractionReport, ExtractionService
from crawlyard.api.firecrawl.access import Reader, Scraper, Version
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.clock import iso_millis
from crawlyard.domain.extractions.extraction import (
    Extraction,
    UrlResult,
    extraction_not_found,
    merge,
)
from crawlyard.protocol.extract_request import ExtractRequest

router = public_router("scrape")


@router.post("/extract")
async def start_extract(
    request: ExtractRequest, actor: Scraper, extractions: Use[ExtractionService]
) -> Response:
    job = await extractions.start(actor, request)
    warning = " ".join(job.warnings) or None
    return success(id=job.id, status=job.status, urls=len(job.pending), warning=warning)


@router.get("/extract/{job_id}")
async def get_extract(
    job_id: str, actor: Reader, extractions: Use[ExtractionService], version: Version
) -> Response:
    return _status(await extractions.report(actor, _parsed(job_id)), version)


@router.delete("/extract/{job_id}")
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
    return success(
        success=job.status != "failed",
        id=job.id,
        # Version 2's clients take `cancelling` for a broken reply.
        status="processing" if job.pending and version == 2 else job.status,
        data=data,
        sources=sources if job.shows_sources else None,
        results=[_shown(it) for it in results],
        error=_error(job, results),
        warning=_warning(job, results),
        expiresAt=iso_millis(job.expires),
        creditsUsed=len(used),
        tokensUsed=sum(it.total_tokens for it in used),
    )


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
