"""On a real MongoDB, a change and its audit entry are committed together or not at all."""

from contextlib import closing, nullcontext
from uuid import UUID, uuid4

import pytest

from crawlyard.actions.actor import Actor
from crawlyard.actions.orgs.service import OrgService
from crawlyard.domain.audit.store import AuditStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.storage.mongo import Database
from crawlyard.wiring import Wiring


@pytest.mark.parametrize("fails", ["before the entry", "after the entry", None])
async def test_a_change_and_its_entry_commit_or_fail_together(org, stack, monkeypatch, fails):
    old_name, new_name, add = org.info()["name"], uuid4().hex, AuditStore.add
    seen_meanwhile = []

    def as_others_see_it():
        return org.info()["name"], len(org.items("/audit-log", action="rename_org"))

    async def add_or_fail(store, entry):
        if fails != "before the entry":
            await add(store, entry)
        seen_meanwhile.append(as_others_see_it())
        if fails:
            raise InterruptedError

    monkeypatch.setattr(AuditStore, "add", add_or_fail)
    with closing(Database(stack.server_settings["mongo_url"])) as database:
        wiring = Wiring(database)
        stored = await wiring.get(OrgStore).get(UUID(org.id))
        actor = Actor(stored, Role.OWNER, uuid4(), "Someone", "someone@example.com")
        with pytest.raises(InterruptedError) if fails else nullcontext():
            await wiring.get(OrgService).rename(actor, new_name, None)
    assert set(seen_meanwhile) == {(old_name, 0)}
    assert as_others_see_it() == ((old_name, 0) if fails else (new_name, 1))
