"""Web search through the official clients, with a scripted SearXNG."""

import pytest
from firecrawl import V1ScrapeOptions
from firecrawl.v2.types import ScrapeOptions

from tests.support.client import ok
from tests.support.sdk import article, failure
from tests.support.searxng import results
from tests.support.site import Reply, redirect

A, B, C = (f"https://a.test/{name}" for name in "abc")


@pytest.fixture
def topic(searxng):
    return searxng.new_topic()


def post(scraping, topic, **options):
    return scraping.http.post("/v2/search", json={"query": topic.word, **options})


def test_each_source(sdk, topic):
    picture = {"url": C, "img_src": "//a.test/1.png", "resolution": "640 x 480"}
    tabs = {
        "general": results(
            "javascript:alert(1)",
            7,
            {"url": A, "title": "One", "content": "Text"},
            {"url": B, "title": 3},
        ),
        "news": results(
            {"url": B, "content": "New", "publishedDate": "2026-01-02", "thumbnail": C}
        ),
        "images": results({"url": C, "img_src": "data:,"}, picture, {"url": C, "img_src": A}),
    }
    topic.answer = lambda asked: tabs[asked["categories"]]
    found = sdk.search(topic.word, sources=["web", "news", "images"], tbs="qdr:w")

    web = [(it.url, it.title, it.description, it.position) for it in found.web]
    assert web == [(A, "One", "Text", 1), (B, None, None, 2)]
    assert [(it.snippet, it.date, it.image_url) for it in found.news] == [("New", "2026-01-02", C)]
    images = [(it.image_url, it.image_width, it.image_height) for it in found.images]
    assert images == [("https://a.test/1.png", 640, 480), (A, None, None)]
    assert ({it["time_range"] for it in topic.asked}, found.warning) == ({"week"}, None)


def test_version_1_has_a_flat_list(scraping, topic, site):
    url = site.serve({"/": article("Hello")})
    topic.pages = [results({"url": url, "title": "One"})]
    found = scraping.v1.search(topic.word, lang="de", country="at")
    assert (found.data, found.warning) == ([{"url": url, "title": "One", "position": 1}], None)
    assert topic.asked[0]["language"] == "de-AT"
    (hit,) = scraping.v1.search(topic.word, scrape_options=V1ScrapeOptions()).data
    assert (hit["url"], hit["markdown"][:7]) == (url, "# Hello")


def test_paging_stops_at_the_limit_and_outlives_a_failure(scraping, topic):
    topic.pages = [results(A), results(A, B, C), Reply(status=500)]
    assert [it.url for it in scraping.sync.search(topic.word, limit=2).web] == [A, B]
    assert len(topic.asked) == 2
    found = scraping.sync.search(topic.word, limit=5)
    assert (len(found.web), "status 500" in found.warning) == (3, True)


def test_domains_are_asked_for_and_checked(scraping, topic):
    below, other = "https://sub.a.test:8443/", "https://nota.test/"
    topic.pages = [results(other, A, below)]
    found = scraping.sync.search(topic.word, include_domains=["A.test", "b.test"])
    assert [it.url for it in found.web] == [A, below]
    assert topic.asked[-1]["q"] == f"{topic.word} (site:a.test OR site:b.test)"
    found = scraping.sync.search(topic.word, exclude_domains=["a.test"])
    assert [it.url for it in found.web] == [other]
    assert topic.asked[-1]["q"] == f"{topic.word} -site:a.test"


def test_categories_take_turns(scraping, topic):
    topic.answer = lambda asked: results(C) if "engines" in asked else results(A, B)
    found = scraping.sync.search(topic.word, categories=["pdf", "github"], limit=2)
    assert [(it.url, it.category) for it in found.web] == [(A, "pdf"), (C, "github")]
    assert {(it["q"], it.get("engines"), it.get("categories")) for it in topic.asked} == {
        (f"{topic.word} filetype:pdf", None, "general"),
        (topic.word, "github", None),
    }


def test_a_query_stays_text(scraping, topic):
    assert scraping.sync.search(f"{topic.word} !!g :fr <3 a!b &format=csv#é").web == []
    assert topic.asked[0]["q"] == f'{topic.word} "!!g" ":fr" "<3" a!b &format=csv#é'


def test_hits_are_scraped_and_failures_kept(sdk, topic, site):
    url, refused = site.serve({"/": article("Hello")}), site.url("/", "other.test")
    topic.pages = [results({"url": refused, "title": "Far"}, url)]
    options = ScrapeOptions(formats=["markdown"])
    found = sdk.search(topic.word, sources=["web", "news"], scrape_options=options)
    for failed, scraped in (found.web, found.news):
        assert (failed.markdown, failed.metadata.url, failed.metadata.title) == (
            None,
            refused,
            "Far",
        )
        assert failed.metadata.error.startswith("Refused")
        assert (scraped.markdown[:7], scraped.metadata.title) == ("# Hello", "Hello")
    assert (site.hits("/"), found.warning) == (1, None)


def test_a_late_hit_is_still_returned(scraping, topic, site):
    topic.pages = [results(site.url("/slow"), site.serve({"/": article("Hello")}))]
    site.hold("/slow")
    late, scraped = ok(post(scraping, topic, scrapeOptions={}, timeout=8000))["data"]["web"]
    assert (late["url"], late["metadata"]["code"]) == (site.url("/slow"), "SCRAPE_TIMEOUT")
    assert scraped["markdown"].startswith("# Hello")


def test_bad_answers(scraping, topic):
    for said, answer in {
        "search.formats": Reply(status=403),
        "server.limiter": Reply("Too Many Requests", 429),
        "pass_ip": redirect("/", 302),
        "status 302": redirect("/", 302),
        "in JSON": Reply("<html>"),
        "list of results": Reply("[]"),
        "more than": Reply(" " * 5 * 2**20),
        "is away": None,
    }.items():
        topic.pages = [answer]
        reply = post(scraping, topic)
        assert (failure(reply), said in reply.text) == ((503, "search_degraded"), True)
    topic.pages = [results(unresponsive_engines=[["brave", "timeout"]])]
    assert scraping.sync.search(topic.word).warning == "These engines failed: brave."


def test_what_is_not_supported_is_refused_or_warned_about(scraping, topic):
    for options in (
        {"query": " "},
        {"tbs": "sbd:1"},
        {"sources": ["alexandria"]},
        {"categories": [{"type": "developer"}]},
        {"includeDomains": ["a.test OR b"]},
        {"enterprise": ["zdr"]},
    ):
        assert failure(post(scraping, topic, **options)) == (400, "invalid_request")
    pinned = post(scraping, topic, scrapeOptions={"renderer": "other"})
    assert (failure(pinned), topic.asked) == ((400, "renderer_unavailable"), [])
    found = scraping.sync.search(topic.word, location="Graz", country="at", tbs="qdr:h")
    assert all(it in found.warning for it in ("location", "country", "qdr:h"))
