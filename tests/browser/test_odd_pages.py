"""Pages that trip a browser up. They share one crawl, which has to end without a long wait."""

import pytest

from tests.support.client import ok
from tests.support.modern_site import html
from tests.support.site import Reply, Site, _Handler

XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><body><![CDATA[Words]]></body></html>'
GLOBALS = "var URL = '/api', Set = 1, Reflect = {}; function Node() {}"
WITH_WORDS = {
    "/sandboxed": html("Words", headers={"Content-Security-Policy": "sandbox"}),
    "/sandboxes": html("Words<iframe sandbox src='/in-sandbox'></iframe>"),
    "/lazy": html("Words<p style='height:20000px'></p><iframe loading=lazy src='/far'></iframe>"),
    "/embeds": html("Words<embed src='/embedded.pdf'>"),
    "/globals": html(
        f"<a href='/from-globals'></a><img data-src='/from-variants'><script>{GLOBALS};"
        "addEventListener('load', () => document.body.append('Words'))</script>"
    ),
    "/names": html("Words<img name=title><form name=body></form>"),
    "/stops": html("Words<script>stop()</script>"),
    "/reopens": html(
        "<script>onload = () => { document.open(); document.write('Words') }</script>"
    ),
    "/xhtml": Reply(XHTML, mime="application/xhtml+xml"),
    "/a%7Cb": html("<script>document.write('Words')</script>"),
}
MEASURES = """<script>fetch('/file', {method: 'HEAD'})
  .then((it) => document.body.append(it.headers.get('Content-Length')))</script>"""


class _WithHead(_Handler):
    def do_HEAD(self):  # noqa: N802
        self.begin("text/plain", 5)


@pytest.fixture(scope="module")
def odd(admin):
    site = Site()
    site._server.RequestHandlerClass = _WithHead
    seeds = WITH_WORDS | {"/measures": html(MEASURES)}
    seeds["/blanks"] = html("Words<script>location = 'about:blank'</script>")
    site.serve(seeds | {"/in-sandbox": html("<a href='/from-sandbox'></a>")})
    site.fallback = Reply("12345", mime="text/plain")
    crawl = admin.new_org().crawl(*map(site.url, seeds), renderer="browser", screenshots=False)
    site.close()
    download = crawl.download()
    texts = {it["url"]: it.get("text") for it in download.pages}
    pages = {it["url"]: it | {"text": texts[it["url"]]} for it in crawl.pages()}
    return site, pages, download


@pytest.mark.parametrize("path", WITH_WORDS)
def test_it_is_rendered_to_its_end_at_the_first_try(odd, path):
    site, pages, _ = odd
    page = pages[site.url(path)]
    text = "Words\n12345" if path == "/lazy" else "Words"  # With that of its frame.
    assert (page["lane"], page["loadState"], page["text"]) == ("browser", 4, text)
    assert (page["problem"], site.hits(path)) == (None, 1)


def test_nothing_that_they_hold_is_lost(odd):
    site, _, download = odd
    held = ("/from-sandbox", "/far", "/embedded.pdf", "/from-globals", "/from-variants")
    assert [it for it in held if site.url(it) not in download.captures] == []


def test_a_head_request_is_told_the_length(odd):
    site, pages, _ = odd
    assert pages[site.url("/measures")]["text"] == "5"


def test_a_page_that_leaves_for_a_blank_one_keeps_its_text(odd):
    site, pages, _ = odd
    page = pages[site.url("/blanks")]
    assert (page["lane"], page["text"]) == ("http", "Words")


def test_qa_scores_each_fragment_by_its_own_capture_and_no_content_is_no_error(org, site):
    routed = "<a href='#/one'></a><script>document.write('At ', location.hash)</script>"
    site.serve({"/": html(routed), "/nothing": Reply(status=204)})
    config = {"renderer": "browser", "screenshots": False, "scopeType": "page-spa"}
    crawl = org.crawl(site.url(), site.url("/nothing"), **config)
    assert (crawl.errors(), site.hits("/nothing")) == ([], 1)
    run = crawl.run_qa()
    scores = {it["url"]: it["qa"]["textMatch"] for it in ok(crawl.get(f"/qa/{run}/pages"))["items"]}
    assert scores == {site.url(): 1, site.url("/#/one"): 1, site.url("/nothing"): None}
    assert [it for it in crawl.download(f"/qa/{run}").log if it["logLevel"] == "error"] == []
