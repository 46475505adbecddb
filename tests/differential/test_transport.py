"""What Chromium cannot judge: the guard, proxies, bad certificates on request, and short bodies."""

import asyncio
import socket
import struct
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
import uvloop

from crawlyard.capture.failures import FetchFailed
from crawlyard.capture.fetcher import Request
from tests.differential import readers
from tests.differential.cases import CLOSE, HTML, PAGE, WORDS, all_cases, head, response
from tests.differential.certificates import Certificates, presenting
from tests.differential.servers import Http2Server, OddServer
from tests.differential.tables.framing import OK, chunked, until_close
from tests.differential.tables.tls import missing_issuer, unknown_root
from tests.support.client import ok
from tests.support.proxies import Proxy
from tests.support.waiting import eventually


@pytest.fixture
def started():
    with ExitStack() as stack:
        yield lambda server: stack.enter_context(closing(server))


@pytest.fixture
def repository(started):
    return started(OddServer({}))


@pytest.fixture
def certificates(authority, repository):
    return Certificates(authority, "a.test", repository)


@pytest.fixture
def fetch(authority, tmp_path):
    """Makes requests at once with one fetcher. Gives a response or a failure for each."""

    def run(*requests, proxies=(), **policy):
        async def fetch_all():
            rules = replace(readers.policy_for(authority), **policy)
            async with readers.fetcher(rules, tmp_path, proxies) as fetcher:
                made = (Request(it) if isinstance(it, str) else it for it in requests)
                return await asyncio.gather(*map(fetcher.fetch, made), return_exceptions=True)

        return uvloop.run(fetch_all())

    return run


def https(server, path="/", host="a.test"):
    return f"https://{host}:{server.port}{path}"


def body_of(fetched):
    assert not isinstance(fetched, Exception), fetched
    return b"".join(fetched.body.chunks())


def test_requests_that_wait_together_fetch_the_issuer_once_and_without_credentials(
    fetch, started, certificates, repository
):
    server = started(OddServer(response(), missing_issuer()(certificates)))
    request = Request(https(server), headers={"Cookie": "a=1", "Authorization": "Bearer x"})
    assert [body_of(it) for it in fetch(*[request] * 5)] == [PAGE] * 5
    [asked] = repository.requests
    assert asked.headers.keys().isdisjoint({"cookie", "authorization"})


@pytest.mark.parametrize("way", ["directly", "by a redirect", "through a proxy"])
def test_the_guard_refuses_an_issuer_at_a_private_address(fetch, started, certificates, way):
    issuer = certificates.authority()
    private = started(OddServer(response(issuer.der), address="127.0.0.2"))
    url = f"http://127.0.0.2:{private.port}/"
    if way == "by a redirect":
        moved = response(b"", b"Location: " + url.encode(), status=b"HTTP/1.1 302 Found")
        url = certificates.publish_answer(moved)
    server = started(
        OddServer(response(), presenting(certificates.leaf(issuer, issuer_urls=[url])))
    )
    proxy = started(Proxy("http"))
    [failure] = fetch(https(server), proxies=[proxy.url] * (way == "through a proxy"))
    assert "127.0.0.2 is a private address" in failure.reason
    assert "config.skipTlsVerification" in failure.reason
    assert (private.requests, server.requests) == ([], [])
    assert "127.0.0.2" not in proxy.targets


def test_the_guard_refuses_an_issuer_on_the_platform(fetch, started, certificates, repository):
    server = started(OddServer(response(), missing_issuer()(certificates)))
    [failure] = fetch(https(server), platform_endpoints=[f"127.0.0.1:{repository.port}"])
    assert "belongs to Crawlyard itself" in failure.reason
    assert repository.requests == []


def test_an_issuer_that_is_down_for_a_moment_is_a_passing_failure(fetch, started, certificates):
    down = response(b"", status=b"HTTP/1.1 503 Later")
    tls = missing_issuer(lambda it, _: [it.publish_answer(down)])(certificates)
    [failure] = fetch(https(started(OddServer(response(), tls))))
    assert failure.transient
    assert "HTTP status 503" in failure.reason


def test_no_issuer_is_fetched_for_an_expired_leaf(fetch, started, certificates, repository):
    leaf = certificates.leaf(days=(-9, -2), issuer_urls=[certificates.publish(b"")])
    [failure] = fetch(https(started(OddServer(response(), presenting(leaf)))))
    assert "has expired" in failure.reason
    assert repository.requests == []


def test_a_fetched_issuer_serves_no_other_site(authority, started, certificates, tmp_path):
    issuer = certificates.authority()
    servers = [
        started(OddServer(response(), presenting(certificates.leaf(issuer, issuer_urls=urls))))
        for urls in ([certificates.publish(issuer.der)], [])
    ]

    async def one_after_the_other():
        async with readers.fetcher(readers.policy_for(authority), tmp_path) as fetcher:
            return [(await readers.seen_by_fetcher(fetcher, https(it))).text for it in servers]

    assert uvloop.run(one_after_the_other()) == [WORDS, None]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_odd_servers_and_their_issuers_are_reached_through_a_proxy(
    fetch, started, certificates, scheme
):
    proxy = started(Proxy(scheme))
    incomplete = started(OddServer(response(), missing_issuer()(certificates)))
    urls = [https(incomplete), https(incomplete, host="a.test.")]
    urls.append(https(started(Http2Server(certificates))))
    assert [body_of(it) for it in fetch(*urls, proxies=[proxy.url])] == [PAGE] * 3
    assert "issuers.localhost" in proxy.targets


def test_every_bad_certificate_is_accepted_on_request(fetch, started, authority, repository):
    urls = []
    for case in all_cases().values():
        if case.tls and case.text is None and "handshake" not in case.refusal:
            host = case.host or "a.test"
            tls = case.tls(Certificates(authority, host, repository))
            urls.append(https(started(OddServer(response(), tls)), host=host))
    assert len(urls) > 10
    assert {body_of(it) for it in fetch(*urls, verifies_tls=False)} == {PAGE}


def test_http2_carries_large_bodies_both_ways_and_is_named_in_the_record(
    fetch, started, certificates
):
    server, upload = started(Http2Server(certificates)), bytes(range(256)) * 4096
    large, echo, broken, *pages = fetch(
        Request(https(server, "/streamed"), headers={"X-Bytes": str(20 * 2**20)}),
        Request(https(server, "/echo"), method="POST", headers={"Accept": "*/*"}, body=upload),
        https(server, "/broken"),
        *[https(server), https(server, "/last")] * 20,
    )
    assert (large.body.size, large.cut_short) == (len(PAGE) + 20 * 2**20 + 7, None)
    assert (body_of(echo), echo.exchange.protocol) == (upload, "h2")
    assert broken.exchange.truncated == "disconnect"
    assert {(body_of(it), it.cut_short) for it in pages} == {(PAGE, None)}


def test_the_guard_holds_for_http2(fetch, started, certificates):
    [failure] = fetch(https(started(Http2Server(certificates))), allow_private=[])
    assert (type(failure), failure.cause) == (FetchFailed, "guard")


def test_a_server_that_speaks_both_is_asked_in_http1(fetch, started, certificates):
    [fetched] = fetch(https(started(Http2Server(certificates, http1=200))))
    assert (fetched.status, fetched.exchange.protocol) == (200, None)


def test_a_refusal_by_a_server_without_http2_is_asked_for_once(fetch, started, certificates):
    forbidden = response(status=b"HTTP/1.1 403 Forbidden")
    server = started(OddServer(forbidden, presenting(certificates.leaf())))
    [fetched] = fetch(https(server))
    assert (fetched.status, body_of(fetched), len(server.requests)) == (403, PAGE, 1)


@pytest.mark.parametrize(
    ("answer", "truncated"),
    [
        (until_close(b"Content-Length: 999"), "disconnect"),
        ([chunked(last=b""), CLOSE], "disconnect"),
        (chunked(last=b"Warning: out of memory\r\n"), "disconnect"),
        ([chunked(last=b"0\r\n"), CLOSE], None),
    ],
)
def test_a_body_that_breaks_off_keeps_all_that_came(fetch, started, answer, truncated):
    [fetched] = fetch(f"http://a.test:{started(OddServer(answer)).port}/")
    assert (body_of(fetched), fetched.exchange.truncated) == (PAGE, truncated)


def test_a_head_that_breaks_off_is_no_empty_page(fetch, started):
    server = started(OddServer([OK + b"\r\n" + HTML + b"\r\n", CLOSE]))
    [failure] = fetch(f"http://a.test:{server.port}/")
    assert (failure.transient, "dropped" in failure.reason) == (True, True)


def test_a_body_that_ends_with_a_reset_is_not_called_whole(fetch, site):
    def reset(request):
        request.wfile.write(head(OK, HTML) + PAGE)
        request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        request.rfile.close()
        request.connection.close()

    [fetched] = fetch(site.serve({"/": reset}))
    assert (body_of(fetched), fetched.failed) == (PAGE, False)
    assert "Perhaps truncated" in fetched.cut_short


def test_a_bad_certificate_fails_a_crawl_until_the_workflow_accepts_it(
    org, started, certificates, site
):
    pages = {
        "/": response(b'<img src="/logo"><a href="/next">next</a>'),
        "/logo": response(b"logo", content_type=b"image/png"),
        "/next": response(),
        "/listed": response(),
        "/robots.txt": response(b"User-agent: *\nDisallow: /next", content_type=b"text/plain"),
    }
    server = started(OddServer(pages, unknown_root(certificates)))
    sitemap = f"<urlset><url><loc>{https(server, '/listed')}</loc></url></urlset>"
    pages["/sitemap.xml"] = response(sitemap.encode(), content_type=b"text/xml")
    site.fallback = replace(site.fallback, status=200)

    crawl = org.crawl(https(server), site.url(host="b.test"))
    [error] = crawl.errors()
    assert "config.skipTlsVerification" in error["message"]
    assert server.requests == []

    changes = {"config": {"skipTlsVerification": True, "useRobots": True, "useSitemap": True}}
    ok(org.patch(f"/crawlconfigs/{crawl.workflow_id}", json=changes))
    crawl.patch(retryFailed=True)
    assert crawl.download().captures[https(server, "/logo")].body == b"logo"

    download = org.run(crawl.workflow_id).wait().download()
    assert download.page_urls == [site.url(host="b.test"), https(server), https(server, "/listed")]
    [warning] = [it for it in download.log if "skipTlsVerification" in it["message"]]
    assert (warning["logLevel"], warning["details"]) == ("warn", {"url": https(server)})


def test_a_profiles_browser_accepts_a_bad_certificate_on_request(org, started, certificates):
    server = started(OddServer(response(), unknown_root(certificates)))
    asked = {"url": https(server), "skipTlsVerification": True}
    browser = ok(org.post("/profiles/browser", json=asked))["browserid"]
    assert eventually(lambda: server.requests)[0].path == "/"
    ok(org.delete(f"/profiles/browser/{browser}"))
