"""A page that sends its reader on counts as a redirect, and a gate in a page's place is named."""

from tests.support.site import Reply, page, redirect

CONSENT = Reply("<form method=post><button>Accept</button></form>")
LOGIN = Reply("<h1>Log in</h1><form method=post><input type=password></form>")
BANNER = "<div>We use cookies. <a href=/cookies>Policy</a> <button>Accept</button></div>"


def refresh(to):
    return Reply(f"<meta http-equiv=refresh content='0;url={to}'>")


def test_a_seed_takes_its_scope_along_when_it_sends_its_reader_on(org, site):
    site.serve({"/old/": refresh("/on"), "/on": Reply("<script>location = '/new/'</script>")})
    site.serve({"/new/": page("a", "moved", "out", "/other"), "/new/a": page()})
    site.serve({"/new/moved": refresh("/here"), "/here": page("/beyond")})
    site.serve({"/new/out": refresh(site.url("/unwanted", "b.test"))})
    site.serve({"/one": refresh("/two"), "/two": page("/three")})
    site.serve({"/away/": refresh(site.url("/b", "b.test")), "/b": redirect("/b/")})
    site.serve({"/b/": page("more"), "/barred/": refresh("/private")})
    seeds = [site.url(it) for it in ("/old/", "/away/", "/barred/")]
    crawl = org.crawl(*seeds, {"url": site.url("/one"), "scopeType": "page"}, exclude="private")
    expected = "/old/ /on /new/ /new/a /new/moved /here /new/out /one /two /away/ /b/ /barred/"
    assert crawl.paths() == sorted(expected.split())


def test_pages_that_send_their_reader_on_without_end_are_left(org, site):
    site.fallback = lambda request: refresh(f"/{int(request.path[1:]) + 1}")
    assert len(org.crawl(site.url("/0"), scopeType="page").paths()) == 21


def test_each_page_behind_a_wall_is_named_and_no_other(org, site, stack):
    walled = {
        "/news/": redirect("/consent/?back=/news/"),
        "/sport/": redirect(site.url("/consent/?back=/sport/", "b.test")),
        "/barred/": redirect("/excluded/consent?next=/barred/"),
        "/refreshes/": refresh("/consent/?back=/refreshes/"),
        "/in-place": Reply(BANNER),
        "/members/": redirect("/login"),
        "/staff/": redirect("/login"),
    }
    open_pages = {
        "/story": page(extra=f"<p>Rain today.{BANNER}"),
        "/moved": redirect("/story"),
        "/cookies": Reply(BANNER),
        "/signin": redirect("/login"),
    }
    site.serve({"/": page("/login", "/list"), "/login": LOGIN, **walled, **open_pages})
    site.serve({"/list": page(*walled, *open_pages)})
    site.fallback = CONSENT
    rows = stack.ledger(org.crawl(site.url(), exclude="excluded").id, "page")

    def is_named(path):
        row = rows[site.url(path)]
        landing = rows.get(row.get("redirects_to"), {})
        return "wall" in (row.get("flaw"), landing.get("flaw"))

    assert [it for it in ("/", "/login", *walled, *open_pages) if is_named(it)] == [*walled]
    assert [it.path for it in site.requests if "Content-Length" in it.headers] == []


def test_only_a_page_whose_content_needs_scripts_misses_the_browser(org, site, stack):
    script = "<script src=/app.js></script>"
    site.serve({"/": page("/app", "/moves", extra=script), "/app.js": Reply("1")})
    site.serve({"/app": Reply(f"<div id=root></div>{BANNER}{script}")})
    site.serve({"/moves": Reply("<script>location.replace('/')</script>")})
    site.fallback = page()
    rows = stack.ledger(org.crawl(site.url()).id, "page")
    flaws = {url: it["flaw"] for url, it in rows.items() if it.get("flaw") or it.get("reason")}
    assert flaws == {site.url("/app"): "needs_browser"}
