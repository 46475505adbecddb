import gzip

from crawlyard.capture.robots import MAX_BYTES
from tests.support.site import Reply, page, redirect


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return Reply(f'<?xml version="1.0"?><urlset>{entries}</urlset>', mime="text/xml")


def text(content):
    return Reply(content, mime="text/plain")


def test_sitemap_entries_get_no_extra_hop(org, site):
    listed = urlset(site.url("/blog/1"), site.url("/docs/unlinked"))
    site.serve({"/docs/": page(), "/docs/unlinked": page(), "/sitemap.xml": listed})
    crawl = org.crawl(site.url("/docs/"), useSitemap=True, extraHops=1)
    assert crawl.paths() == ["/docs/", "/docs/unlinked"]


def test_sitemap_respects_the_page_limit(org, site):
    site.serve({"/sitemap.xml": urlset(*(site.url(f"/{n}") for n in range(50)))})
    site.fallback = page()
    assert len(org.crawl(site.url(), useSitemap=True, limit=5).pages()) == 5


def test_sitemaps_are_found_through_robots_indexes_redirects_and_gzip(org, site):
    members = ("/maps/a.xml.gz", "/maps/b.txt", "/maps/gone.xml", "/maps/index.xml")
    index = "".join(f"<sitemap><loc>{site.url(it)}</loc></sitemap>" for it in members)
    packed = gzip.compress(urlset(site.url("/zipped")).body.encode())
    site.serve(
        {
            "/": page(),
            "/robots.txt": text(f"User-agent: *\nsitemap: {site.url('/moved.xml')}"),
            "/moved.xml": redirect("/maps/index.xml"),
            "/maps/index.xml": Reply(f"<sitemapindex>{index}</sitemapindex>"),
            "/maps/a.xml.gz": Reply(packed, mime="application/octet-stream"),
            "/maps/b.txt": text(f"\ufeff{site.url('/plain')}\r\n"),
            "/zipped": page(),
            "/plain": page(),
        }
    )
    crawl = org.crawl(site.url(), useSitemap=True)
    assert crawl.paths() == ["/", "/plain", "/zipped"]
    assert any("HTTP status 404" in line["message"] for line in crawl.download().log)


def test_a_seed_can_name_its_sitemap(org, site):
    site.serve({"/": page(), "/own.xml": urlset(site.url("/listed")), "/listed": page()})
    assert org.crawl({"url": site.url(), "sitemap": site.url("/own.xml")}).paths() == [
        "/",
        "/listed",
    ]


def test_robots_wildcards_block_and_are_reported(org, site, stack):
    site.serve({"/robots.txt": text("User-agent: *\nDisallow: /*?*\nDisallow: /*/output/")})
    site.serve({"/": page("/a?x=1", "/b/output/c", "/a"), "/a": page()})
    crawl = org.crawl(site.url(), useRobots=True, limit=2)
    assert crawl.paths() == ["/", "/a"]
    ledger = stack.ledger(crawl.id)
    assert [ledger[site.url(it)]["reason"] for it in ("/a?x=1", "/b/output/c")] == ["robots"] * 2
    assert site.hits("/robots.txt") == 1


def test_robots_is_not_read_unless_asked_for(org, site):
    site.serve({"/robots.txt": text("User-agent: *\nDisallow: /"), "/": page()})
    assert org.crawl(site.url()).paths() == ["/"]
    assert site.hits("/robots.txt") == 0


def test_a_seed_that_robots_forbids_fails_the_crawl_and_says_so(org, site):
    site.serve({"/robots.txt": text("User-agent: crawlyard\nDisallow: /"), "/": page()})
    crawl = org.crawl(site.url(), useRobots=True, ending="failed")
    assert "robots.txt" in crawl.info()["stateReason"]
    assert site.hits("/") == 0


def test_a_broken_robots_file_allows_nothing(org, site):
    site.serve({"/robots.txt": Reply(status=500), "/": page()})
    crawl = org.crawl(site.url(), useRobots=True, ending="failed")
    assert "HTTP status 500 (while reading robots.txt)" in crawl.info()["stateReason"]
    assert site.hits("/") == 0


def test_pages_wait_out_a_short_outage_of_robots_txt(org, site):
    answers = [*[Reply(status=503)] * 3, text("")]
    site.serve({"/robots.txt": lambda _: answers.pop(0), "/": page()})
    assert [it["status"] for it in org.crawl(site.url(), useRobots=True).pages()] == [200]


def test_a_robots_file_that_redirects_for_ever_is_a_missing_one(org, site):
    site.serve({"/robots.txt": Reply(status=302, headers={"Location": "/robots.txt"}), "/": page()})
    assert [it["status"] for it in org.crawl(site.url(), useRobots=True).pages()] == [200]


def test_crawl_delay_spaces_the_requests(org, site):
    site.serve_pages(2)
    site.serve({"/robots.txt": text("User-agent: *\nCrawl-delay: 1")})
    org.crawl(site.url(), useRobots=True)
    assert site.requests[-1].at - site.requests[1].at > 1.7


def test_robots_is_found_through_redirects_and_read_in_whole_lines_up_to_its_limit(org, site):
    rules = "User-agent: LibraryBot\nDisallow: /private\n"
    cut_at_slash = rules.ljust(MAX_BYTES - len("\nDisallow: /"), "#") + "\nDisallow: /late\n"
    site.serve({f"/{hop}": redirect(f"/{hop + 1}") for hop in range(1, 5)})
    site.serve(
        {
            "a.test/robots.txt": redirect(site.url("/1", "b.test")),
            "/5": Reply(gzip.compress(cut_at_slash.encode()), headers={"Content-Encoding": "gzip"}),
            "b.test/robots.txt": Reply("User-agent: *\nDisallow: /", 403),
            "/": page("/private"),
            "/private": page(),
        }
    )
    seeds = site.url(), site.url("/", "b.test")
    crawl = org.crawl(*seeds, useRobots=True, userAgent="LibraryBot/1.0")
    assert {it["url"] for it in crawl.pages()} == {*seeds, site.url("/private", "b.test")}
