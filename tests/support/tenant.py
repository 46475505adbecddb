"""An organisation for tests that call use cases directly, as any caller but HTTP does."""

from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

import pytest

from crawlyard.actions.accounts.api_keys import ApiKeyService
from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.actor import Actor
from crawlyard.actions.idempotency import KeyedRequest
from crawlyard.actions.orgs.audit_reader import AuditReader
from crawlyard.actions.orgs.quotas import OrgQuotas
from crawlyard.actions.orgs.service import OrgService
from crawlyard.actions.roles import Roles
from crawlyard.actions.workflows.drafts import ConfigIn, WorkflowDraft
from crawlyard.actions.workflows.service import WorkflowService
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.members import MemberStore, Role
from crawlyard.domain.orgs.quotas import QuotaChange
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import CrawlyardError
from crawlyard.storage.records import Window

SEED = "http://a.test/"


@contextmanager
def refused(code, kind=CrawlyardError):
    with pytest.raises(kind) as caught:
        yield
    assert caught.value.code == code


def new_request(key=None):
    return KeyedRequest(key, uuid4().hex)


async def as_stream(text):
    yield text.encode()


def draft(*, config=None, run_now=False, **fields):
    config = ConfigIn.model_validate({"seeds": [SEED], "renderer": "http"} | (config or {}))
    return WorkflowDraft({"name": "Test"} | fields, config, run_now)


class Tenant:
    """`tenant[Service]` is the wired service or store. `admin` is the superuser, acting here."""

    def __init__(self, wiring, superuser, org):
        self.wiring, self.superuser, self.id = wiring, superuser, org.id
        self.admin = Actor(org, Role.SUPERUSER, superuser.id, superuser.name, superuser.email)

    @classmethod
    async def create(cls, wiring):
        superuser = await _add_user(wiring, is_superuser=True)
        return cls(wiring, superuser, await wiring.get(OrgService).create(superuser, uuid4().hex))

    def __getitem__(self, kind):
        return self.wiring.get(kind)

    async def org(self):
        return await self[OrgStore].get(self.id)

    async def fresh(self, actor):
        """The actor as a new call would find it, with the present role and organisation."""
        role = await self[Roles].role_in(self.id, actor.user_id)
        return replace(actor, org=await self.org(), role=role)

    async def new_user(self):
        return await _add_user(self.wiring)

    async def new_member(self, role):
        user = await self.new_user()
        await self[MemberStore].add(self.id, user.id, role)
        return Actor(await self.org(), role, user.id, user.name, user.email)

    async def new_key(self, maker, role):
        _, secret = await self[ApiKeyService].create(maker, "key", role)
        return await self[Authentication].actor_in(self.id, secret, "a_call", None)

    async def new_workflow(self, actor=None, **fields):
        actor = await self.fresh(actor or self.admin)
        return await self[WorkflowService].create(actor, draft(**fields), new_request())

    async def run(self, workflow_id):
        actor = await self.fresh(self.admin)
        return await self[WorkflowService].run(actor, workflow_id, new_request())

    async def set_quotas(self, **quotas):
        await self[OrgQuotas].change(self.admin, QuotaChange(**quotas))

    async def set_read_only(self, read_only=True):
        await self[OrgService].set_read_only(await self.fresh(self.admin), read_only)

    async def audit_log(self, action=None):
        found = await self[AuditReader].page(self.admin, Window(), action)
        return [entry for entry, _ in found.entries]


async def _add_user(wiring, **fields):
    email = f"{uuid4().hex}@example.com"
    user = User(email=email, name="Someone", password_hash="none", is_verified=True, **fields)
    await wiring.get(UserStore).add(user)
    return user
