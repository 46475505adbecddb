"""Deleting an owner's rows reaches every collection that it has some in, and nobody else's rows."""

from uuid import uuid4

import pytest

from crawlyard.domain.ownership import Ownership, all_schemas
from crawlyard.storage.mongo import Database
from tests.support.in_memory import wire_in_memory

MINE = {"org": uuid4(), "item": "my item", "run": "my run", "user": uuid4()}
OTHERS = {kind: uuid4() for kind in MINE}
OWNED = [it for it in all_schemas() if it.owner.kind != "platform"]
ORG_ID = MINE["org"]


def row_of(schema, owners):
    unique = {field: uuid4() for it in schema.indexes for field in it.fields}
    row = {**unique, "_id": uuid4(), "org_id": owners["org"], "is_mine": owners is MINE}
    row.pop("expires", None)
    return row | {schema.owner.field: owners[schema.owner.kind]}


async def emptied_by(delete):
    """The collections that lose my row. Each must keep the other owner's."""
    database = wire_in_memory().get(Database)
    for schema in OWNED:
        await database[schema].insert_many([row_of(schema, MINE), row_of(schema, OTHERS)])
    await delete(Ownership(database))
    assert [it.name for it in OWNED if not await database[it].exists({"is_mine": False})] == []
    return {it for it in OWNED if not await database[it].exists({"is_mine": True})}


@pytest.mark.parametrize(
    ("rows", "kinds"),
    [
        (lambda it: it.of_org(ORG_ID), ("org", "item")),
        (lambda it: it.of_item(ORG_ID, MINE["item"]), ("item",)),
        (lambda it: it.of_run(ORG_ID, MINE["run"]), ("run",)),
        (lambda it: it.of_users([MINE["user"]]), ("user",)),
    ],
    ids=MINE,
)
async def test_all_of_an_owners_rows_go(rows, kinds):
    emptied = await emptied_by(lambda it: rows(it).delete_all())
    assert emptied == {it for it in OWNED if it.owner.kind in kinds}


async def test_an_organisations_transaction_ends_access_and_leaves_its_items_to_the_task():
    emptied = await emptied_by(lambda it: it.of_org(ORG_ID).delete_early_ones())
    assert {it.name for it in emptied} == {"orgs", "memberships", "invites", "api_keys"}
