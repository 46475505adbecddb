"""An organisation keeps an owner, and access that was passed on stays within its maker's."""

from uuid import uuid4

import pytest

from crawlyard.actions.accounts.api_keys import ApiKeyService
from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.accounts.invites import InviteService
from crawlyard.actions.accounts.logins import Logins
from crawlyard.actions.accounts.members import MemberService
from crawlyard.actions.orgs.service import OrgService
from crawlyard.actions.orgs.webhook_settings import WebhookSettings
from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.orgs.members import MemberStore, Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Forbidden, Invalid, NotFound, Unauthenticated
from crawlyard.storage.records import Window
from tests.support.tenant import refused

VIEWER, CRAWLER, OWNER, SUPERUSER = Role
LAST_OWNER = "Can't remove only owner from org"


async def invite(tenant, inviter):
    await tenant[InviteService].invite(inviter, f"{uuid4().hex}@example.com", OWNER)


async def roles(tenant):
    """The roles of the keys and of the invitations, lowest first."""
    keys = await tenant[ApiKeyService].page(tenant.admin, Window())
    invites = await tenant[InviteService].page(tenant.admin, Window())
    return sorted(it.role for it in keys.entries), sorted(it.invite.role for it in invites.entries)


async def test_a_role_changes_only_for_another_member(tenant):
    owner, members = await tenant.new_member(OWNER), tenant[MemberService]
    for email, code in (
        (owner.email, "Can't change own role!"),
        ("nobody@example.com", "No user found for specified e-mail"),
        (tenant.admin.email, "no_such_user"),
    ):
        with refused(code, Invalid):
            await members.change_role(owner, email, VIEWER)


async def test_the_last_owner_stays_until_there_is_another(tenant):
    owner, member = await tenant.new_member(OWNER), await tenant.new_member(VIEWER)
    members = tenant[MemberService]
    with refused(LAST_OWNER, Invalid):
        await members.remove(owner, owner.email)
    for caller in (tenant.admin, await tenant.new_key(owner, OWNER)):
        with refused(LAST_OWNER, Invalid):
            await members.change_role(caller, owner.email, CRAWLER)

    await members.change_role(owner, member.email, OWNER)
    await members.remove(await tenant.fresh(member), owner.email)
    token = tenant[Logins].login_token(await tenant[UserStore].find(owner.user_id))
    with refused("org_not_found", NotFound):
        await tenant[Authentication].actor_in(tenant.id, token, "a_call", None)
    with refused("no_such_org_user", NotFound):
        await members.remove(tenant.admin, owner.email)


async def test_keys_and_invitations_follow_their_maker_down_and_out(tenant):
    leaving, staying = await tenant.new_member(OWNER), await tenant.new_member(OWNER)
    members, authentication = tenant[MemberService], tenant[Authentication]
    key = await tenant.new_key(leaving, OWNER)
    _, secret = await tenant[ApiKeyService].create(key, "a key's key", OWNER)
    keys_key = await authentication.actor_in(tenant.id, secret, "a_call", None)
    await tenant.new_key(leaving, VIEWER)
    await tenant.new_key(staying, OWNER)
    for inviter in (leaving, keys_key, staying):
        await invite(tenant, inviter)

    await members.change_role(staying, leaving.email, CRAWLER)
    lowered = ([VIEWER, CRAWLER, CRAWLER, OWNER], [CRAWLER, CRAWLER, OWNER])
    assert await roles(tenant) == lowered
    with pytest.raises(Forbidden):
        await tenant[ApiKeyService].page(await tenant.fresh(keys_key), Window())
    await members.change_role(staying, leaving.email, OWNER)
    assert await roles(tenant) == lowered

    await members.remove(staying, leaving.email)
    assert await roles(tenant) == ([OWNER], [OWNER])
    with pytest.raises(Unauthenticated):
        await authentication.actor_in(tenant.id, secret, "a_call", None)
    with pytest.raises(Unauthenticated):
        await authentication.key_holder(secret, "a_call", None)
    [entry] = await tenant.audit_log("remove_member")
    assert entry.details == {"email": leaving.email, "keys": 3, "invitations": 2}


async def test_revoking_a_key_ends_what_was_made_with_it(tenant):
    key = await tenant.new_key(tenant.admin, OWNER)
    await invite(tenant, await tenant.new_key(key, OWNER))
    await tenant[ApiKeyService].revoke(tenant.admin, key.user_id)
    assert await roles(tenant) == ([], [])
    [entry] = await tenant.audit_log("revoke_api_key")
    assert entry.details == {"key_id": str(key.user_id), "name": "key", "keys": 1, "invitations": 1}


async def test_the_superusers_keys_do_not_depend_on_being_a_member(tenant):
    await tenant[MemberStore].add(tenant.id, tenant.superuser.id, CRAWLER)
    await tenant.new_key(tenant.admin, OWNER)
    await tenant[MemberService].remove(tenant.admin, tenant.admin.email)
    assert await roles(tenant) == ([OWNER], [])


async def test_an_owner_who_was_lowered_during_the_call_passes_nothing_on(tenant):
    lowered, _ = await tenant.new_member(OWNER), await tenant.new_member(OWNER)
    await tenant[MemberService].change_role(tenant.admin, lowered.email, CRAWLER)
    with refused("not_allowed", Forbidden):
        await tenant.new_key(lowered, VIEWER)
    with refused("not_allowed", Forbidden):
        await invite(tenant, lowered)
    assert await roles(tenant) == ([], [])


async def test_nobody_is_given_the_superusers_role(tenant):
    admin, member = tenant.admin, await tenant.new_member(VIEWER)
    for call in (
        tenant[ApiKeyService].create(admin, "key", SUPERUSER),
        tenant[InviteService].invite(admin, "new@example.com", SUPERUSER),
        tenant[MemberService].add(admin, "new@example.com", None, "a-password", SUPERUSER),
        tenant[MemberService].change_role(admin, member.email, SUPERUSER),
    ):
        with refused("invalid_role", Invalid):
            await call


@pytest.mark.parametrize("role", [VIEWER, CRAWLER, OWNER])
async def test_what_each_role_sees_of_its_organisation(tenant, role):
    urls = {"crawlDeleted": "http://a.test/a-secret-path"}
    await tenant[WebhookSettings].set_urls(tenant.admin, urls, "http://a.test")
    await tenant[OrgStore].charge_exec_seconds(tenant.id, 5, for_qa=False)
    member = await tenant.new_member(role)
    key, _ = await tenant[ApiKeyService].create(tenant.admin, "key", role)
    orgs = tenant[OrgService]
    for view in (await orgs.get(member), *(await orgs.page(key, Window())).entries):
        assert view.org.webhook_urls == (urls if role == OWNER else {})
        assert [it.email for it in view.members] == ([member.email] if role == OWNER else [])
        assert sum(view.org.time.crawl_exec_seconds.values()) == (0 if role == VIEWER else 5)
