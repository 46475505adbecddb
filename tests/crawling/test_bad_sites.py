"""A site that misbehaves costs the URLs concerned, with a reason, and never the crawl."""

import gzip
import socket
from contextlib import closing

import pytest
import trustme

from tests.support.site import Reply, page, redirect


def problems(crawl):
    return {page["url"]: page["problem"] for page in crawl.pages()}


def trickle(site, mime, pieces, declared=None, every=0.2):
    def route(request):
        request.begin(mime, declared)
        for piece in pieces:
            request.wfile.write(piece)
            if site.closing.wait(every):
                return

    return route


def test_each_kind_of_dead_end_fails_with_its_reason(org, site, new_site, tmp_path):
    untrusted = new_site(trustme.CA().issue_cert("a.test"))
    with closing(socket.socket()) as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        expected = {
            f"http://a.test:{unlistening.getsockname()[1]}/": "Connection refused",
            "http://nowhere.invalid/": "Host name not found",
            untrusted.url(): "Bad TLS certificate",
            site.url("/loop"): "Redirect loop",
            site.url("/ftp"): "cannot be fetched",
            site.url("/hang-up"): "connection was dropped",
            site.url("/babble"): "Not a valid HTTP response",
            site.url("/silent"): "Timed out",
        }
        site.serve({"/": page(*expected), "/loop": redirect("/pool"), "/pool": redirect("/loop")})
        site.serve({"/ftp": redirect("ftp://a.test/"), "/hang-up": lambda _: None})
        site.serve({"/babble": lambda request: request.wfile.write(b"hello\r\n\r\n") and None})
        site.hold("/silent")
        crawl = org.crawl(site.url(), scopeType="any", pageLoadTimeout=1)

    found = problems(crawl)
    for url, reason in expected.items():
        assert reason in found[url], url
    assert {line["details"]["url"] for line in crawl.errors()} == set(expected)
    assert crawl.info()["errorPageCount"] == len(expected)
    download = crawl.download()
    assert download.page_urls == [site.url()]
    download.validate(tmp_path)


def test_a_crawl_whose_only_seed_is_dead_fails_and_says_why(org):
    crawl = org.crawl("http://nowhere.invalid/", ending="failed")
    assert "Host name not found" in crawl.info()["stateReason"]
    assert crawl.get("/download").json()["detail"] == "no_crawl_resources"


def test_fail_on_failed_seed(org, site):
    site.serve({"/": page()})
    crawl = org.crawl(site.url(), site.url("/gone"), failOnFailedSeed=True, ending="failed")
    assert "HTTP status 404" in crawl.info()["stateReason"]


def test_bodies_that_break_off_or_never_end_are_truncated(org, site, tmp_path):
    forever = iter(lambda: b"x" * 2**16, None)
    site.serve(
        {
            "/": page("/dropped", "/flood", "/drip"),
            "/dropped": trickle(site, "application/pdf", [b"half"], declared=100),
            "/flood": trickle(site, "text/html", forever, every=0),
            "/drip": trickle(site, "text/html", iter(lambda: b"<p>", None)),
        }
    )
    crawl = org.crawl(site.url(), pageLoadTimeout=4)
    download = crawl.download()
    for path, why in (("/dropped", "disconnect"), ("/flood", "length"), ("/drip", "time")):
        assert download.captures[site.url(path)].warc["WARC-Truncated"] == why
        assert "Truncated" in problems(crawl)[site.url(path)]
    assert download.captures[site.url("/dropped")].body == b"half"
    assert site.hits("/dropped") == 3
    download.validate(tmp_path)


def test_a_file_may_trickle_for_longer_than_the_page_timeout(org, site):
    site.serve({"/slow.pdf": trickle(site, "application/pdf", [b"%PDF"] * 15, declared=60)})
    capture = org.crawl(site.url("/slow.pdf"), pageLoadTimeout=1).download().captures
    assert capture[site.url("/slow.pdf")].body == b"%PDF" * 15


def test_a_compression_bomb_is_archived_but_not_unpacked(org, site):
    bomb = (
        gzip.compress(page("/next").body.encode() + b" " * 2**26) + gzip.compress(b" " * 2**26) * 30
    )
    site.serve({"/": Reply(bomb, headers={"Content-Encoding": "gzip"}), "/next": page()})
    assert org.crawl(site.url()).paths() == ["/", "/next"]


def test_a_passing_error_is_retried_after_the_time_that_the_site_asks(org, site):
    answers = [Reply(status=429, headers={"Retry-After": "2"}), Reply(status=503), page(title="Up")]
    site.serve({"/": lambda _: answers.pop(0)})
    crawl = org.crawl(site.url())
    assert site.requests[1].at - site.requests[0].at >= 2
    assert [it["title"] for it in crawl.pages()] == ["Up"]
    assert [it.status for it in crawl.download().files[0].captures] == [200]


def test_lasting_errors_are_archived_and_only_server_errors_are_retried(org, site):
    site.serve({"/": page("/403", "/500"), "/403": Reply("No", 403), "/500": Reply("Oops", 500)})
    captures = org.crawl(site.url()).download().captures
    assert [captures[site.url(path)].body for path in ("/403", "/500")] == [b"No", b"Oops"]
    assert (site.hits("/403"), site.hits("/500")) == (1, 3)


@pytest.mark.parametrize("host", ["127.0.0.2", "2130706434", "elsewhere.test"])
def test_a_private_address_is_refused_and_the_error_names_the_flag(org, site, host):
    """The stack allows only 127.0.0.1, so the guard must stop these before any connection."""
    target = site.url("/", host)
    site.serve({"/": page("/go", extra=f'<img src="{target}">'), "/go": redirect(target)})
    crawl = org.crawl(site.url())
    assert "--allow-private 127.0.0.2/32" in problems(crawl)[site.url("/go")]
    assert sum("--allow-private" in line["message"] for line in crawl.download().log) == 2


def test_the_platforms_own_ports_are_refused_even_in_an_allowed_range(org, stack):
    own = [url.rpartition("@")[2].partition("/")[0] for url in stack.server_settings.values()]
    crawl = org.crawl(stack.url, *(f"http://{address}/" for address in own), ending="failed")
    assert ["Crawlyard itself" in problem for problem in problems(crawl).values()] == [True] * 3


def test_heads_that_browsers_put_up_with_are_accepted(org, site, tmp_path):
    length, chunked = b"Content-Length: 16\r\n", b"10\r\n<title>x</title>\r\n0\r\n\r\n"
    odd = [
        length * 2,
        b"Content-Length: 16, 16\r\n",
        b"Content-Length: many\r\nConnection: close\r\n",
        b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n",
        length + b"Transfer-Encoding: identity\r\n",
        length + b"X-A : b\r\nX (b): c\r\nno colon\r\nX-C: \x00\x01\r\nX-D: e\r\n\tf\r\n",
        length + b"Content-Type: text/html, */*\r\n",
    ]

    def answer(request):
        fields = odd[int(request.path[1:])]
        body = chunked if b"chunked" in fields else b"<title>x</title>"
        request.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink : x\r\n\r\nHT")
        request.wfile.write(b"TP/1.1 200 OK\r\nContent-Type: text/html\r\n" + fields)
        request.wfile.write(b"\r\n" + body)

    site.fallback = answer
    crawl = org.crawl(*(site.url(f"/{number}") for number in range(len(odd))))
    assert [(it["title"], it["problem"]) for it in crawl.pages()] == [("x", None)] * len(odd)
    download = crawl.download()
    assert {it.body for it in download.captures.values()} == {b"<title>x</title>"}
    download.validate(tmp_path)


@pytest.mark.large
def test_markup_that_would_exhaust_a_parser_costs_neither_the_worker_nor_its_links(org, site):
    fonts = "".join(f"<p><font size={number}>x</p>" for number in range(6000))
    site.serve({"/": page("/fonts", "/deep"), "/a": page(), "/b": page()})
    site.serve({"/fonts": page(extra=f'{fonts}<a href="/a">')})
    site.serve({"/deep": page(extra="<div>" * 400_000 + '<a href="/b">')})
    crawl = org.crawl(site.url())
    assert crawl.paths() == ["/", "/a", "/b", "/deep", "/fonts"]
    assert (site.hits("/fonts"), site.hits("/deep"), crawl.errors()) == (1, 1, [])


@pytest.mark.parametrize("tag", ["img", "iframe"])
def test_a_site_that_answers_every_path_with_a_page_gains_none_through_resources(org, site, tag):
    site.fallback = page("x", extra="".join(f'<{tag} src="{it}/i"></{tag}>' for it in "abc"))
    assert org.crawl(site.url()).paths() == ["/", "/x"]
    assert len(site.requests) == 5


def test_a_shared_resource_that_failed_for_a_moment_is_fetched_for_a_later_page(org, site, stack):
    answers = [*[Reply(status=503)] * 3, Reply("up", mime="image/png")]
    logo = '<img src="/logo">'
    site.serve({"/": page("/2", extra=logo), "/2": page(extra=logo)})
    site.serve({"/logo": lambda _: answers.pop(0)})
    crawl = org.crawl(site.url())
    assert crawl.download().captures[site.url("/logo")].body == b"up"
    assert stack.ledger(crawl.id, "resource")[site.url("/logo")]["outcome"] == "captured"
