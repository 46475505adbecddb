"""A crawl leaves traps out by itself, says which, and takes them back when asked."""

from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

from crawlyard.urls.dates import this_month
from tests.support.client import ok, refusal
from tests.support.reports import checked_report, urls_of
from tests.support.site import Reply, page
from tests.support.trap_applications import prose
from tests.support.waiting import eventually

ARTICLES = [f"/wiki/{prose(number, 2)[:-1].replace(' ', '_')}" for number in range(12)]
EVENTS = {this_month() - it for it in (2, 14)}
NOINDEX = '<meta name="robots" content="noindex">'


def month(at):
    return f"/events?month={at // 12}-{at % 12 + 1:02}"


def answer(handler):
    path, query = handler.path.partition("?")[0], parse_qs(urlsplit(handler.path).query)
    if path == "/events":
        year, number = map(int, query["month"][0].split("-"))
        at = year * 12 + number - 1
        return page(month(at - 1), month(at + 1), extra=prose(at) if at in EVENTS else "Nothing")
    if path.startswith("/shop/"):
        session = uuid4().hex
        links = (f"/shop/{it};jsessionid={session}" for it in "abc")
        return page(*links, extra=prose(path[:7]))
    if "action" in query:
        return Reply(f"{NOINDEX}<title>A view</title>{prose(handler.path)}")
    return page(f"{path}?action=history", f"{path}?action=edit", extra=prose(path))


def left_out(crawl):
    listed = ok(crawl.get("/traps"))["leftOut"]
    return {it["pattern"].partition("/")[2]: it for it in listed}


def take_back(crawl, trap):
    return ok(crawl.post("/traps/allow", json={"pattern": trap["pattern"]}))


def test_traps_end_with_two_workers_and_a_patch_takes_one_back(org, site):
    site.serve({"/": page(*ARTICLES, "/shop/a", month(this_month()))})
    site.fallback = answer
    crawl = org.crawl(site.url(), workflow={"scale": 2})
    paths, traps = crawl.paths(), left_out(crawl)
    assert set(paths) >= {*ARTICLES, *map(month, EVENTS)}
    assert {name: it["kind"] for name, it in traps.items()} == {
        "wiki/*?*action=history*": "views",
        "wiki/*?*action=edit*": "views",
        "*jsessionid=*": "session",
        "events?month={date}": "calendar",
    }
    assert sum("/shop/" in it for it in paths) == 3
    assert sum("action=" in it for it in paths) <= 4
    assert sum(it["count"] for it in traps.values()) == len(urls_of(crawl, reason="trap"))
    history = traps["wiki/*?*action=history*"]
    assert (
        urls_of(crawl, reason="trap")["/" + history["examples"][0].split("/", 3)[3]]["detail"]
        == history["pattern"]
    )

    assert refusal(crawl.post("/traps/allow", json={"pattern": "x"})) == (400, "trap_not_found")
    assert take_back(crawl, history)["added"] == history["count"]
    crawl.wait_for_patch()
    assert set(crawl.paths()) >= {f"{it}?action=history" for it in ARTICLES}
    assert len(left_out(crawl)) == 3
    assert org.workflow(crawl.workflow_id)["config"]["allowTraps"] == [history["regex"]]
    checked_report(crawl)


def test_what_was_learnt_outlasts_a_pause_and_can_be_taken_back_at_any_time(org, site):
    site.serve({"/": page(*ARTICLES[:8], "/shop/a", "/late")})
    late = site.hold("/late")
    site.fallback = answer
    crawl = org.start(site.url())
    eventually(
        lambda: sum(it["count"] for it in left_out(crawl).values() if it["kind"] == "views") == 14
    )
    history, edit = (left_out(crawl)[f"wiki/*?*action={it}*"] for it in ("history", "edit"))

    asked = edit["examples"][0]
    assert ok(crawl.post("/urls", json={"urls": [asked]}))["added"] == 1
    eventually(lambda: asked in {it["url"] for it in crawl.pages()})
    ok(crawl.post("/pause"))
    crawl.wait("paused")
    assert take_back(crawl, history)["added"] == 7
    site.serve({"/late": page(*ARTICLES[8:], "/shop/b;jsessionid=0123456789abcdef")})
    late.release()
    ok(crawl.post("/resume"))
    paths = crawl.wait().paths()
    assert sum("action=history" in it for it in paths) == len(ARTICLES)
    assert sum("action=edit" in it for it in paths) == 2
    assert sum("/shop/" in it for it in paths) == 3


def test_a_page_limit_is_spent_on_content(org, site):
    def article(handler):
        if "?" in handler.path:
            return page(extra=prose(handler.path))
        views = (f"{handler.path}?action={it}" for it in ("history", "edit", "info"))
        return page(*views, *ARTICLES[ARTICLES.index(handler.path) + 1 :][:1])

    site.fallback = article
    paths = org.crawl(site.url(ARTICLES[0]), limit=len(ARTICLES) + 2).paths()
    assert set(paths) > set(ARTICLES)
    assert len(paths) == len(ARTICLES) + 2
