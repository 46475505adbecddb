from crawlyard.storage.migrations.file_locations import locate_files


def located(key):
    return {"storage": "default", "key": key}


async def test_files_get_their_storage_and_the_account_that_they_were_charged_to(database):
    kinds = ("crawl", "upload", "qa")
    await database.named("items").insert_many([{"_id": it, "type": it} for it in kinds])
    files = [{"_id": it, "item_id": it, "key": f"{it}.wacz", "public_copy": None} for it in kinds]
    files[0]["public_copy"] = {"key": "copy", "size": 1}
    await database.named("files").insert_many(files)
    await database.named("snapshots").insert({"_id": 1, "key": "snapshot", "public_copy": None})
    for _ in range(2):
        await locate_files(database)
    crawl, qa, upload = await database.named("files").find({}, [("_id", 1)])
    assert crawl == {
        "_id": "crawl",
        "item_id": "crawl",
        "location": located("crawl.wacz"),
        "charged_to": "crawls",
        "public_copy": {"location": located("copy"), "size": 1},
    }
    assert (qa["charged_to"], upload["charged_to"]) == (None, "uploads")
    assert await database.named("snapshots").find({}) == [
        {"_id": 1, "location": located("snapshot"), "public_copy": None}
    ]
