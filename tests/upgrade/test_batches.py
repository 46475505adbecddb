import pytest

from crawlyard.storage.migrations.batches import BATCH_ROWS, rewrite_rows

COUNT = 2 * BATCH_ROWS + 1
OUTDATED = {"doubled": {"$exists": False}}


@pytest.fixture
async def numbers(database):
    collection = database.named("numbers")
    await collection.insert_many([{"_id": it, "value": it} for it in range(COUNT)])
    return collection


async def test_one_update_reaches_each_outdated_row_once(numbers):
    for _ in range(2):
        await rewrite_rows(numbers, OUTDATED, {"$mul": {"value": 2}, "$set": {"doubled": True}})
    assert [it["value"] for it in await numbers.find({})] == [2 * it for it in range(COUNT)]


async def test_an_interrupted_rewrite_takes_up_only_what_is_left(numbers):
    seen = []

    def double(row):
        seen.append(row["_id"])
        if len(seen) == BATCH_ROWS + 1:
            raise InterruptedError
        return {"$set": {"value": 2 * row["value"], "doubled": True}}

    with pytest.raises(InterruptedError):
        await rewrite_rows(numbers, OUTDATED, double)
    await rewrite_rows(numbers, OUTDATED, double, fields=["value"])
    assert len(seen) == COUNT + 1
    assert [it["value"] for it in await numbers.find({})] == [2 * it for it in range(COUNT)]
