"""How far a job has come, in the words of Firecrawl's clients."""

from typing import Any

from crawlyard.actions.jobs.end import expiry
from crawlyard.actions.platform import Platform
from crawlyard.clock import iso_seconds
from crawlyard.domain.jobs.job import Job
from crawlyard.domain.jobs.results import MAX_ERRORS_LISTED
from crawlyard.urls.scope import Skip


async def progress_of(platform: Platform, job: Job) -> dict[str, Any]:
    item = await platform.items.find(job.org_id, job.id) if job.is_active else None
    found = max(item.stats.found if item else 0, job.documents)
    # Some clients show a warning but no error. A crawl's reason says what it is waiting for.
    said = (job.warning, job.error, item.state_reason if item else None)
    progress = {
        "status": job.status,
        "total": job.url_count if job.kind == "batch" else found,
        "completed": job.documents,
        "creditsUsed": job.documents,
        "expiresAt": iso_seconds(expiry(platform, job)),
        "warning": " ".join(filter(None, said)) or None,
        "error": job.error,
    }
    return {name: it for name, it in progress.items() if it is not None}


async def blocked_by_robots(platform: Platform, job: Job) -> list[str]:
    run = await platform.runs.find(job.org_id, job.id)
    if run is None:
        return []
    return [it.url for it in await platform.ledger.turned_away(run, MAX_ERRORS_LISTED, Skip.ROBOTS)]
