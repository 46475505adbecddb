"""A use case refuses by itself whoever its route refuses, so no other caller can get further.

tests/api/test_isolation.py holds the routes to the roles that the docs promise.
"""

from dataclasses import replace

import pytest

from crawlyard.actions.accounts.invites import InviteService
from crawlyard.actions.accounts.mail import Mail
from crawlyard.actions.actor import refusal_for
from crawlyard.actions.crawls.control import CrawlControl
from crawlyard.actions.orgs.service import OrgService
from crawlyard.actions.orgs.statistics import OrgStatistics
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Forbidden
from crawlyard.protocol.states import State
from crawlyard.storage.records import Window
from tests.support.tenant import refused
from tests.support.use_cases import routes_with_a_role

ROUTES = [it for it in routes_with_a_role() if it.use_cases]
DELETING = [it for it in ROUTES if it.method == "DELETE" or it.path.endswith("/delete")]
DELETES_NO_CONTENT = {
    "cancel_extract",
    "cancel_scrape_job",
    "close_browser",
    "delete_invite",
    "remove_exclusion",
    "revoke_api_key",
    "delete_org",  # Read-only is the superuser's hold on the members, and this call is theirs.
}


def named(route):
    return route.name


def role_needed(route):
    """The route's own role, unless it only reads what another route shows to a lower one."""
    alike = [it for it in ROUTES if route.method == "GET" and it.use_cases >= route.use_cases]
    return min(it.role for it in (route, *alike))


async def refusals(tenant, route, actor):
    """The codes with which the route's use cases forbid the actor to go on."""
    codes = set()
    for use_case in route.use_cases:
        try:
            await use_case.begin(tenant.wiring, actor)
        except Forbidden as refusal:
            codes.add(refusal.code)
        except Exception:  # It let the actor in, and then tripped over an argument.
            continue
    return codes


def test_every_route_calls_a_use_case_unless_it_reads_no_store():
    assert {it.name for it in routes_with_a_role() if not it.use_cases} == {
        "get_credit_usage",
        "get_token_usage",
        "list_crawler_channels",
        "list_next_runs",
        "list_proxies",
    }


@pytest.mark.parametrize("route", ROUTES, ids=named)
async def test_use_cases_need_the_role_that_their_route_names(tenant, route):
    for_roles = {refusal_for(it).code for it in Role if it > Role.VIEWER}
    needed = role_needed(route)
    for role in Role:
        codes = await refusals(tenant, route, replace(tenant.admin, role=role))
        if role < needed:
            assert refusal_for(needed).code in codes, (role, route.use_cases)
        else:
            assert not codes & for_roles, (role, route.use_cases)


@pytest.mark.parametrize("route", DELETING, ids=named)
async def test_a_read_only_organisation_deletes_no_content(tenant, route):
    await tenant.set_read_only()
    codes = await refusals(tenant, route, await tenant.fresh(tenant.admin))
    assert ("org_set_to_read_only" in codes) == (route.name not in DELETES_NO_CONTENT)


async def test_a_read_only_organisation_may_cancel_a_crawl_but_not_discard_it(tenant):
    crawl_id = (await tenant.new_workflow(run_now=True)).crawl_id
    await tenant.set_read_only()
    actor = await tenant.fresh(tenant.admin)
    with refused("org_set_to_read_only", Forbidden):
        await tenant[CrawlControl].cancel(actor, crawl_id, discard=True)
    await tenant[CrawlControl].cancel(actor, crawl_id, discard=False)
    assert (await tenant[RunStore].find(tenant.id, crawl_id)).ending.state is State.CANCELED


async def test_only_the_superuser_acts_across_organisations(tenant):
    user = await tenant.new_user()
    for call in (
        tenant[OrgService].create(user, "Mine"),
        tenant[OrgService].slugs_of_all_orgs(user),
        tenant[OrgStatistics].crawls_of_all_orgs(user),
        tenant[Mail].unsent(user, Window()),
    ):
        with refused("Not Allowed", Forbidden):
            await call
    with refused("not_allowed", Forbidden):
        await tenant[InviteService].page_of_all_orgs(user, Window())
