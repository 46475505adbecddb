"""Reviews and notes refuse a caller before they touch anything, whatever way the call came."""

from types import SimpleNamespace
from uuid import uuid4

import pytest

from crawlyard.actions.actor import Actor
from crawlyard.actions.pages.service import PageService
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Forbidden
from tests.support.services import with_only

CHANGES = {"review": [True], "add_note": ["x"], "edit_note": [uuid4(), "x"], "delete_notes": [[]]}


def call(name, role, org=None):
    actor = Actor(org, role, uuid4(), "A member", "member@a.test")
    return getattr(with_only(PageService), name)(actor, "crawl", uuid4(), *CHANGES[name])


@pytest.mark.parametrize("name", CHANGES)
async def test_a_viewer_changes_no_page(name):
    with pytest.raises(Forbidden, match="crawler role"):
        await call(name, Role.VIEWER)


async def test_a_read_only_organisation_keeps_its_notes():
    org = SimpleNamespace(
        read_only=True, read_only_refusal=lambda: Forbidden("org_set_to_read_only")
    )
    with pytest.raises(Forbidden) as refused:
        await call("delete_notes", Role.OWNER, org)
    assert refused.value.code == "org_set_to_read_only"
