from uuid import UUID, uuid4

from crawlyard.actions.jobs.plan import Plan
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.start_crawl import record_crawl
from crawlyard.actions.scraping.scrape_checks import proxy_pool
from crawlyard.documents.choice import are_slow
from crawlyard.domain.items.item import Item
from crawlyard.domain.jobs.job import Job, JobSecrets
from crawlyard.domain.jobs.results import Asked
from crawlyard.domain.runs.run import Run
from crawlyard.domain.tasks.store import TaskKind
from crawlyard.domain.workflows.seed_lists import NewSeeds
from crawlyard.errors import Throttled
from crawlyard.protocol.seeds import seed_entry
from crawlyard.urls.parse import hide_logins


async def start_job(platform: Platform, org_id: UUID, user_id: UUID, plan: Plan) -> str:
    """In a transaction. It writes the organisation's row, so racing starts are counted in turn."""
    org, most = await platform.orgs.lock(org_id), platform.settings.max_scrape_jobs
    if refusal := org.refusal_to_write():
        raise refusal
    if len(await platform.jobs.active(org_id)) >= most:
        raise Throttled("too_many_jobs", f"An organisation may have {most} jobs under way.")
    seeds = NewSeeds.of(url for _, url in plan.urls)
    asked = [
        Asked(place, hide_logins(given.strip()), seed_entry(seed, plan.config).key)
        for place, ((given, _), seed) in enumerate(zip(plan.urls, seeds.encoded, strict=True))
    ]
    seeds.encoded = list(dict.fromkeys(seeds.encoded))
    seed_list = await platform.seed_lists.add(org_id, seeds)
    job = Job(
        id=str(uuid4()),
        org_id=org_id,
        kind=plan.kind,
        url=asked[0].given,
        url_count=len(asked),
        width=plan.width,
        drops_similar=plan.drops_similar,
        secrets=platform.jobs.seal(JobSecrets(options=plan.options, webhook=plan.job.webhook)),
        kept=plan.job.keep,
    )
    shared = {
        "id": job.id,
        "org_id": org_id,
        "config": plan.config,
        "seed_list_id": seed_list.id,
        "seed_count": seed_list.count,
        "proxy_id": proxy_pool(plan.options),
    }
    item = Item(**shared, user_id=user_id, first_seed=seed_list.first, job_kind=plan.kind)
    await record_crawl(platform, org, item, run := Run(**shared, item_id=job.id))
    is_lowered = run.page_limit < (plan.config.limit or 0)
    lowered = [f"limit was lowered to {run.page_limit}, the quota."] if is_lowered else []
    job.warning = " ".join(plan.warnings + lowered) or None
    await platform.jobs.add(job)
    if plan.kind == "batch":
        await platform.job_results.ask(job, asked)
    # Apart, so that OCR and transcription hold up no other job.
    kind: TaskKind = "collect_job_slowly" if are_slow(plan.options.parsers) else "collect_job"
    await platform.tasks.add(org_id, kind, id=job.id)
    if plan.job.webhook:
        await platform.tasks.add(org_id, "send_job_events", id=job.id)
    return job.id
