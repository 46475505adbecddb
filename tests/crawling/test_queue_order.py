"""The order in which the queue gives out pages: expiring URLs first, and deferred ones last."""

import pytest

from crawlyard.frontier.loader import QueueLoader
from crawlyard.frontier.queue import Frontier, LeaseRequest
from crawlyard.frontier.reader import QueueReader
from crawlyard.protocol.entries import Entry
from crawlyard.urls.expiry import is_expiring
from tests.support.queue import empty_queue
from tests.support.site import Reply, page
from tests.support.waiting import eventually

SITE = "http://a.test/"
DIGEST = "9f86d081884c7d659a2feaa0c55ad015"
SIGNED = f"report.pdf?sig={DIGEST}&Expires=1893456000"


@pytest.mark.parametrize(
    "path",
    [
        SIGNED,
        f"s3?X-Amz-Date=20300101T000000Z&X-Amz-Expires=60&X-Amz-Signature={DIGEST}",
        "s3-v2?AWSAccessKeyId=AKIA&Expires=1893456000&Signature=a%2Bb",
        "cloudfront?Policy=eyJTdGF0&Signature=a~b&Key-Pair-Id=K2",
        f"google?X-Goog-Expires=900&x-goog-signature={DIGEST}",
        "azure?sv=2022-11-02&se=2030-01-01T00%3A00%3A00Z&sp=r&sig=a%3D",
        f"akamai?__token__=exp=1893456000~acl=/*~hmac={DIGEST}",
        f"akamai?hdnts=exp%3D1893456000%7Ehmac%3D{DIGEST}",
        f"exp=1893456000~hmac={DIGEST}/akamai.mp4",
        f"akamai?__gda__=1893456000_{DIGEST}",
        "nginx?md5=_e4Nc3iduzkWRm01TBBNYw&expires=1893456000",
        "nginx?st=_e4Nc3iduzkWRm01TBBNYw&e=1893456000",
        f"cloudflare?verify=1893456000-{DIGEST}",
        "file?token=eyJhbGciOiJIUzI1NiJ9.eyJleHAiOjF9.c2ln",
    ],
)
def test_a_url_with_a_deadline_or_a_signature_expires(path):
    assert is_expiring(SITE + path)


@pytest.mark.parametrize(
    "path",
    ["expires/signature", "?e=12&exp=senior", "?design=1", "?v=1893456000", "?expires=2030"],
)
def test_other_urls_do_not(path):
    assert not is_expiring(SITE + path)


@pytest.fixture
async def connection(tmp_path):
    async with empty_queue(tmp_path) as connection:
        yield connection


def entry(path, depth, **more):
    return Entry(SITE + path, depth=depth, **more)


async def load(connection, *entries):
    loader = QueueLoader(connection)
    await loader.begin()
    await loader.add([(it, "queued", order) for order, it in enumerate(entries, 1)])
    await loader.finish(len(entries), len(entries))
    return Frontier(connection)


async def lease(frontier, *finished, **wishes):
    done = [SITE + it for it in finished]
    request = LeaseRequest(count=9, per_host=9, scan=9, finished=done, **wishes)
    return [it.entry.url.removeprefix(SITE) for it in await frontier.lease("worker", request)]


@pytest.mark.parametrize("is_resumed", [False, True])
async def test_expiring_urls_go_first_and_deferred_ones_last(connection, is_resumed):
    trap = entry("trap?sig=1", 1, is_deferred=True)
    entries = [trap, entry("far", 4095, hops=100), entry("seed", 0), entry(SIGNED, 7)]
    frontier = await load(connection, *entries * is_resumed)
    await frontier.offer(entries * (not is_resumed), 0)

    reader, cursor, listed = QueueReader(connection), 0, []
    while (stretch := await reader.read(cursor, 0, 1)).urls:
        listed += stretch.urls
        cursor = stretch.cursor
        assert 0 < cursor == await reader.mark(stretch, 0) < 2**53
    leases = await frontier.lease("worker", LeaseRequest(count=9, per_host=9, scan=9))

    assert [it.entry for it in leases] == entries[::-1]
    assert listed == [it.url for it in entries[::-1]]


async def test_a_deferred_page_moves_up_when_it_is_offered_as_content(connection):
    frontier = await load(connection, entry("a", 1, is_deferred=True), entry("b", 3))
    await frontier.offer([entry("a", 2), entry("b", 1, is_deferred=True)], 0)
    assert await lease(frontier) == ["a", "b"]


async def test_with_limited_depth_no_page_is_held_up_by_one_that_goes_first_or_last(connection):
    frontier = await load(connection, entry("trap", 1, is_deferred=True), entry("a", 1))
    assert await lease(frontier, level_by_level=True) == ["a"]

    await frontier.offer([entry(SIGNED, 3), entry("b", 2), entry("c", 3)], 0)
    assert await lease(frontier, level_by_level=True) == ["b"]  # `a` may yet link the others.
    assert await lease(frontier, "a", level_by_level=True) == [SIGNED, "c"]
    assert await lease(frontier, "b", "c", SIGNED, level_by_level=True) == ["trap"]

    await frontier.offer([entry("d", 5)], 0)
    assert await lease(frontier, level_by_level=True) == ["d"]


def test_a_crawl_fetches_a_signed_file_ahead_of_the_pages_that_are_linked_before_it(org, site):
    pages = [f"/{number}" for number in range(30)]
    site.serve({"/": page(*pages, SIGNED), f"/{SIGNED}": Reply("%PDF", mime="application/pdf")})
    gates = [site.hold(it) for it in pages]
    org.start(site.url(), depth=2)
    eventually(lambda: site.hits(f"/{SIGNED}"))
    for gate in gates:
        gate.release()
