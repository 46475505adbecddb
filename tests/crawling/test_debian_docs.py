"""The main job, on a real site."""

import csv
import subprocess
from functools import partial
from io import BytesIO
from urllib.parse import unquote, urlsplit

import pytest

from crawlyard.archive.verify import verify
from tests.support import debian_docs
from tests.support.client import ok
from tests.support.debian import Unavailable
from tests.support.reports import assert_adds_up, groups
from tests.support.waiting import eventually


@pytest.fixture
def docs_url():
    try:
        with debian_docs.serving() as url:
            yield url
    except Unavailable as reason:
        pytest.skip(str(reason))


def path_of(url):
    parts = urlsplit(url)
    path = unquote(parts.path) + ("index.html" if parts.path.endswith("/") else "")
    return path + (f"?{unquote(parts.query)}" if parts.query else "")


@pytest.mark.large
def test_the_pages_that_wget_finds_come_back_byte_for_byte(org, docs_url, stack, tmp_path):
    mirror = tmp_path / "wget"
    options = ["-r", "-l", "inf", "--follow-tags=a", "-nH", "--restrict-file-names=nocontrol"]
    subprocess.run([*debian_docs.wget(docs_url), *options, "-P", mirror, docs_url], check=False)
    expected = {f"/{it.relative_to(mirror)}": it for it in mirror.rglob("*") if it.is_file()}
    assert len(expected) > 2000

    crawl = org.crawl(docs_url, renderer="http")

    pages = crawl.pages()
    found = [page["url"] for page in pages if page["status"] == 200]
    assert sorted(map(path_of, found)) == sorted(expected)
    assert {page["status"] for page in pages} <= {200, 404}
    download = crawl.download()
    assert download.page_urls == sorted(page["url"] for page in pages)
    for url in found:
        assert download.captures[url].body == expected[path_of(url)].read_bytes(), url
    for url, capture in download.captures.items():
        if capture.status == 200:
            assert capture.body == debian_docs.served_bytes(unquote(urlsplit(url).path)), url
    assert any(url.endswith(".css") for url in download.captures)
    assert len(download.files) == 1
    download.validate(tmp_path)

    # The library's jobs go on from here, because a second crawl of this size would be costly.
    check_the_account(crawl, pages, docs_url)
    upload_id = check_the_round_trip(org, crawl, pages)
    ok(
        org.post(
            "/all-crawls/delete", json={"crawl_ids": [it["id"] for it in org.items("/crawls")]}
        )
    )
    ok(org.post("/uploads/delete", json={"crawl_ids": [upload_id]}))
    assert org.info()["bytesStored"] == 0
    assert org.items("/search", q="vacuum") == []
    eventually(lambda: not stack.stored_objects(org.id))


def check_the_account(crawl, pages, docs_url):
    org, report = crawl.org, ok(crawl.get("/report"))
    assert_adds_up(report)
    assert groups(report, "byKind")["page"]["captured"] == sum(it["status"] == 200 for it in pages)
    assert (
        len(list(csv.DictReader(crawl.get("/urls?format=csv").text.splitlines())))
        == report["total"]["count"]
    )

    capped = org.crawl(docs_url, limit=20)
    counts = ok(capped.get("/changes", params={"since": crawl.id}))["counts"]
    assert (counts["added"], counts["changed"], counts["removed"]) == (0, 0, 0)
    assert counts["unchecked"] > 2000
    assert capped.patch(urls=[f"{docs_url}postgresql/sql-vacuum.html"])["pageCount"] == 21


def check_the_round_trip(org, crawl, pages):
    content = crawl.get("/download").content
    assert verify(BytesIO(content)).faults == []
    upload_id = ok(org.put("/uploads/stream?filename=docs.wacz", content=content))["id"]
    collection = org.collect(upload_id)
    info, captured = crawl.info(), sum(it["status"] == 200 for it in pages)
    assert ok(org.get(f"/collections/{collection}"))["pageCount"] == info["pageCount"] == captured
    # The manuals have broken links, and nothing else is wrong with them.
    concerns = {it["code"]: it["count"] for it in info["concerns"] if "resources" not in it["code"]}
    assert concerns == {"failed_pages": len(pages) - captured}, info["concerns"]
    for within in ({"crawlId": crawl.id}, {"collectionId": collection}):
        query = {"q": '"garbage-collect and optionally analyze"', **within}
        hits = eventually(partial(org.items, "/search", **query), 120, 0.5)
        assert any(it["url"].endswith("/sql-vacuum.html") for it in hits)
    return upload_id
