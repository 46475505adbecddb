"""The audit log has each change with its details, and nothing that was read or refused."""

from dataclasses import replace

import pytest

from crawlyard.actions.accounts.api_keys import ApiKeyService
from crawlyard.actions.accounts.invites import InviteService
from crawlyard.actions.accounts.members import MemberService
from crawlyard.actions.orgs.quotas import OrgQuotas
from crawlyard.actions.orgs.service import OrgService
from crawlyard.actions.orgs.webhook_settings import WebhookSettings
from crawlyard.actions.profiles.service import ProfileDetails, ProfileService
from crawlyard.actions.workflows.defaults import CrawlingDefaults, WorkflowDefaults
from crawlyard.actions.workflows.reader import WorkflowReader
from crawlyard.actions.workflows.seed_files import SeedFileService
from crawlyard.actions.workflows.service import WorkflowService
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.quotas import QuotaChange
from crawlyard.errors import Invalid
from tests.support.tenant import SEED, as_stream, draft, refused


@pytest.fixture
async def new_entries(tenant):
    """Gives the action and the details of each entry that was written since it was last called."""
    seen = {it.id for it in await tenant.audit_log()}

    async def since_last_time():
        new = [it for it in await tenant.audit_log() if it.id not in seen]
        seen.update(it.id for it in new)
        return [(it.action, it.details) for it in new]

    return since_last_time


async def test_an_entry_says_who_acted_and_in_which_request(tenant):
    [opening] = await tenant.audit_log()
    assert (opening.action, opening.actor_id) == ("create_org", tenant.superuser.id)
    key = replace(await tenant.new_key(tenant.admin, Role.OWNER), request_id="a-request")
    await tenant[OrgQuotas].recalculate_storage(key)
    [entry] = await tenant.audit_log("recalculate_storage")
    assert (entry.actor_id, entry.actor) == (key.user_id, "key (API key)")
    assert (entry.request_id, entry.details) == ("a-request", {})


async def test_a_read_or_a_refused_change_leaves_no_entry(tenant, new_entries):
    await tenant[OrgService].create(tenant.superuser, "Taken")
    await tenant[WorkflowReader].tag_counts(tenant.admin)
    with refused("duplicate_org_name", Invalid):
        await tenant[OrgService].rename(tenant.admin, "taken", None)
    with refused("invite_not_found"):
        await tenant[InviteService].delete(tenant.admin, "nobody@example.com")
    assert await new_entries() == []


async def test_entries_of_an_organisations_settings(tenant, new_entries):
    admin, orgs, quotas = tenant.admin, tenant[OrgService], tenant[OrgQuotas]
    await orgs.rename(admin, "New", None)
    assert await new_entries() == [("rename_org", {"name": "New", "slug": None})]
    await orgs.set_read_only(admin, True, "Unpaid")
    details = {"readOnly": True, "readOnlyReason": "Unpaid"}
    assert await new_entries() == [("set_read_only", details)]
    await quotas.change(admin, QuotaChange(storageQuota=5), pause_on_quota=True)
    assert await new_entries() == [("set_quotas", {"storageQuota": 5, "pauseOnQuota": True})]
    await quotas.set_pause_on_quota(admin, False)
    assert await new_entries() == [("set_pause_on_quota", {"pauseOnQuota": False})]
    await tenant[WorkflowDefaults].change(admin, CrawlingDefaults(lang="da", crawlTimeout=None))
    assert await new_entries() == [("set_crawling_defaults", {"fields": ["crawlTimeout", "lang"]})]
    await tenant[WebhookSettings].set_urls(admin, {"crawlDeleted": "http://me:pw@a.test/"}, "")
    assert await new_entries() == [("set_webhook_urls", {"events": ["crawlDeleted"]})]
    await tenant[WebhookSettings].replace_secret(admin)
    assert await new_entries() == [("replace_webhook_secret", {})]


async def test_entries_of_members_and_keys(tenant, new_entries):
    admin, invites, user = tenant.admin, tenant[InviteService], await tenant.new_user()
    await invites.invite(admin, user.email, Role.OWNER)
    assert await new_entries() == [("invite_user", {"email": user.email, "role": 40})]
    await invites.delete(admin, user.email)
    assert await new_entries() == [("delete_invite", {"email": user.email})]
    sent = await invites.invite(admin, user.email, Role.VIEWER)
    await new_entries()
    await invites.accept(user, sent.token)
    assert await new_entries() == [("join_org", {"role": 10})]
    await tenant[MemberService].change_role(admin, user.email, Role.CRAWLER)
    assert await new_entries() == [("change_role", {"email": user.email, "role": 20})]
    key, _ = await tenant[ApiKeyService].create(admin, "nightly", Role.CRAWLER)
    details = {"key_id": str(key.id), "name": "nightly", "role": 20}
    assert await new_entries() == [("create_api_key", details)]


async def test_entries_of_workflows_and_seed_files(tenant, new_entries):
    admin, workflows = tenant.admin, tenant[WorkflowService]
    running = await tenant.new_workflow(name="Now", run_now=True)
    details = {"cid": str(running.id), "crawl_id": running.crawl_id, "name": "Now"}
    assert await new_entries() == [("create_workflow", details)]

    ran, idle = await tenant.new_workflow(), await tenant.new_workflow()
    await new_entries()
    crawl_id = await tenant.run(ran.id)
    assert await new_entries() == [("run_workflow", {"cid": str(ran.id), "crawl_id": crawl_id})]
    await workflows.update(admin, idle.id, draft(crawl_timeout=9))
    details = {"cid": str(idle.id), "fields": ["config", "crawl_timeout", "name"]}
    assert await new_entries() == [("update_workflow", details)]
    await workflows.delete(admin, idle.id)
    assert await new_entries() == [("delete_workflow", {"cid": str(idle.id)})]

    file = await tenant[SeedFileService].add(admin, "seeds.txt", as_stream(SEED))
    details = {"file_id": str(file.id), "name": "seeds.txt"}
    assert await new_entries() == [("upload_seed_file", details)]
    await tenant[SeedFileService].delete(admin, file.id)
    assert await new_entries() == [("delete_seed_file", {"file_id": str(file.id)})]


async def test_entries_of_profiles(tenant, new_entries):
    admin, profiles = tenant.admin, tenant[ProfileService]
    cookies = b"a.test\tFALSE\t/\tFALSE\t0\tsession\tsecret\n"
    saved, _ = await profiles.import_cookies(admin, cookies, ProfileDetails("Mine"))
    details = {"profile_id": str(saved.id)}
    assert await new_entries() == [("import_profile", details)]
    await profiles.replace_login(admin, saved.id, cookies)
    assert await new_entries() == [("replace_profile_login", details)]
    await profiles.update(admin, saved.id, ProfileDetails("Ours"))
    assert await new_entries() == [("update_profile", details)]

    workflow = await tenant.new_workflow(profile_id=saved.id)
    await new_entries()
    await profiles.delete(admin, saved.id)
    assert await new_entries() == [("delete_profile", details | {"refused": "in_use"})]
    await tenant[WorkflowService].delete(admin, workflow.id)
    await new_entries()
    await profiles.delete(admin, saved.id)
    assert await new_entries() == [("delete_profile", details)]
