"""A workflow is checked, revised and scheduled in the same way whoever the caller is."""

from dataclasses import fields as dataclass_fields
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import pytest

from crawlyard.actions.crawls.start import CrawlStarts
from crawlyard.actions.idempotency import KeyedRequest
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.runs.states import RunStates
from crawlyard.actions.workflows.defaults import CrawlingDefaults, WorkflowDefaults
from crawlyard.actions.workflows.drafts import WorkflowDraft
from crawlyard.actions.workflows.service import WorkflowService
from crawlyard.clock import now
from crawlyard.domain.items.store import ItemFilter, ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Conflict, Invalid, NotFound
from crawlyard.protocol.states import State
from crawlyard.storage.records import Window
from tests.support.tenant import draft, refused


async def stored(tenant, workflow):
    return await tenant[WorkflowStore].get(tenant.id, workflow.id)


async def crawl_ids(tenant):
    return [run.id for run in await tenant[RunStore].active_in(tenant.id)]


async def make_due(tenant, workflow, ago=timedelta(seconds=1)):
    await tenant[WorkflowStore].update(tenant.id, workflow.id, next_run=now() - ago)


async def fire_schedules(tenant):
    """Does what a controller does each second."""
    for due in await tenant[WorkflowStore].due_in_all_orgs():
        await tenant[CrawlStarts].fire_schedule(due)


@pytest.mark.parametrize(
    ("fields", "kind", "code"),
    [
        ({"config": {"lang": "danish"}}, Invalid, "invalid_lang"),
        ({"config": {"exclude": "["}}, Invalid, "invalid_regex"),
        ({"config": {"selectLinks": ["a[href]"]}}, Invalid, "invalid_link_selector"),
        ({"config": {"selectLinks": ["a[[->href"]}}, Invalid, "invalid_link_selector"),
        ({"config": {"customBehaviors": ["not a url"]}}, Invalid, "invalid_custom_behavior"),
        ({"config": {"seedFileId": uuid4()}}, Invalid, "use_one_of_seeds_or_seedfile"),
        ({"config": {"seeds": []}}, Invalid, "no_seeds"),
        ({"schedule": "every day"}, Invalid, "invalid_schedule"),
        ({"schedule_timezone": "../../etc/passwd"}, Invalid, "invalid_timezone"),
        ({"org_id": uuid4()}, Invalid, "invalid_field"),
        ({"scale": 1000}, Invalid, "invalid_scale"),
        ({"crawler_channel": "beta"}, NotFound, "crawler_not_found"),
        ({"profile_id": uuid4()}, NotFound, "profile_not_found"),
        ({"proxy_id": "dk"}, NotFound, "proxy_not_found"),
    ],
)
async def test_a_draft_is_checked_on_create_and_on_change(tenant, fields, kind, code):
    with refused(code, kind):
        await tenant.new_workflow(**fields)
    workflow = await tenant.new_workflow()
    with refused(code, kind):
        await tenant[WorkflowService].update(tenant.admin, workflow.id, draft(**fields))
    assert (await stored(tenant, workflow)).rev == 0


async def test_defaults_fill_in_only_what_a_new_workflow_leaves_out(tenant):
    earlier = await tenant.new_workflow()
    await tenant[WorkflowDefaults].change(tenant.admin, CrawlingDefaults(lang="da", crawlTimeout=9))
    plain, own = await tenant.new_workflow(), await tenant.new_workflow(crawl_timeout=0)
    found = [await stored(tenant, it) for it in (earlier, plain, own)]
    assert [(it.config.lang, it.crawl_timeout) for it in found] == [(None, 0), ("da", 9), ("da", 0)]


async def test_a_key_makes_a_request_act_once_and_fits_no_other_request(tenant):
    workflows, request = tenant[WorkflowService], KeyedRequest("key", "create")
    first = await workflows.create(tenant.admin, draft(), request)
    assert await workflows.create(tenant.admin, draft(), request) == first
    with refused("idempotency_key_reused", Conflict):
        await workflows.run(tenant.admin, first.id, KeyedRequest("key", "run"))
    colleague = await tenant.new_member(Role.CRAWLER)
    assert await workflows.create(colleague, draft(), request) != first


async def test_a_tick_fires_once_for_controllers_that_all_saw_it_due(tenant):
    maker = await tenant.new_member(Role.CRAWLER)
    workflow = await tenant.new_workflow(maker, schedule="@yearly")
    await fire_schedules(tenant)
    assert await crawl_ids(tenant) == []

    await make_due(tenant, workflow)
    [due] = await tenant[WorkflowStore].due_in_all_orgs()
    await tenant[CrawlStarts].fire_schedule(due)
    [crawl_id] = await crawl_ids(tenant)
    # Even if that crawl is out of the way by the time that a slower controller comes.
    await tenant[WorkflowStore].set_last_crawl(tenant.id, workflow.id, None)
    await tenant[CrawlStarts].fire_schedule(due)
    assert await crawl_ids(tenant) == [crawl_id]
    crawl = await tenant[ItemStore].get(tenant.id, crawl_id)
    assert (crawl.manual, crawl.user_id) == (False, maker.user_id)


async def test_ticks_that_were_missed_fire_once_between_them(tenant):
    workflow = await tenant.new_workflow(schedule="@yearly")
    await make_due(tenant, workflow, ago=timedelta(days=3 * 366))
    await fire_schedules(tenant)
    after = await stored(tenant, workflow)
    assert (after.crawl_attempt_count, after.next_run.year) == (1, now().year + 1)


async def test_a_tick_is_passed_over_while_the_workflow_runs(tenant):
    workflow = await tenant.new_workflow(schedule="@yearly", run_now=True)
    await make_due(tenant, workflow)
    await fire_schedules(tenant)
    assert await crawl_ids(tenant) == [workflow.crawl_id]
    assert (await stored(tenant, workflow)).next_run > now()


async def test_a_tick_is_passed_over_while_read_only_and_is_not_made_up_for(tenant):
    workflow = await tenant.new_workflow(schedule="@yearly")
    await tenant.set_read_only()
    await make_due(tenant, workflow)
    await fire_schedules(tenant)
    await tenant.set_read_only(False)
    await fire_schedules(tenant)
    assert await crawl_ids(tenant) == []
    assert (await stored(tenant, workflow)).next_run > now()


async def listed(tenant, workflow):
    wanted = {it.name: None for it in dataclass_fields(ItemFilter)} | {"workflow_id": workflow.id}
    found = await tenant[ItemStore].crawls(tenant.id, ItemFilter(**wanted), Window(), 0)
    return found.entries


async def tick(tenant, workflow, times):
    for minutes in times:
        await make_due(tenant, workflow, timedelta(minutes=minutes))
        await fire_schedules(tenant)


async def test_runs_that_a_paused_crawl_keeps_out_are_listed_once_and_do_not_hide_it(tenant):
    workflow = await tenant.new_workflow(schedule="* * * * *", run_now=True)
    await tick(tenant, workflow, [9])
    [run] = await tenant[RunStore].active_in(tenant.id)
    await tenant[RunStates].change_state(run, State.PAUSED)
    await tick(tenant, workflow, [3, 2, 1])
    paused, first, later = await listed(tenant, workflow)
    assert (first.state, later.state) == (State.SKIPPED_LAST_RUNNING, State.SKIPPED_LAST_PAUSED)
    assert later.state_reason == (
        "3 scheduled runs in a row were skipped, because the workflow's last crawl was paused."
    )
    assert (await stored(tenant, workflow)).last_crawl.id == paused.id
    await tenant[ItemDeletion].delete_items(tenant.id, [first.id], None, ("crawl",))
    assert (await stored(tenant, workflow)).last_crawl.id == paused.id


async def test_runs_that_a_quota_keeps_out_are_listed_once_until_there_is_room(tenant):
    workflow = await tenant.new_workflow(schedule="* * * * *")
    await tenant.set_quotas(storage_quota=1)
    await tenant[OrgStore].count(tenant.id, {"bytes_stored": 1})
    await tick(tenant, workflow, [3, 2])
    assert (await stored(tenant, workflow)).last_crawl.state == State.SKIPPED_STORAGE_QUOTA
    await tenant.set_quotas(storage_quota=0)
    await tick(tenant, workflow, [1])
    states = [it.state for it in await listed(tenant, workflow)]
    assert states == [State.SKIPPED_STORAGE_QUOTA, State.STARTING]


async def test_a_workflow_that_must_run_is_not_saved_if_it_cannot(tenant):
    await tenant.set_read_only()
    wanted = replace(draft(run_now=True), must_run=True)
    with refused("org_set_to_read_only"):
        await tenant[WorkflowService].create(tenant.admin, wanted, KeyedRequest(None, ""))
    assert await tenant[WorkflowStore].distinct(tenant.id, "_id") == []


async def test_the_next_tick_follows_the_schedule_and_its_time_zone(tenant):
    workflow = await tenant.new_workflow(schedule="0 8 29 2 *")
    ticks = []
    for change in ({}, {"schedule_timezone": "Asia/Tokyo"}, {"schedule": ""}):
        await tenant[WorkflowService].update(tenant.admin, workflow.id, WorkflowDraft(change))
        tick = (await stored(tenant, workflow)).next_run
        ticks.append(tick and f"{tick:%m-%d %H}")
    assert ticks == ["02-29 08", "02-28 23", None]
