"""Search and Changes read a page as its reader does, also against a crawl of the first release."""

import hashlib

import pytest

from tests.api.test_search import search
from tests.differential.tables.encodings import zstd
from tests.support.client import ok
from tests.support.site import Reply, page
from tests.support.waiting import eventually

STORY = """<title>News</title><article><header><h1>Mayor {}</h1></header>
<p>It is un<b>believ</b>able.&nbsp;<i>Truly</i><p>{}</article>"""
FIRST_RELEASE_LETTERS = b"NewsItisunbelievable.TrulySame"


def changed(crawl, since):
    return [it["kind"] for it in ok(crawl.get("/changes", params={"since": since.id}))["items"]]


def difference(crawl, since, url):
    pieces = ok(crawl.get("/changes/diff", params={"since": since.id, "url": url}))["diff"]
    return [(it["op"], it["lines"]) for it in pieces if it["op"] in ("added", "removed")]


@pytest.mark.parametrize("renderer", ["http", pytest.param("browser", marks=pytest.mark.outside)])
def test_a_headline_and_a_marked_up_word_count(org, site, stack, renderer):
    def crawl(*words):
        url = site.serve({"/": Reply(STORY.format(*words))})
        return org.crawl(url, renderer=renderer, screenshots=False)

    first, second, third = crawl("denies", "Same"), crawl("admits", "Same"), crawl("denies", "New")
    eventually(lambda: search(org, "admits unbelievable")["total"] == 1)
    assert changed(second, first) == ["changed"]
    assert difference(second, first, site.url()) == [
        ("removed", ["Mayor denies"]),
        ("added", ["Mayor admits"]),
    ]

    earlier = crawl("denies", "Same")
    digest = hashlib.sha1(FIRST_RELEASE_LETTERS).hexdigest()[:20]
    with stack.database() as database:
        database.pages.update_one({"item_id": earlier.id}, {"$set": {"text_digest": digest}})
    assert (changed(first, earlier), changed(third, earlier)) == ([], ["changed"])
    assert difference(third, earlier, site.url()) == [("removed", ["Same"]), ("added", ["New"])]


def test_a_page_in_zstd_is_read_in_a_crawl_and_in_an_upload(org, site):
    packed = zstd.compress(STORY.format("denies", "<a href=/next>Next</a>").encode())
    site.serve({"/": Reply(packed, headers={"Content-Encoding": "zstd"}), "/next": page()})
    crawl = org.crawl(site.url())
    assert crawl.paths() == ["/", "/next"]
    first = next(it for it in crawl.pages() if it["url"] == site.url())
    assert "un**believ**able" in crawl.get(f"/pages/{first['id']}/markdown").text

    [wacz] = crawl.download().files
    assert packed in [it.body for it in wacz.captures]
    [warc] = wacz.members("archive")
    ok(org.upload(wacz.zip.read(warc), "site.warc.gz"))
    eventually(lambda: not search(org, "")["indexing"])
    assert search(org, "denies unbelievable")["total"] == 2
