"""One page over HTTP, through the official clients."""

import gzip
import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme
from firecrawl.v2.utils.error_handler import FirecrawlError

from tests.support.client import VIEWER, ok
from tests.support.sdk import Scraping, article, failure
from tests.support.site import Reply, redirect
from tests.support.waiting import eventually


def post(scraping, url, **options):
    return scraping.http.post("/v2/scrape", json={"url": url, **options})


def test_each_format_of_a_static_page(sdk, site):
    served = article("Hello", "next", extra='<img src="a.png"><script>var unused</script>')
    site.serve({"/old": redirect("/docs/new"), "/docs/new": served})
    document = sdk.scrape(
        site.url("/old"), formats=["markdown", "html", "rawHtml", "links", "images"]
    )

    assert document.markdown.startswith("# Hello")
    assert f"[link]({site.url('/docs/next')})" in document.markdown
    assert "Menu" not in document.markdown
    assert ("<h1>Hello</h1>" in document.html, "<script" in document.html) == (True, False)
    assert document.raw_html == served.body
    assert (document.links, document.images) == (
        [site.url("/docs/next")],
        [site.url("/docs/a.png")],
    )
    assert document.warning is None
    about = document.metadata
    assert (about.source_url, about.url) == (site.url("/old"), site.url("/docs/new"))
    assert (about.title, about.language, about.status_code) == ("Hello", "en", 200)
    assert about.extras["renderer"] == "http"
    assert (
        about.extras["payloadDigest"]
        == "sha256:" + hashlib.sha256(served.body.encode()).hexdigest()
    )
    assert [it.path for it in site.requests] == ["/old", "/docs/new"]


def test_version_1(scraping, site):
    url = site.serve({"/": article("Hello", "/next")})
    document = scraping.v1.scrape_url(url, formats=["markdown", "links"], only_main_content=False)
    assert "Menu" in document.markdown
    assert (document.links, document.metadata["sourceURL"]) == ([site.url("/next")], url)


def test_charsets_encodings_and_files_that_are_text(scraping, site):
    russian = "<meta charset=windows-1251><title>Привет</title><p>Здравствуй, мир".encode("cp1251")
    site.serve(
        {
            "/ru": Reply(gzip.compress(russian), headers={"Content-Encoding": "gzip"}),
            "/notes": Reply("caf\xe9".encode("latin-1"), mime="text/plain; charset=iso-8859-1"),
            "/data": Reply('{"a": "```"}', mime="application/json"),
            "/blob": Reply(b"\0\1\2", mime="application/x-thing"),
        }
    )
    read = {path: scraping.sync.scrape(site.url(path)) for path in site.routes}
    assert "Здравствуй, мир" in read["/ru"].markdown
    assert read["/notes"].markdown == "café"
    assert read["/data"].markdown == '````json\n{"a": "```"}\n````'
    assert read["/blob"].markdown is None
    assert "application/x-thing" in read["/blob"].warning


def test_a_sites_failure_is_asked_for_once_and_named(scraping, site, new_site):
    site.serve({"/busy": Reply("<h1>Down</h1>", 502)})
    document = scraping.sync.scrape(site.url("/busy"))
    assert (document.metadata.status_code, document.metadata.error) == (502, "HTTP status 502")
    assert (document.markdown.strip(), site.hits("/busy")) == ("# Down", 1)

    untrusted = new_site(trustme.CA().issue_cert("a.test"))
    untrusted.serve({"/": article("Hello")})
    site.serve({"/out": redirect("http://elsewhere.test/"), "/drop": lambda _: None})
    site.hold("/slow")
    for url, expected in {
        "http://nowhere.invalid/": (422, "SCRAPE_DNS_RESOLUTION_ERROR"),
        untrusted.url(): (422, "SCRAPE_SSL_ERROR"),
        site.url("/drop"): (422, "target_unreachable"),
        site.url("/out"): (403, "address_refused"),
        scraping.org.server: (403, "address_refused"),
        "file:///etc/passwd": (400, "invalid_url"),
    }.items():
        assert failure(post(scraping, url)) == expected, url
    assert failure(post(scraping, site.url("/slow"), timeout=1000)) == (408, "SCRAPE_TIMEOUT")
    assert "Hello" in scraping.sync.scrape(untrusted.url(), skip_tls_verification=True).markdown
    with pytest.raises(FirecrawlError, match="Bad TLS certificate"):
        scraping.sync.scrape(untrusted.url())


def test_no_option_is_ignored_in_silence(scraping, site):
    url = site.serve({"/": article("Hello")})
    for options, words in (
        ({"formats": ["branding"]}, "'branding' is not supported"),
        ({"zeroDataRetention": True}, "zeroDataRetention is not supported"),
        ({"redactPII": {"mode": "accurate"}}, "redactPII is not supported"),
        ({"proxy": "stealth"}, "CRAWLYARD_PROXIES"),
        ({"renderer": "camoufox"}, "Use auto, http"),
        ({"renderJs": False, "formats": ["screenshot"]}, "need the browser"),
        ({"includeTags": ["p >"]}, "not a CSS selector"),
        ({"headers": {"X-A": "a\r\nX-B: b"}}, "headers.X-A"),
        ({"headers": {"Host": "b.test"}}, "sets Host itself"),
        ({"actions": [{"type": "click"}]}, "click needs `selector`"),
        ({"waitFor": 5000, "timeout": 2000}, "leaves nothing"),
        ({"timeout": "soon"}, "timeout"),
    ):
        reply = post(scraping, url, **options)
        assert (failure(reply)[0], words in reply.json()["error"]) == (400, True), reply.text
    assert failure(scraping.http.post("/v2/scrape", content=b"{")) == (400, "invalid_request")
    assert failure(scraping.http.post("/v2/agent", json={})) == (404, "not_supported")
    assert not site.requests

    ignored = {"useMock": "x", "location": {"country": "DE"}, "lockdown": False, "headers": None}
    warning = ok(post(scraping, url, **ignored))["data"]["warning"]
    assert warning == "Not supported, and so ignored: useMock, location.country."


def test_headers_reach_only_the_callers_site_and_cookies_end_with_the_call(scraping, site):
    away = redirect(site.url("/end", "b.test"), 302)
    away.headers["Set-Cookie"] = "visit=1"
    site.serve({"/": away, "/end": article("End")})
    options = {"headers": {"Authorization": "Bearer own"}, "location": {"languages": ["de"]}}
    ok(post(scraping, site.url(), **options, mobile=True))
    ok(post(scraping, site.url().replace("//", "//ann:pw@")))
    first, elsewhere, again, _ = (it.headers for it in site.requests)
    assert (first["Authorization"], first["Accept-Language"]) == ("Bearer own", "de")
    assert "Mobile" in first["User-Agent"]
    assert "Authorization" not in elsewhere
    assert (again["Cookie"], again["Authorization"]) == (None, "Basic YW5uOnB3")


def test_the_cache_is_asked_for_and_is_each_organisations_own(scraping, admin, site):
    url = site.serve({"/": article("First")})
    assert failure(post(scraping, url, minAge=1)) == (404, "SCRAPE_NO_CACHED_DATA")
    assert scraping.sync.scrape(url).metadata.cache_state == "miss"
    site.serve({"/": article("Second")})

    def title(client, **options):
        about = ok(post(client, url, **options))["data"]["metadata"]
        return about["title"], about["cacheState"]

    assert title(scraping, maxAge=600_000, formats=["links"]) == ("First", "hit")
    assert title(scraping, minAge=1) == ("First", "hit")
    assert title(Scraping(admin.new_org()), maxAge=600_000) == ("Second", "miss")
    assert title(scraping, maxAge=600_000, headers={"Cookie": "a=b"}) == ("Second", "miss")
    assert title(scraping, storeInCache=False) == ("Second", "miss")
    assert title(scraping, maxAge=600_000) == ("Second", "miss")


def test_keys_roles_and_quotas(scraping, org, anonymous, site):
    url = site.serve({"/": article("Hello")})
    for token in ("", "None", org.token):
        headers = {"Authorization": f"Bearer {token}".strip()}
        reply = anonymous.post(f"{org.server}/v2/scrape", json={"url": url}, headers=headers)
        assert failure(reply) == (401, "invalid_credentials")
    assert failure(post(Scraping(org, VIEWER), url))[0] == 403

    site.delay = 1.1
    ok(post(scraping, url))
    assert sum(org.info()["crawlExecSeconds"].values()) >= 1
    ok(org.upload_seeds(url.encode()))
    org.set_quotas(storageQuota=1)
    assert failure(post(scraping, url)) == (402, "storage_quota_reached")


def test_overload_is_refused_and_leaves_room_for_other_organisations(
    scraping, admin, site, new_site
):
    gate, free = site.hold("/"), new_site()
    url = site.serve({"/": article("Hello")})
    share = scraping.sync.get_concurrency().max_concurrency
    with ThreadPoolExecutor(share) as threads:
        waiting = [threads.submit(post, scraping, url) for _ in range(share)]
        eventually(lambda: scraping.awaited.get_concurrency().concurrency == share)
        assert failure(post(scraping, url)) == (429, "rate_limited")
        ok(post(Scraping(admin.new_org()), free.serve({"/": article("Free")})))
        gate.release()
        assert {it.result().status_code for it in waiting} == {200}
    assert site.most_at_once <= 4


def test_no_page_takes_the_scraper_down(scraping, stack, site):
    endless = gzip.compress(b"<p>Words<!--" + b"a" * 40_000_000)
    site.serve(
        {
            "/deep": Reply("<div>" * 8000 + "At the bottom"),
            "/bomb": Reply(endless, headers={"Content-Encoding": "gzip"}),
            "/": article("Hello"),
        }
    )
    scraper = stack.role("scraper")
    assert "At the bottom" in scraping.sync.scrape(site.url("/deep"), timeout=200_000).markdown
    assert "Only its first" in scraping.sync.scrape(site.url("/bomb"), timeout=200_000).warning
    assert "Hello" in scraping.sync.scrape(site.url()).markdown
    assert stack.role("scraper") == scraper
    assert not {"CRAWLYARD_MONGO_URL", "CRAWLYARD_S3_URL"} & scraper.environ().keys()
