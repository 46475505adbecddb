import json
import socket
from uuid import uuid4

import httpx
import pytest

from crawlyard.clients.search import ask_search
from crawlyard.errors import Unavailable
from crawlyard.keys import Keys
from crawlyard.protocol.search import SearchQuery
from tests.support.client import VIEWER, ok
from tests.support.instance import all_gone
from tests.support.site import Reply, page
from tests.support.waiting import eventually


def search(org, q, **query):
    return ok(org.get("/search", params={"q": q, **query}))


def indexed(org):
    eventually(lambda: not search(org, "")["indexing"])


def found(org, q, **query):
    reply = search(org, q, **query)
    assert reply["total"] == len(reply["items"])
    return sorted("/" + it["url"].split("/", 3)[3] for it in reply["items"])


def documents_on_disk(folder):
    return sum(it["max_doc"] for it in json.loads((folder / "meta.json").read_text())["segments"])


def text(words, *links, title="A page"):
    return page(*links, title=title, extra=f"<meta charset=utf-8><p>{words}</p>")


def test_pages_are_found_by_their_own_org_until_they_are_deleted(stack, admin, org, site):
    site.serve(
        {
            "/": text("😀 An otter in a café &lt;b&gt;", "/tokyo", "/missing", title="Rivers"),
            "/tokyo": text("東京の otter"),
            "/missing": Reply("<p>No otter here", 404),
            "/other": text("Another otter"),
        }
    )
    first, second = org.start(site.url()), org.start(site.url("/other"), scopeType="page")
    first.wait(), second.wait()
    indexed(org)

    reply = search(org.new_member(VIEWER), '"OTTER in a cafe"')
    (hit,) = reply.pop("items")
    assert reply == {"total": 1, "page": 1, "pageSize": 25, "indexing": False}
    ((start, end),), snippet = hit.pop("highlights"), hit.pop("snippet")
    assert (snippet[start:end], snippet[end:]) == ("otter in a café", " <b>")
    assert hit.pop("ts")[:19] == first.pages(url=site.url())[0]["ts"][:19]
    assert hit == {"url": site.url(), "title": "Rivers", "crawl_id": first.id, "offsetMs": None}
    assert found(org, "otter") == ["/", "/other", "/tokyo"]
    assert found(org, "東京") == ["/tokyo"]
    assert found(org, "otter", crawlId=second.id) == ["/other"]
    collection = org.collect(first.id)
    assert found(org, "otter", collectionId=collection) == ["/", "/tokyo"]
    assert found(org, "otter", collectionId=collection, crawlId=second.id) == []
    assert found(org, 'title:(a* \\ "\x00') == []
    last = search(org, "otter", page=2, pageSize=2)
    assert (len(last["items"]), last["total"]) == (1, 3)

    stranger = admin.new_org()
    assert found(stranger, "otter") == []
    for narrowing in ({"crawlId": first.id}, {"collectionId": collection}):
        assert stranger.get("/search", params={"q": "otter", **narrowing}).status_code == 404

    folder = stack.data_dir / "search" / org.id
    folder.rename(stack.folder / "lost-index")
    eventually(lambda: found(org, "otter") == ["/", "/other", "/tokyo"])

    ok(org.post("/crawls/delete", json={"crawl_ids": [first.id]}))
    assert found(org, "otter") == ["/other"]
    # The other crawl's page and its file's receipt are all that stays on the disk.
    eventually(lambda: documents_on_disk(folder) == 2)
    ok(org.delete(f"{stack.url}/api/orgs/{org.id}"))
    eventually(lambda: not folder.exists())


def test_the_role_takes_no_stranger_is_not_crawled_and_repairs_its_index(stack, org, site):
    role = stack.role("search")
    url = role.environ()["CRAWLYARD_SEARCH_URL"]
    for login in ({}, {"Authorization": f"Bearer {org.token}"}):
        reply = httpx.post(f"{url}/search", headers=login, trust_env=False, timeout=60)
        assert reply.status_code == 401

    crawl = org.crawl(site.serve({"/": text("otter")}), f"{url}/healthz")
    assert "belongs to Crawlyard itself" in str(crawl.errors())
    indexed(org)

    role.suspend()
    try:
        for path in (stack.data_dir / "search" / org.id).glob("*.store"):
            path.write_bytes(bytes(path.stat().st_size))
    finally:
        role.kill()
    eventually(lambda: all_gone([role]))
    eventually(lambda: org.get("/search", params={"q": "otter"}).json().get("total") == 1)

    # A QA run's file is left out, and a file that cannot be read holds up no other.
    with stack.database() as database:
        item = database.items.find_one({"_id": crawl.id})
        file = database.files.find_one({"item_id": crawl.id})
        qa_id = f"qa-{uuid4()}"
        database.items.insert_one(item | {"_id": qa_id, "type": "qa"})
        copies = [{"item_id": qa_id}, {"name": "cut.wacz", "size": 9}, {"name": "again.wacz"}]
        database.files.insert_many([file | {"_id": uuid4(), **it} for it in copies])
        eventually(lambda: search(org, "otter", crawlId=crawl.id)["total"] == 2)
        assert search(org, "otter")["indexing"]
        database.files.delete_one({"item_id": crawl.id, "name": "cut.wacz"})
    indexed(org)
    assert search(org, "otter")["total"] == 2


async def test_a_role_that_is_away_is_named_as_the_cause():
    question = SearchQuery(org_id=uuid4(), text="otter", page=1, page_size=1)
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        for url in (None, f"http://127.0.0.1:{unlistening.getsockname()[1]}"):
            with pytest.raises(Unavailable) as raised:
                await ask_search(url, Keys("secret"), question)
            assert raised.value.code == "search_unavailable"


def test_text_with_no_break_in_it_does_not_stall_search(org, site):
    site.serve({"/": text("otter " + "x" * 3_900_000, "/marks")})
    site.serve({"/marks": text("otter a" + "\u0301\u0323" * 500_000)})
    org.crawl(site.url())
    indexed(org)
    assert found(org, "otter") == ["/", "/marks"]
