"""Quotas of storage, time, pages and concurrent crawls, and what read-only keeps from starting."""

from datetime import timedelta

import pytest

from crawlyard.actions.orgs.quotas import OrgQuotas
from crawlyard.actions.orgs.service import OrgService
from crawlyard.actions.quotas import StorageQuota
from crawlyard.actions.runs.metering import Metering
from crawlyard.actions.runs.states import RunStates
from crawlyard.actions.workflows.seed_files import SeedFileService
from crawlyard.controller.admission import Admission
from crawlyard.controller.limits import RunLimits
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.workers import TimeUsed
from crawlyard.errors import Forbidden
from crawlyard.protocol.states import State
from tests.support.tenant import SEED, as_stream, refused


async def start_run(tenant, **fields):
    started = await tenant.new_workflow(run_now=True, **fields)
    return await tenant[RunStore].find(tenant.id, started.crawl_id)


async def current(tenant, run):
    return await tenant[RunStore].find(tenant.id, run.id)


async def admit(tenant, run):
    """Takes the step that a controller takes for a run without a slot."""
    admission = tenant.wiring.make(Admission)
    return await admission.try_for_slot(await tenant.org(), await current(tenant, run))


async def add_seed_file(tenant):
    return await tenant[SeedFileService].add(await tenant.fresh(tenant.admin), "a", as_stream(SEED))


async def use_up_storage(tenant):
    await tenant.set_quotas(storage_quota=100)
    await tenant[OrgStore].charge_bytes(tenant.id, "crawls", 100)


async def use_up_time(tenant):
    await tenant.set_quotas(max_exec_minutes_per_month=1)
    await tenant[OrgStore].charge_exec_seconds(tenant.id, 60, for_qa=False)


async def make_read_only(tenant):
    await tenant.set_read_only()


async def test_quotas_that_are_left_out_stay_and_changes_move_the_balances(tenant):
    await tenant.set_quotas(storage_quota=5, gifted_exec_minutes=2)
    await tenant.set_quotas(gifted_exec_minutes=3, extra_exec_minutes=1)
    await tenant.set_quotas(storage_quota=None)
    org = await tenant.org()
    assert (org.quotas.storage_quota, org.quota_updates[0].update.gifted_exec_minutes) == (5, 2)
    balances = org.time.gifted_exec_seconds_available, org.time.extra_exec_seconds_available
    assert balances == (180, 60)
    await tenant.set_quotas(storage_quota=0)
    assert (await tenant.org()).storage_left() is None


@pytest.mark.parametrize(
    ("bar", "code"),
    [
        (use_up_storage, "storage_quota_reached"),
        (use_up_time, "exec_minutes_quota_reached"),
        (make_read_only, "org_set_to_read_only"),
    ],
)
async def test_a_barred_organisation_saves_a_workflow_but_starts_no_crawl(tenant, bar, code):
    await bar(tenant)
    workflow = await tenant.new_workflow(run_now=True)
    assert workflow.crawl_id is None
    with refused(code, Forbidden):
        await tenant.run(workflow.id)
    if bar is use_up_time:
        assert (await add_seed_file(tenant)).seed_count == 1
    else:
        with refused(code, Forbidden):
            await add_seed_file(tenant)


@pytest.mark.parametrize(
    ("bar", "states"),
    [
        (use_up_storage, "{}_storage_quota_reached"),
        (use_up_time, "{}_time_quota_reached"),
    ],
)
async def test_a_quota_skips_a_waiting_crawl_and_stops_or_pauses_one_that_ran(tenant, bar, states):
    run = await start_run(tenant)

    async def ending():
        return await tenant[RunLimits].quota_reached(await tenant.org(), await current(tenant, run))

    assert await ending() is None
    await bar(tenant)
    assert (await ending()).state == states.format("skipped")
    await tenant[RunStates].change_state(run, State.RUNNING)
    assert (await ending()).state == states.format("stopped")
    await tenant[OrgQuotas].set_pause_on_quota(tenant.admin, True)
    assert (await ending()).state == states.format("paused")


async def test_a_file_must_fit_and_is_charged_until_it_is_deleted(tenant):
    await tenant.set_quotas(storage_quota=2 * len(SEED) - 1)
    file = await add_seed_file(tenant)
    with refused("storage_quota_reached", Forbidden):
        await add_seed_file(tenant)
    assert (await tenant.org()).bytes_stored == len(SEED)
    await tenant[SeedFileService].delete(tenant.admin, file.id)
    assert (await tenant.org()).bytes_stored == 0


async def test_what_running_crawls_have_yet_to_seal_counts_as_stored(tenant):
    await tenant.set_quotas(storage_quota=100)
    await tenant[RunStore].count(await start_run(tenant), {"unsealed_size": 60})
    assert await tenant[StorageQuota].storage_left(await tenant.org()) == 40


async def test_recalculating_puts_the_stored_bytes_right(tenant):
    await add_seed_file(tenant)
    await tenant[OrgStore].charge_bytes(tenant.id, "crawls", 1000)
    await tenant[OrgQuotas].recalculate_storage(tenant.admin)
    org = await tenant.org()
    assert (org.bytes_stored, org.bytes_stored_crawls) == (len(SEED), 0)


async def test_a_second_is_charged_once_however_many_controllers_meter_it(tenant):
    await tenant.set_quotas(max_exec_minutes_per_month=1)
    run = await start_run(tenant)
    for _ in range(2):
        await tenant[Metering].meter(run, TimeUsed(20, 20))
    await tenant[Metering].meter(await current(tenant, run), TimeUsed(30, 30))
    assert sum((await tenant.org()).time.monthly_exec_seconds.values()) == 30


async def test_crawls_beyond_the_limit_take_slots_in_the_order_of_their_starts(tenant):
    await tenant.set_quotas(max_concurrent_crawls=1)
    first, second, third = [await start_run(tenant) for _ in range(3)]
    began = first.waiting_since
    for place, run in enumerate((first, second, third)):  # A clock may give two the same time.
        await tenant[RunStore].update(run, waiting_since=began + timedelta(seconds=place))
    assert [await admit(tenant, it) for it in (third, second, first)] == [False, False, True]
    assert (await current(tenant, third)).state is State.WAITING_ORG_LIMIT
    await tenant[RunStates].change_state(await current(tenant, first), State.CANCELED)
    assert [await admit(tenant, it) for it in (third, second)] == [False, True]
    await tenant.set_quotas(max_concurrent_crawls=2)
    assert await admit(tenant, third)


async def test_the_lowest_page_limit_wins(tenant):
    await tenant.set_quotas(max_pages_per_crawl=5)
    runs = [await start_run(tenant, config={"limit": limit}) for limit in (0, 3, 9)]
    assert [it.page_limit for it in runs] == [5, 3, 5]


async def test_the_reason_for_read_only_stays_until_another_is_given_or_it_is_lifted(tenant):
    reasons = []
    for change in ((True, "Unpaid"), (True,), (True, None), (False, "Ignored")):
        await tenant[OrgService].set_read_only(await tenant.fresh(tenant.admin), *change)
        reasons.append((await tenant.org()).read_only_reason)
    assert reasons == ["Unpaid", "Unpaid", None, ""]
