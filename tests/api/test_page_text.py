"""Search and Changes read a page as its reader does, also against a crawl of the first release."""

import hashlib

import pytest

from tests.api.test_search import search
from tests.support.client import ok
from tests.support.site import Reply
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
