from uuid import UUID

import pytest

from tests.support.client import ok, refusal
from tests.support.site import page


def test_good_seeds_run_and_an_earlier_crawl_keeps_its_list(org, site, stack):
    site.fallback = page()
    lines = [
        site.url("/1"),
        site.url("/2"),
        f"a.test:{site.port}",
        "",
        site.url("/1"),
        "Some prose",
    ]
    first = ok(org.upload_seeds("\r\n".join(lines).encode("utf-16")))
    assert [(it["line"], it["verdict"]) for it in first["notes"]] == [
        (3, "repaired"),
        (5, "duplicate"),
        (6, "rejected"),
    ]
    assert ok(org.get(f"/files/{first['id']}"))["notes"] == first["notes"]
    assert org.items("/files")[0]["seedCount"] == 3
    crawl = org.crawl(seedFileId=first["id"], scopeType="page")
    assert crawl.paths() == ["/", "/1", "/2"]
    assert refusal(org.delete(f"/files/{first['id']}")) == (400, "seed_file_in_use")

    second = ok(org.upload_seeds(site.url("/other")))
    ok(
        org.patch(
            f"/crawlconfigs/{crawl.workflow_id}", json={"config": {"seedFileId": second["id"]}}
        )
    )
    ok(org.delete(f"/files/{first['id']}"))
    assert org.info()["bytesStoredSeedFiles"] == second["size"]
    assert [it["url"] for it in ok(crawl.get("/seeds"))["items"]] == [*lines[:2], site.url()]
    assert org.run(crawl.workflow_id).wait().paths() == ["/other"]


def test_every_rejected_line_is_kept_until_the_file_is_deleted(org, stack):
    file = ok(org.upload_seeds("http://a.test/\n" + "#N/A\n" * 10_001))
    assert [it["line"] for it in file["notes"]] == list(range(2, 10_003))
    assert ok(org.get(f"/files/{file['id']}"))["notes"] == file["notes"]
    ok(org.delete(f"/files/{file['id']}"))
    with stack.database() as database:
        assert database.seed_file_notes.find_one({"org_id": UUID(org.id)}) is None


def test_a_bad_or_oversized_file_is_refused_and_leaves_nothing(org, stack):
    assert refusal(org.upload_seeds("no urls here")) == (400, "invalid_seed_file")
    reply = org.upload_seeds(iter([b"\n" * 2**20] * 257))
    assert (reply.status_code, "268435456 bytes" in reply.text) == (413, True)
    with stack.database() as database:
        assert database.seed_lists.find_one({"org_id": UUID(org.id)}) is None


@pytest.mark.large
def test_a_million_seeds(org, site):
    site.fallback = page()
    file = ok(org.upload_seeds("".join(f"{site.url()}{n}\n" for n in range(1_000_000))))
    config = {"seeds": None, "seedFileId": file["id"]}
    cid = ok(org.add_workflow(config=config))["id"]
    last = ok(org.get(f"/crawlconfigs/{cid}/seeds", params={"page": 333_334, "pageSize": 3}))
    assert (last["total"], [it["url"] for it in last["items"]]) == (
        1_000_000,
        [site.url("/999999")],
    )
    ok(org.delete(f"/crawlconfigs/{cid}"))
    ok(org.delete(f"/files/{file['id']}"))


def test_a_seed_file_that_does_not_fit_in_the_quota_is_refused(org):
    org.set_quotas(storageQuota=10)
    reply = org.put("/files/seedFile?filename=a.txt", content=b"https://example.org/")
    assert refusal(reply) == (403, "storage_quota_reached")
    assert org.info()["bytesStored"] == 0
