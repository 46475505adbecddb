"""A deduplicated crawl can be deleted at any time. The others stay whole; the rest is freed."""

import os
import random
from uuid import UUID

import httpx
import pytest

from tests.support.archives import Download
from tests.support.client import ok
from tests.support.histories import History
from tests.support.recrawls import (
    Changing,
    article,
    assert_holds,
    delete,
    picture,
    replayed,
    settled_size,
    workflow_of,
)

SEED = int(os.environ.get("SEED", 1))


@pytest.mark.large
def test_what_is_needed_passes_to_the_next_crawl(org, site, stack):
    shared, own = picture("shared", 30 * 2**20), picture("own", 500_000)
    front = article("front", extra='<img src="/shared.png"><img src="/own.png">')
    served = Changing(site, {"/": front, "/shared.png": shared, "/own.png": own})
    workflow = workflow_of(org, site.url())
    first = org.run(workflow).wait()
    served.replies["/own.png"] = picture("small")
    second, third = (org.run(workflow).wait() for _ in range(2))
    before = settled_size(stack, org)

    with org.stream("GET", f"/crawls/{third.id}/download", timeout=httpx.Timeout(60)) as under_way:
        chunks = under_way.iter_raw(2**16)
        start = next(chunks)
        delete(first)
        assert 500_000 < before - settled_size(stack, org) < 510_000
        assert replayed(Download(start + b"".join(chunks))) == served.bodies()
    assert (third.info()["requiresCrawls"], second.info()["requiresCrawls"]) == ([second.id], [])
    assert second.info()["requiredByCrawls"] == [third.id]
    ok(org.post("/recalculate-storage"))
    settled_size(stack, org)

    delete(second, third)
    assert settled_size(stack, org) == 0
    with stack.database() as database:
        for name in ("lenders", "shared_parts"):
            assert database[name].find_one({"org_id": UUID(org.id)}) is None


def test_a_running_crawl_outlives_the_one_that_it_draws_on(org, site, stack):
    replies = {"/": article("front", "/a"), "/a": article("a", "/b"), "/b": article("b")}
    served, workflow = Changing(site, replies), workflow_of(org, site.url())
    first = org.run(workflow).wait()
    gate = site.hold("/b")
    second = org.run(workflow).wait_for_pages(2)
    gate.wait_until_reached()
    delete(first)
    assert replayed(second.download())[site.url("/a")] == served.bodies()[site.url("/a")]
    gate.release()
    assert_holds(second.wait(), served.bodies())
    assert set(served.statuses.values()) == {304}
    settled_size(stack, org)
    third = org.run(workflow).wait()
    assert third.info()["requiresCrawls"] == [second.id]


@pytest.mark.large
@pytest.mark.parametrize("seed", [SEED, SEED + 1])
def test_random_histories_of_crawls_changes_and_deletions(org, site, stack, seed):
    history = History(stack, org, site, random.Random(seed))
    for _ in range(20):
        history.step()
    history.finish()
