"""A site's URLs, through the official clients."""

import gzip

import pytest

from crawlyard.localstack.ports import free_port
from crawlyard.scraper.mapping.walk import MAX_PAGES
from tests.support.client import VIEWER, ok
from tests.support.sdk import Scraping, failure
from tests.support.site import Reply, page, redirect


def post(scraping, url, **options):
    return scraping.http.post("/v2/map", json={"url": url, **options})


def sitemap(*urls, kind="urlset"):
    locations = "".join(f"<url><loc>{it.replace('&', '&amp;')}</loc></url>" for it in urls)
    return Reply(f"<{kind}>{locations}</{kind}>", mime="application/xml")


def paths(site, links):
    urls = (
        it if isinstance(it, str) else it["url"] if isinstance(it, dict) else it.url for it in links
    )
    return sorted(url.removeprefix(site.url("")) for url in urls)


@pytest.fixture
def shop(site):
    listed = sitemap(site.url("/Listed/"), site.url("/café"), site.url("/", "b.test"))
    about = '<meta name=Description content=" Who  we are">'
    return site.serve(
        {
            "/robots.txt": Reply(f"Sitemap: {site.url('/index.xml')}", mime="text/plain"),
            "/index.xml": sitemap(site.url("/a.gz"), site.url("/index.xml"), kind="sitemapindex"),
            "/a.gz": Reply(gzip.compress(listed.body.encode()), mime="application/gzip"),
            "/": page("/about#top", "/Listed/", "/dead", "/moved", "/a.pdf", title="Home"),
            "/about": page("/deep", title="Our story", extra=about),
            "/moved": redirect("/deep"),
            "/deep": page(),
        }
    )


def test_sitemaps_and_the_walk_together(sdk, site, shop):
    links = sdk.map(shop).links
    assert paths(site, links) == ["/", "/Listed/", "/a.pdf", "/about", "/caf%C3%A9", "/deep"]
    assert (links[0].url, links[0].title) == (shop, "Home")
    about = next(it for it in links if it.url == site.url("/about"))
    assert (about.title, about.description) == ("Our story", "Who we are")
    assert [site.hits(it) for it in ("/Listed/", "/a.pdf", "/index.xml")] == [0, 0, 1]


def test_each_source_alone_in_both_versions(scraping, site, shop):
    for only in (
        scraping.sync.map(shop, sitemap="only"),
        scraping.v1.map_url(shop, sitemap_only=True),
    ):
        assert paths(site, only.links) == ["/Listed/", "/caf%C3%A9"]
    assert site.hits("/about") == 0
    for skip in (
        scraping.sync.map(shop, sitemap="skip"),
        scraping.v1.map_url(shop, ignore_sitemap=True),
    ):
        assert paths(site, skip.links) == ["/", "/a.pdf", "/about", "/deep"]
    assert site.hits("/index.xml") == 2


def test_search_and_limit(scraping, site, shop):
    assert paths(site, scraping.sync.map(shop, limit=2).links) == ["/", "/Listed/"]
    assert site.hits("/about") == 0
    for search, found in {"CAFÉ": "/caf%C3%A9", "story who": "/about", "deep": "/deep"}.items():
        assert paths(site, scraping.sync.map(shop, search=search, limit=1).links) == [found]


def test_the_filter_and_what_is_never_requested(scraping, site):
    links = ["/p?B=%7e&utm_source=x&page=2", "/?add-to-cart=1", "/go", "/logout", "/private"]
    url = site.serve(
        {
            "/": page(*links),
            "/go": redirect("/?remove_item=1"),
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", mime="text/plain"),
        }
    )
    site.fallback = page()

    def with_queries(**options):
        body = ok(post(scraping, url, **options))
        assert "warning" not in body
        found = [it for it in paths(site, body["links"]) if "?" in it]
        return found, body["droppedActionCount"], body["strippedTrackingCount"]

    assert with_queries() == (["/p?B=%7e&page=2"], 1, 1)
    assert with_queries(ignoreQueryParameters=True, dropActionUrls=False) == (["/p?page=2"], 1, 1)
    assert with_queries(ignoreQueryParameters=False) == ([links[1], links[0]], 0, 0)
    assert with_queries(stripTrackingParams=False) == ([links[0]], 1, 0)
    assert with_queries(dropActionUrls=False) == ([links[1], "/p?B=%7e&page=2"], 0, 1)
    assert with_queries(extraActionParams=["b"]) == ([], 2, 0)
    chosen = with_queries(extraTrackingParams=["b"], preserveParams=["utm-source"])
    assert chosen == (["/p?utm_source=x&page=2"], 1, 1)
    assert failure(post(scraping, site.url(links[1]))) == (400, "invalid_url")
    assert not any(map(site.hits, [links[1], "/?remove_item=1", "/logout", "/private"]))


def test_redirects_paths_and_subdomains(scraping, site):
    below = site.url("/docs/b", "sub.a.test")
    site.serve(
        {
            "b.test/manual": redirect(site.url("/docs/")),
            "/docs/": page("a", "/docs-old", "/", below),
            "/docs/a": redirect("/elsewhere"),
            "/docs/b": page(),
            "/docs/sitemap.xml": sitemap(site.url("/docs/c"), site.url("/blog")),
        }
    )
    seed, own = site.url("/manual", "b.test"), ["/docs/", "/docs/a", "/docs/c"]
    assert paths(site, scraping.sync.map(seed).links) == [*own, below]
    assert paths(site, scraping.sync.map(seed, include_subdomains=False).links) == own
    assert site.hits("/elsewhere") == 0


@pytest.mark.parametrize(
    ("robots", "reason"), [("User-agent: *\nDisallow: /", "robots.txt"), ("", "status 404")]
)
def test_sitemaps_serve_when_the_seed_does_not(scraping, site, robots, reason):
    url = site.serve({"/robots.txt": Reply(robots), "/sitemap.xml": sitemap(site.url("/a"))})
    body = ok(post(scraping, url))
    assert (paths(site, body["links"]), reason in body["warning"]) == (["/a"], True)
    assert site.hits("/") == (0 if robots else 1)


def test_the_walk_is_bounded(scraping, site):
    served = site.serve_pages(MAX_PAGES + 5)
    body = ok(post(scraping, site.url()))
    assert paths(site, body["links"]) == served
    assert f"only {MAX_PAGES} pages" in body["warning"]
    assert sum(map(site.hits, served[1:])) == MAX_PAGES


def test_a_large_sitemap_and_those_that_are_broken_or_too_deep(scraping, site):
    urls = [site.url(f"/{number}") for number in range(20_000)]
    for level in range(1, 7):
        site.routes[f"/{level}.xml"] = sitemap(site.url(f"/{level + 1}.xml"), kind="sitemapindex")
    index = sitemap(*map(site.url, ["/lost.xml", "/large.xml", "/1.xml"]), kind="sitemapindex")
    url = site.serve({"/sitemap.xml": index, "/large.xml": sitemap(*urls)})
    body = ok(post(scraping, url, sitemap="only", limit=100_000))
    assert [it["url"] for it in body["links"]] == urls
    assert "lost.xml was not read: HTTP status 404" in body["warning"]
    assert ("5 levels" in body["warning"], site.hits("/5.xml")) == (True, 0)


def test_what_was_found_is_given_when_time_runs_out(scraping, site):
    url = site.serve({"/": page("/slow")})
    site.hold("/sitemap.xml")
    site.hold("/slow")
    body = ok(post(scraping, url, timeout=8000))
    assert paths(site, body["links"]) == ["/", "/slow"]
    assert body["warning"].count("Time ran out") == 2


def test_refusals_and_warnings(scraping, org, site):
    assert failure(post(scraping, f"http://a.test:{free_port()}/")) == (422, "target_unreachable")
    assert failure(post(scraping, site.url("/", "other.test"))) == (403, "address_refused")
    url = site.serve({"/": page()})
    for options in (
        {"limit": 100_001},
        {"ignoreSitemap": True, "sitemapOnly": True},
        {"preserveParams": ["a"] * 65},
        {"threatProtection": {"mode": "normal"}},
    ):
        assert failure(post(scraping, url, **options)) == (400, "invalid_request")
    warning = ok(post(scraping, url, sitemap="only", useIndex=True))["warning"]
    assert warning == "No sitemap was found. Not supported, and so ignored: useIndex."
    viewer = Scraping(org, VIEWER)
    with viewer.http:
        assert post(viewer, url).status_code == 403
    site.hold("/robots.txt")
    assert failure(post(scraping, url, timeout=1000)) == (408, "SCRAPE_TIMEOUT")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"excludePaths": ["^/blog", "^/$"]}, ["/", "/docs/a", "/docs/a/b?v=2"]),
        ({"includePaths": ["^/docs/"], "maxDepth": 2}, ["/", "/docs/a"]),
        ({"excludePaths": ["v=2$", "t:\\d+/blog(?!s)"], "regexOnFullURL": True}, ["/", "/docs/a"]),
    ],
)
def test_paths_are_filtered_as_in_a_crawl(scraping, site, options, expected):
    site.serve(
        {
            "/sitemap.xml": sitemap(site.url("/blog/listed")),
            "/": page("/docs/a", "/blog/", "/docs/moved"),
            "/docs/a": page("/docs/a/b?v=2"),
            "/docs/a/b?v=2": page(),
            "/docs/moved": redirect("/blog/moved" if "excludePaths" in options else "/docs/a"),
        }
    )
    reply = ok(post(scraping, site.url(), **options))
    assert (paths(site, reply["links"]), reply.get("warning")) == (expected, None)
    assert not any(it.path.startswith("/blog") for it in site.requests)


def test_a_path_filter_must_be_a_regex(scraping, site):
    reply = post(scraping, site.url(), excludePaths=["("])
    assert reply.status_code == 400
    assert "not a valid regex" in reply.json()["error"]
