import json
import os
from contextlib import suppress

import psutil
import trustme

from tests.support.client import ok, refusal
from tests.support.instance import Instance, all_gone
from tests.support.modern_site import data, html, png, script
from tests.support.sdk import Scraping, failure
from tests.support.site import Reply, page, redirect
from tests.support.waiting import eventually


def texts(crawl):
    return {"/" + it["url"].split("/", 3)[3]: it.get("text", "") for it in crawl.download().pages}


def in_browser(org, *seeds, **config):
    return org.crawl(*seeds, **{"renderer": "browser", "screenshots": False, **config})


def test_auto_takes_the_browser_only_for_script_that_could_do_something(org, site):
    expected = {"/": "http", "/data": "http", "/file.pdf": "http", "/script": "browser"}
    expected |= {"/choice": "browser", "/handler": "browser", "/framing": "browser"}
    site.serve({"/": page(*expected), "/file.pdf": Reply(b"%PDF", mime="application/pdf")})
    site.serve({"/data": html('<script type="application/ld+json">{}</script>')})
    site.serve({"/choice": html('<select onchange="x()"></select>')})
    site.serve({"/script": html("<script>document.write(6 * 7)</script>")})
    site.serve(
        {"/handler": html('<svg onload="1">'), "/framing": html('<iframe src="/inner"></iframe>')}
    )
    site.serve({"/inner": html("<script>1</script>")})
    crawl = in_browser(org, site.url(), renderer="auto")
    assert {it["url"]: it["lane"] for it in crawl.pages()} == {
        site.url(k): v for k, v in expected.items()
    }
    assert (texts(crawl)["/script"], site.hits("/script")) == ("42", 1)
    assert not [name for name in crawl.download().resources if name.startswith("urn:view")]


def test_a_page_is_waited_for_only_as_long_as_it_has_something_to_do(org, site):
    restless = "setInterval(() => {}, 50); (async () => { for (;;) await new Promise((it) => setTimeout(it, 100)) })()"
    polling = "const poll = () => fetch('/poll').then(() => setTimeout(poll, 50)); poll()"
    site.serve({"/ticks": html(f"<script>{restless}; setTimeout(() => {{}}, 60000)</script>")})
    site.serve(
        {"/polls": html(f"<a href='/next'>x</a><script>{polling}</script>"), "/poll": data(1)}
    )
    site.serve(
        {
            "/next": html(
                "<script>new EventSource('/events').onmessage = (it) => document.body.append(it.data)</script>"
            )
        }
    )

    def events(request):
        request.begin("text/event-stream")
        request.wfile.write(b"data: news\n\n")
        site.closing.wait()

    site.serve({"/events": events})
    patient = in_browser(org, site.url("/ticks"), site.url("/next"), behaviorTimeout=3600)
    assert ([it["loadState"] for it in patient.pages()], texts(patient)["/next"]) == (
        [4, 4],
        "news",
    )
    limited = in_browser(org, site.url("/polls"), behaviorTimeout=2, depth=0)
    assert [(it["loadState"], it["problem"]) for it in limited.pages()] == [(3, None)]
    (line,) = ok(limited.get("/behaviorLogs"))["items"]
    assert ("after 2 s" in line["message"], line["details"]) == (True, {"url": site.url("/polls")})
    assert ok(limited.get("/logLines", params={"logLevel": "warn"}))["items"] == [line]
    assert ok(patient.get("/behaviorLogs"))["total"] == 0


def test_language_agent_selectors_delay_and_ad_blocking(org, site):
    slow = "setTimeout(() => document.body.append(navigator.language, navigator.userAgent), 3200)"
    ad = f'<script src="{site.url("/ad.js", "x.doubleclick.net")}"></script>'
    site.serve(
        {
            "/": html(
                f'<a href="/a"></a><b data-to="/b.txt"></b>{ad}<img src="/i"><script>{slow}</script>'
            )
        }
    )
    site.serve({"/b.txt": Reply("b", mime="text/plain"), "/i": png("red")})
    config = {
        "lang": "da",
        "userAgent": "Mine/1",
        "selectLinks": ["b->data-to"],
        "postLoadDelay": 4,
    }
    crawl = in_browser(org, site.url(), blockAds=True, **config)
    assert texts(crawl) == {"/": "daMine/1", "/b.txt": ""}
    assert {(it.headers["User-Agent"], it.headers["Accept-Language"]) for it in site.requests} == {
        ("Mine/1", "da")
    }
    assert "doubleclick" not in json.dumps(crawl.download().log)


def test_where_a_script_sends_its_reader_is_a_link_but_a_reload_is_followed(org, site):
    def challenge(request):
        if "passed" in request.headers.get("Cookie", ""):
            return html("Let in<a href='/leaves'></a><a href='/barred'></a><a href='/empty'></a>")
        return html("<script>document.cookie = 'passed=1'; location.reload()</script>", status=403)

    site.serve({"/": challenge, "/target": html("There"), "/empty": Reply(status=404)})
    site.serve({"/leaves": html("Going<script>location = '/target'</script>")})
    site.serve({"/barred": html("<script>setTimeout(() => location = '/private', 50)</script>")})
    crawl = in_browser(org, site.url(), exclude="private")
    assert crawl.paths() == ["/", "/barred", "/empty", "/leaves", "/target"]
    assert (texts(crawl)["/"], texts(crawl)["/leaves"], crawl.pages()[0]["status"]) == (
        "Let in",
        "Going",
        200,
    )
    assert site.hits("/private") == 0
    assert "passed=1" in next(it for it in site.requests if it.path == "/target").headers["Cookie"]


def test_dialogs_and_a_hung_page_cost_the_crawl_nothing(org, site):
    asking = "alert(1); document.write(confirm(2), prompt(3)); onbeforeunload = () => 'Stay'"
    site.serve({"/": html(f"<a href='/hangs'></a><a href='/ok'></a><script>{asking}</script>")})
    site.serve({"/hangs": html("<a href='/beyond'></a><script>for (;;);</script>")})
    site.fallback = html("\\ud800<script>document.title = '\\ud800'</script>")
    crawl = in_browser(org, site.url(), pageLoadTimeout=5)
    found = {it["url"]: (it["lane"], it["problem"]) for it in crawl.pages()}
    assert found.pop(site.url("/hangs")) == (
        "browser",
        "A script did not end and was stopped, so the page was kept as it stood",
    )
    assert found == {site.url(it): ("browser", None) for it in ("/", "/ok", "/beyond")}
    assert (site.hits("/hangs"), texts(crawl)["/"]) == (1, "falsenull")


def test_an_app_with_one_shell_is_no_trap_but_a_page_that_echoes_is(org, site):
    routes = {"/": "blog/", "/blog/": "post/", "/blog/post/": "echo/"}
    site.fallback = html(
        f"<script>const next = {json.dumps(routes)}[location.pathname] ?? 'echo/';"
        "document.write(`<a href='${next}'>${next}</a>`)</script>"
    )
    assert in_browser(org, site.url()).paths() == [*routes, "/blog/post/echo/"]


def test_a_gallery_whose_pages_have_one_text_is_no_trap(org, site):
    paths = {"/": "2020/", "/2020/": "june/", "/2020/june/": ""}
    site.serve({path: html(f"Pictures<a href='{link}'></a>") for path, link in paths.items()})
    assert in_browser(org, site.url()).paths() == [*paths]


def test_a_resource_that_never_answers_is_not_waited_for_on_every_page(org, site, stack):
    site.serve({"/dead.png": lambda _: None})
    site.serve({f"/{n}": html(f"<img src='/dead.png'><a href='/{n + 1}'></a>") for n in range(8)})
    gate = site.hold("/1")
    crawl = org.start(site.url("/0"), renderer="browser", screenshots=False)
    gate.wait_until_reached()
    for_one_page = site.hits("/dead.png")
    gate.release()
    assert stack.ledger(crawl.wait().id, "resource")[site.url("/dead.png")]["outcome"] == "failed"
    assert site.hits("/dead.png") < 8 * for_one_page


def test_a_request_that_outlasts_its_page_is_accounted_for(org, site, stack):
    site.serve({"/": html("<script>fetch('/slow')</script>"), "/slow": data(1)})
    gate = site.hold("/slow")
    crawl = in_browser(org, site.url(), behaviorTimeout=3)
    gate.release()
    row = stack.ledger(crawl.id, "resource")[site.url("/slow")]
    assert (row["outcome"], row["reason"]) == ("skipped", "stopped")


def test_null_behaviours_are_the_default_ones(org, site):
    site.serve({"/": html("<img srcset='/a.png 1x, /b.png 3x'>")})
    site.fallback = png("red")
    in_browser(org, site.url(), behaviors=None)
    assert site.hits("/b.png") == 1


def test_what_no_page_shows_is_fetched_once_whatever_its_type(org, site):
    style = "<style>.unused { background: url(/icon) }</style>"
    site.serve({"/": html(f"{style}<a href=/next></a>"), "/next": html(style)})
    site.serve({"/icon": Reply("No picture", mime="text/plain")})
    in_browser(org, site.url())
    assert site.hits("/icon") == 1


def test_a_browser_that_does_not_start_is_named_and_the_page_is_kept(site, tmp_path):
    program = tmp_path / "chromium"
    program.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo Chromium 150.0.1.2\n'
        "echo libnss3.so: cannot open shared object file >&2\n"
    )
    program.chmod(0o755)
    with Instance(tmp_path, chromium=program) as stack:
        (kept,) = in_browser(stack.admin().new_org(), site.serve({"/": html("Words")})).pages()
    assert (kept["status"], kept["lane"]) == (200, "http")
    assert "Chromium does not start: libnss3.so" in kept["problem"]


def test_a_crashed_tab_and_a_dead_browser_each_cost_one_retry(org, site, stack):
    site.serve({"/": html("<script src='/0.js'></script><a href='/next'></a>")})
    site.serve({"/next": html("<script src='/1.js'></script>")})
    site.fallback = script("document.write('Ran')")
    gates = {"--type=renderer": site.hold("/0.js"), "--remote-debugging-pipe": site.hold("/1.js")}
    crawl = org.start(site.url(), renderer="browser", screenshots=False)
    seen = []
    for flag, gate in gates.items():
        gate.wait_until_reached()
        seen += (below := stack.workers(crawl.id)[0].children(recursive=True))
        for process in below:
            with suppress(psutil.NoSuchProcess):
                if flag in " ".join(process.cmdline()):
                    process.kill()
        gate.release()
    assert texts(crawl.wait()) == {"/": "Ran", "/next": "Ran"}
    assert (site.hits("/"), site.hits("/next"), crawl.errors()) == (2, 2, [])
    eventually(lambda: all_gone(seen))


def test_the_guard_and_certificates_hold_for_all_that_a_page_asks_for(org, new_site, authority):
    site, forged = (
        new_site(authority.issue_cert("a.test")),
        new_site(trustme.CA().issue_cert("a.test")),
    )
    private = site.url("/private", "127.0.0.2")
    asking = (
        f"fetch('{private}'); fetch('{forged.url()}'); navigator.serviceWorker.register('/sw.js')"
    )
    site.serve(
        {"/": html(f"<script>{asking}; fetch('/go'); document.write(isSecureContext)</script>")}
    )
    site.serve({"/go": redirect(private + "2")})
    crawl = in_browser(org, site.url())
    said = [it["message"] for it in crawl.download().log]
    assert (texts(crawl), forged.requests, site.hits("/sw.js")) == ({"/": "true"}, [], 1)
    assert sum("--allow-private 127.0.0.2/32" in it for it in said) == 2
    assert any("Bad TLS certificate" in it for it in said)


def test_a_page_that_a_stop_cuts_short_says_so_and_an_svg_file_brings_its_pictures(org, site):
    site.serve({"/": html("<script src='/held.js'></script>"), "/inner.png": png("red")})
    site.serve({"/a.svg": Reply('<svg><image href="inner.png"/></svg>', mime="image/svg+xml")})
    held = site.hold("/held.js")
    crawl = org.start(site.url(), site.url("/a.svg"), renderer="browser").wait_for_pages(1)
    held.wait_until_reached()
    ok(crawl.post("/stop"))
    assert [(it["isFile"], it["problem"]) for it in crawl.wait("stopped_by_user").pages()] == [
        (True, None),
        (False, "The crawl ended before the page was finished"),
    ]
    assert site.url("/inner.png") in crawl.download().captures


def test_a_large_shared_file_is_fetched_once_and_whole(org, site):
    film = os.urandom(12 * 2**20)
    site.serve({"/film": Reply(film, mime="video/mp4")})
    site.serve(
        {
            f"/{n}": html(f'<video src="/film" preload="auto"></video><a href="/{n + 1}"></a>')
            for n in range(3)
        }
    )
    crawl = in_browser(org, site.url("/0"), limit=3)
    assert (crawl.download().captures[site.url("/film")].body == film, site.hits("/film")) == (
        True,
        1,
    )


def test_without_chromium_the_default_says_so_and_a_pinned_browser_is_refused(tmp_path, site):
    with Instance(tmp_path, chromium="none") as stack:
        org = stack.admin().new_org()
        reply = org.add_workflow(site.url(), config={"renderer": "browser"})
        assert refusal(reply) == (400, "renderer_unavailable")
        assert "auto or http" in reply.json()["message"]
        assert ok(org.get(f"{stack.url}/api/settings"))["renderers"] == ["auto", "http"]
        crawl = org.crawl(site.serve({"/": html("<script>1</script>")}), renderer=None)
        assert crawl.pages()[0]["lane"] == "http"
        assert any("no Chromium" in it["message"] for it in crawl.download().log)
        assert refusal(crawl.post("/qa/start")) == (400, "renderer_unavailable")
        # This server has no SearXNG or model either, and another would take long to start.
        with Scraping(org).http as http:
            assert failure(http.post("/v2/search", json={"query": "a"})) == (503, "search_disabled")
            summary = http.post("/v2/scrape", json={"url": site.url(), "formats": ["summary"]})
            assert failure(summary) == (400, "llm_unavailable")
