"""What each collection must declare, so that deletion can be worked out from the declarations."""

from collections import Counter
from pathlib import Path
from uuid import uuid4

import pytest

import crawlyard
from crawlyard.domain.ownership import Ownership, all_schemas
from crawlyard.storage.schema import CollectionSchema, Owner, index

SOURCE = Path(crawlyard.__file__).parent


def modules_that_say(text):
    found = (it for it in SOURCE.rglob("*.py") if text in it.read_text())
    return {it.relative_to(SOURCE) for it in found}


def is_served(schema, where):
    """Whether an index leads to an owner's rows without passing those of other owners."""
    if "_id" in where:
        return True
    narrowest = schema.owner.field if schema.owner.field in where else "org_id"
    whole = (it.fields for it in schema.indexes if "partialFilterExpression" not in it.options)
    return any(it[0] == narrowest or it[:2] == ("org_id", narrowest) for it in whole)


def test_each_collection_is_declared_once_and_where_it_is_found():
    assert Counter(it.name for it in all_schemas()).most_common(1)[0][1] == 1
    written = sum(it.read_text().count("CollectionSchema(") for it in SOURCE.rglob("*.py"))
    assert written == len(all_schemas())


def test_only_migrations_open_a_collection_without_its_declaration():
    openers = modules_that_say("database.named(")
    assert {it.parent for it in openers} == {Path("storage/migrations")}


def test_an_index_serves_every_deletion():
    rows = Ownership(database=None)
    owners = rows.of_org(uuid4()), rows.of_item(uuid4(), "item"), rows.of_run(uuid4(), "run")
    deletions = [it for owner in (*owners, rows.of_users([])) for it in owner.filters.items()]
    assert [(it.name, list(where)) for it, where in deletions if not is_served(it, where)] == []
    owned = {it for it in all_schemas() if it.owner.kind != "platform"}
    assert {schema for schema, _ in deletions} == owned


@pytest.mark.parametrize(
    "unfit", [index("org_id"), index("org_id url item_id"), index("org_id item_id", {"done": True})]
)
def test_an_index_that_does_not_serve_a_deletion_is_noticed(unfit):
    schema = CollectionSchema("notes", owner=Owner.item(), exported=True, indexes=[unfit])
    assert not is_served(schema, {"org_id": uuid4(), "item_id": "item"})
