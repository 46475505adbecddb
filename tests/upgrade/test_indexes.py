"""An upgrade leaves each collection with exactly the indexes that its store declares."""

from crawlyard.domain.ownership import all_schemas
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique


async def indexes_of(database, name):
    found = await database.connection.database[name].index_information()
    return {name: it.get("partialFilterExpression") for name, it in found.items()}


async def test_a_dropped_index_goes_and_a_changed_one_is_built_again(database):
    def schema(*indexes):
        return CollectionSchema("rows", owner=Owner.platform(), exported=False, indexes=indexes)

    old = schema(index("kept"), index("dropped"), unique("changed", {"kind": "old"}))
    new = schema(index("kept"), unique("changed", {"kind": "new"}))
    await database[old].create_indexes(old.indexes)
    await database[new].drop_indexes_except(new.indexes)
    assert await indexes_of(database, "rows") == {"_id_": None, "kept_1": None}
    await database[new].create_indexes(new.indexes)
    assert (await indexes_of(database, "rows"))["changed_1"] == {"kind": "new"}


async def test_no_declared_index_is_taken_for_a_changed_one(database):
    """It would be built again, for minutes, at every upgrade."""
    indexes = {str(it.options): it.options for each in all_schemas() for it in each.indexes}
    declared = [index(f"field{at}", **options) for at, options in enumerate(indexes.values())]
    await database.named("rows").create_indexes(declared)
    await database.named("rows").drop_indexes_except(declared)
    assert len(await indexes_of(database, "rows")) == len(declared) + 1
