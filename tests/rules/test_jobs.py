"""A job starts once for each key, is recorded, and remembers which pages it has."""

import pytest

from crawlyard.actions.idempotency import KeyedRequest
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.jobs.reports import NEVER, JobReports
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.jobs.start import JobStarts
from crawlyard.actions.orgs.quotas import OrgQuotas
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.results import PackedDocument, ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.protocol.job_options import BatchRequest
from crawlyard.urls.parse import similarity_key
from tests.support.in_memory import wire_in_memory
from tests.support.tenant import SEED, new_request, refused


@pytest.fixture
def wiring():
    """A job is only accepted if a scraper is named. Nothing here calls it."""
    return wire_in_memory(
        scraper_url="http://scraper.invalid", scraper_token="t" * 32, max_scrape_jobs=1
    )


async def start(tenant, keyed=None):
    request = BatchRequest(urls=[SEED])
    return (await tenant[JobStarts].batch(tenant.admin, request, keyed or new_request())).id


async def test_a_repeated_start_gives_the_same_job_and_a_refused_one_leaves_no_entry(tenant):
    keyed = KeyedRequest("a key", "a batch")
    job_id = await start(tenant, keyed)
    assert await start(tenant, keyed) == job_id
    with refused("too_many_jobs"):
        await start(tenant)
    entries = await tenant.audit_log("start_batch_job")
    assert [it.details for it in entries] == [{"crawl_id": job_id}] * 2


async def test_a_read_only_organisation_starts_no_job_but_may_keep_and_cancel_one(tenant):
    job_id = await start(tenant)
    await tenant.set_read_only()
    with refused("org_set_to_read_only"):
        await start(tenant)
    actor, jobs = await tenant.fresh(tenant.admin), tenant[JobService]
    with refused("job_not_found"):
        await jobs.cancel(actor, job_id, "crawl")
    await jobs.keep(actor, job_id)
    await jobs.cancel(actor, job_id, "batch")
    progress = await tenant[JobReports].progress(actor, job_id, "batch", skip=0, count=1)
    assert (progress.expires, progress.job.cancel_asked) == (NEVER, True)
    for action, name in (("keep_job", "crawl_id"), ("cancel_scrape_job", "job_id")):
        assert [it.details for it in await tenant.audit_log(action)] == [{name: job_id}]


async def test_a_later_step_knows_the_pages_of_an_earlier_one(tenant):
    job, results = (
        await tenant[JobReports].get(tenant.admin, await start(tenant)),
        tenant[ResultStore],
    )
    await results.add(job, [PackedDocument.of({"metadata": {"url": SEED}})], [], [])
    known, unknown = similarity_key(SEED), similarity_key(f"{SEED}other")
    assert await results.known_similarity_keys(job, [known, unknown]) == {known}


async def test_a_job_is_refunded_once_and_only_what_it_was_charged(tenant):
    """Its first document is from a release that charged for none."""
    job_id, jobs = await start(tenant), tenant[JobStore]
    for charge in (0, 70):
        job = await jobs.get(tenant.id, job_id)
        assert await jobs.advance(job, 0, documents=1, charged_bytes=charge)
        assert not await jobs.advance(job, 0, documents=1, charged_bytes=charge)
        await tenant[ResultStore].add(job, [PackedDocument.of({"metadata": {"url": SEED}})], [], [])
        await tenant[OrgStore].charge_bytes(tenant.id, "jobs", charge)
    await tenant[OrgQuotas].recalculate_storage(tenant.admin)
    assert (await tenant.org()).bytes_stored_jobs == 70

    await tenant[ItemDeletion].release_files(await tenant[ItemStore].get(tenant.id, job_id))
    await tenant[ItemDeletion].delete_items(tenant.id, [job_id], None, ("crawl",))
    org = await tenant.org()
    assert (org.bytes_stored, org.bytes_stored_jobs) == (0, 0)
