"""Pages that would hold a reader for ever, or that send them away. Several share each crawl."""

import pytest

from tests.support.modern_site import data, html, png
from tests.support.site import Reply, Site

STOPPED = "A script did not end and was stopped, so the page was kept as it stood"
STALLING = {
    "/prompt": ("while (prompt('Password?') !== 'x') {}", STOPPED),
    "/confirm": ("onload = () => { for (;;) try { alert(confirm()) } catch {} }", STOPPED),
    "/asks": ("for (let n = 0; n < 100; n++) alert(n); if (confirm() || prompt()) stop()", None),
    "/print": ("print(); open('/popup'); onbeforeunload = () => 'Stay'", None),
    "/cancels": (
        "const it = new AbortController(); fetch('/gone', it).catch(() => {});"
        "setTimeout(() => it.abort(), 200); navigator.sendBeacon('/beacon')",
        None,
    ),
    "/posts": (
        "onload = () => document.forms[0].submit()",
        "It leads on by posting a form, which a crawl never does",
    ),
    "/reloads": ("onload = () => location.reload()", "It reloads itself without end"),
    "/loops": (
        "(function on() { setTimeout(() => requestAnimationFrame(() => port.postMessage(1))) "
        "; const { port1, port2: port } = new MessageChannel(); port1.onmessage = on })()",
        None,
    ),
    "/lacks": ("document.write('<script src=/missing.js></scr' + 'ipt>')", None),
    "/app": ("location = 'app://open'", None),
    "/head": ("location.replace('/en/')", None),
}


@pytest.fixture(scope="module")
def stalled(admin):
    site = Site()
    for path, (code, _) in STALLING.items():
        site.serve({path: html(f"<form method=post></form><script>{code}</script>Words")})
    site.serve({"/en/": html("<a href='more'>English</a>"), "/en/more": html("More")})
    site.hold("/gone")
    later = "".join(f"<script>document.write({n})</script>" for n in range(1, 6))
    site.serve({"/goes-on": html(f"<script>while (!prompt());</script>{later}")})
    seeds = map(site.url, [*STALLING, "/goes-on"])
    config = {"renderer": "browser", "screenshots": False, "behaviorTimeout": 3600}
    crawl = admin.new_org().crawl(*seeds, **config)
    site.close()
    texts = {it["url"]: it.get("text") for it in crawl.download().pages}
    return site, crawl, {it["url"]: it | {"text": texts[it["url"]]} for it in crawl.pages()}


@pytest.mark.parametrize("path", STALLING)
def test_the_page_is_kept_as_it_stands_and_says_if_it_was_cut(stalled, path):
    site, _, pages = stalled
    page = pages[site.url(path)]
    assert (page["lane"], page["text"], page["problem"]) == ("browser", "Words", STALLING[path][1])


def test_a_timer_that_goes_on_loading_is_waited_for_to_its_end(org, site):
    steps = """let n = 0; const on = () => setTimeout(async () => {
      await (await fetch(`/part/${n}`)).text(); ++n < 80 ? on() : document.body.append("All") }, 40); on()"""
    site.fallback = data(1)
    site.serve({"/": html(f"<p></p><script>{steps}</script>")})
    crawl = org.crawl(site.url(), renderer="browser", screenshots=False)
    assert [it["text"] for it in crawl.download().pages] == ["All"]


def test_the_scripts_after_an_endless_prompt_run(stalled):
    site, _, pages = stalled
    assert pages[site.url("/goes-on")]["text"] == "12345"


def test_a_departure_is_followed_but_no_form_is_posted(stalled):
    site, _, pages = stalled
    assert (pages[site.url("/en/more")]["text"], site.hits("/posts")) == ("More", 1)


def test_requests_that_nobody_would_miss_have_not_failed(stalled, stack):
    site, crawl, _ = stalled
    outcomes = {url: it["outcome"] for url, it in stack.ledger(crawl.id, "resource").items()}
    assert (outcomes[site.url("/gone")], outcomes[site.url("/beacon")]) == ("skipped", "skipped")
    assert [url for url, it in outcomes.items() if it == "failed"] == [site.url("/missing.js")]


def test_a_page_that_is_never_drawn_is_not_waited_for(org, site):
    site.serve({"/": Reply("<head><script>stop(); location = '/en/'</script>"), "/en/": Reply()})
    site.serve({"/stops": Reply("<head><script>stop()</script>")})
    crawl = org.crawl(site.url(), site.url("/stops"), renderer="browser")
    assert [(it["lane"], it["problem"]) for it in crawl.pages()] == [("browser", None)] * 3


@pytest.mark.parametrize("renderer", ["http", pytest.param("browser", marks=pytest.mark.outside)])
def test_what_hangs_on_every_page_is_asked_for_once(org, site, new_site, stack, renderer):
    def trickle(request):
        request.begin("image/png")
        while not site.closing.wait(0.2):
            request.wfile.write(b"x")

    dead = new_site()
    hung = ["/hung.png", "/hung.css", "/hung.html"]
    parts = (
        "<img src=/hung.png><link rel=stylesheet href=/hung.css><iframe src=/hung.html></iframe>"
    )
    for path in hung:
        site.hold(path)
    for n in range(12):
        own = f"<img src=/{n}.png><img src=/trickle><img src={dead.url(f'/{n}', 'b.test')}>"
        site.serve({f"/{n}": html(f"{own}{parts}<a href=/{n + 1}></a>"), f"/{n}.png": png("red")})
        dead.hold(f"/{n}")
    site.serve({"/trickle": trickle, "/12": Reply("End")})
    crawl = org.crawl(site.url("/0"), renderer=renderer, screenshots=False, pageLoadTimeout=3)
    rows = stack.ledger(crawl.id, "resource")
    assert [site.hits(it) for it in [*hung, "/trickle"]] == [1] * 4
    assert {rows[site.url(it)]["outcome"] for it in hung} == {"failed"}
    assert {rows[site.url(f"/{n}.png")]["outcome"] for n in range(12)} == {"captured"}
    assert len(dead.requests) < 12


@pytest.mark.outside
def test_a_page_that_the_browser_cuts_short_says_so(org, site):
    endless = "onscroll = () => document.body.insertAdjacentHTML('beforeend', tall)"
    tall = "<p style=height:3000px>More"
    site.serve({"/feed": html(f"{tall}<script>const tall = '{tall}'; {endless}</script>")})
    site.serve({"/waits": html("Loading<script>fetch('/data')</script>")})
    site.serve({"/spins": html("Words<script>setInterval(() => { for (;;); })</script>")})
    site.hold("/data")
    seeds = [site.url(it) for it in ("/feed", "/waits", "/spins")]
    crawl = org.crawl(*seeds, renderer="browser", screenshots=False, behaviorTimeout=8)
    problems = {it["url"]: it["problem"] for it in crawl.pages()}
    assert [problems[it] for it in seeds] == [
        "It was still growing after 8 s, so its end is missing",
        f"It was still waiting for {site.url('/data')}",
        "The page's scripts never ended, so it was captured without its scripts",
    ]
