"""Sites without end are crawled to an end, and those that only look like them are kept whole."""

import asyncio
import re
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlencode
from uuid import uuid4

import pytest

from crawlyard.protocol.entries import Entry
from crawlyard.urls.dates import this_month
from crawlyard.urls.shapes import regex_of
from crawlyard.urls.suspicion import Suspicion
from crawlyard.worker.traps.watch import TrapWatch
from crawlyard.worker.traps.worth import Weight
from tests.support.made_up_sites import NOINDEX, crawl_of, html, query_of
from tests.support.simulated_crawl import SimulatedCrawl
from tests.support.trap_applications import prose

NOW = this_month()


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("per_link", [False, True])
@pytest.mark.parametrize(
    ("form", "most"),
    [
        ("{path};jsessionid={id}", 3),
        ("{path}?PHPSESSID={id}", 3),
        ("/(S({id})){path}", 3),
        ("{path}?CFID={id:.6}&amp;CFTOKEN={id}", 3),
        ("/sid/{id}{path}", 6),
        ("{path}?sid={id}", 6),
        ("{path}?lang=en&amp;zx={id}", 7),
        ("{path};visit={id}", 6),
    ],
)
def test_a_session_id_does_not_multiply_pages(form, most, per_link, workers):
    def answer(path):
        name, session = re.search(r"/(a|b|)($|[;?])", path)[1], uuid4().hex
        others = [it for it in ("", "a", "b") if it != name]
        links = (
            form.format(path=f"/{it}", id=uuid4().hex if per_link else session) for it in others
        )
        return html(f"{prose(name)} Your session is {session}." if not per_link else name, *links)

    crawl = crawl_of(answer, workers=workers)
    assert 3 <= len(crawl.pages) <= most
    assert {re.search(r"/(a|b|)($|[;?])", it)[1] for it in crawl.paths} == {"", "a", "b"}
    assert len(set(crawl.traps.values())) == 1


def test_articles_behind_a_session_id_are_each_captured_once():
    def answer(path):
        number, session = int(query_of(path).get("id", 0)), uuid4().hex
        others = {0, min(number + 1, 200), min(number * 2, 200), number // 2}
        return html(prose(number), *(f"/read?id={it}&sid={session}" for it in others))

    crawl = crawl_of(answer)
    assert {int(query_of(it).get("id", 0)) for it in crawl.paths} == set(range(201))
    assert len(crawl.pages) < 210


MONTH_FORMS = {
    "/calendar?month={y}-{m:02}": r"(\d{4})-(\d+)",
    "/events/{y}/{m}/": r"(\d{4})/(\d+)",
    "/index.php?view=cal&year={y}&month={m}": r"(\d{4})&month=(\d+)",
    "/diary?ym={y}{m:02}": r"(\d{4})(\d\d)",
    "/whats-on/{y}-{m:02}.html": r"(\d{4})-(\d+)",
}


@pytest.mark.parametrize(("event", "workers"), [(prose, 3), ("Concert number {}".format, 1)])
@pytest.mark.parametrize("form", MONTH_FORMS)
def test_a_calendar_ends_and_keeps_its_events_across_gaps(form, event, workers):
    def path_of(month):
        return form.format(y=month // 12, m=month % 12 + 1)

    events = {NOW - it for it in (1, 2, 3, 20, 21, 50, 80)}

    def answer(path):
        year, month = map(int, re.search(MONTH_FORMS[form], path).groups())
        at = year * 12 + month - 1
        grid = "".join(f"<td>{day}" for day in range(1, 29 + at % 4))
        text = f"<h1>{month}/{year}</h1><table><tr>{grid}</table>"
        text += event(at) if at in events else "Nothing is planned."
        return html(text, *(path_of(at + it) for it in (-12, -1, 1, 12)))

    crawl = crawl_of(answer, path_of(NOW), workers=workers)
    assert crawl.paths >= set(map(path_of, events))
    assert len(crawl.pages) < 80 + 80
    assert len(set(crawl.traps.values())) == 1


def test_the_days_of_empty_months_are_not_all_fetched():
    def answer(path):
        year, month, *day = map(int, re.findall(r"\d+", path))
        at = year * 12 + month - 1
        months = [f"/cal/{it // 12}/{it % 12 + 1}" for it in (at - 1, at + 1)]
        days = [f"/cal/{year}/{month}/{it}" for it in range(1, 29)]
        has_event = at == NOW - 5 and day in ([], [9])
        return html(prose((day and 1) or 0) if has_event else "Nothing", *months, *days)

    crawl = crawl_of(answer, f"/cal/{NOW // 12}/{NOW % 12 + 1}")
    assert f"/cal/{(NOW - 5) // 12}/{(NOW - 5) % 12 + 1}/9" in crawl.paths
    assert len(crawl.pages) < 300


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("/list?page={}", "Page {} has no results"),
        ("/list?p={}", "Page {} has no results"),
        ("/blog/page/{}/", "Nothing found. Made in 0.{}3 s"),
        ("/calendar?week={}", "Week {}: nothing is planned"),
        ("/item/{}", "There is no such item"),
    ],
)
def test_a_row_of_empty_pages_ends(form, text):
    def answer(path):
        number = int(re.search(r"\d+", path)[0])
        return html(prose(number) if number < 10 else text.format(number), form.format(number + 1))

    assert 10 < len(crawl_of(answer, form.format(1)).pages) < 70


@pytest.mark.parametrize("workers", [1, 3])
def test_a_faceted_shop_ends_with_all_its_products(workers):
    facets = {name: [f"{name}{it}" for it in "abcde"] for name in ("hue", "cut", "make", "size")}
    wares = {
        n: {name: it[n // 2**at % 5] for at, (name, it) in enumerate(facets.items())}
        for n in range(90)
    }

    def answer(path):
        if path.startswith("/ware"):
            return html(prose(path), "/shop")
        asked = query_of(path)
        page, order = int(asked.pop("page", 1)), asked.get("sort")
        found = [n for n, it in wares.items() if all(it.get(k, v) == v for k, v in asked.items())]
        shown = sorted(found, reverse=order == "down")[page * 10 - 10 : page * 10]
        choices = [{name: it} for name in facets for it in facets[name]]
        choices += [
            {"sort": "up"},
            {"sort": "down"},
            *[{"page": page + 1}] * (len(found) > page * 10),
        ]
        text = f"{len(found)} wares for {', '.join(asked.values())}"
        text += "".join(f"<p>{prose(n, 3)}<p>${n}.99" for n in shown)
        links = [f"/shop?{urlencode(asked | it)}" for it in choices]
        return html(text, *(f"/ware/{n}" for n in shown), *links)

    crawl = crawl_of(answer, "/shop", workers=workers)
    assert crawl.paths >= {f"/ware/{n}" for n in wares} | {f"/shop?page={n}" for n in range(2, 10)}
    assert len(crawl.pages) < 90 + 130 * workers


@pytest.mark.parametrize(
    ("view", "head", "rel"),
    [
        ("{}?action=history", NOINDEX, ""),
        ("{}?do=revisions", "", "nofollow"),
        ("{}/edit", NOINDEX, ""),
        ("/login?return_to={}", "", "nofollow"),
    ],
)
def test_marked_views_of_each_article_are_left_out(view, head, rel):
    articles = [f"/wiki/{prose(n, 1)[:-1]}{n}" for n in range(40)]

    def answer(path):
        if path == "/":
            return html("Contents", *articles)
        if path in articles:
            return html(prose(path), view.format(path), rel=rel)
        return html(prose(path), head=head)

    crawl = crawl_of(answer)
    assert (len(crawl.pages), len(crawl.traps)) == (42, 39)
    regex = regex_of(*set(crawl.traps.values()))
    assert len(crawl_of(answer, allow_traps=[regex]).pages) == 81


def test_one_page_with_news_does_not_let_all_its_pattern_be_fetched_at_once():
    evidence, suspicion, fetched = SimulatedCrawl(), Suspicion("views"), []
    links = SimpleNamespace(report_trap=lambda url, pattern: None)
    watch = TrapWatch(evidence, links, lambda url: False, 0, [])

    async def visit(url):
        entry = Entry(url, "page")
        entry.lineage = suspicion.written_into("")
        async with watch.turn_of(entry) as trap:
            if not trap:
                await asyncio.sleep(0)
                weight = Weight.MARKED_TOOL if fetched else Weight.NEW
                await evidence.add(suspicion.pattern(url), weight)
                fetched.append(url)

    async def visit_all():
        await asyncio.gather(*(visit(f"http://a.test/w/{it}?action=info") for it in range(20)))

    asyncio.run(visit_all())
    assert len(fetched) == 3


def test_the_icons_of_a_history_do_not_open_the_way_to_its_diffs():
    def answer(path):
        if path == "/":
            return html("Harbour", "/w?action=history")
        return html('<img src="/feed.png">History', "/w?diff=1", head=NOINDEX)

    assert crawl_of(answer).paths == {"/", "/w?action=history"}


def test_copies_for_printing_are_left_out():
    def answer(path):
        if path == "/":
            return html("Contents", *(f"/post-{n}" for n in range(60)))
        address = path.partition("?")[0]
        return html(prose(address), f"{address}?print=1")

    assert len(crawl_of(answer).pages) < 61 + 15


TEXTS = {
    "prose": prose,
    "near-equal": "Widget {}, in stock".format,
    "photo": '<img src="/photos/{}.jpg">A photo'.format,
}


@pytest.mark.parametrize("head", ["", NOINDEX + '<link rel="canonical" href="/">'])
@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize(
    ("form", "text"),
    [
        *((it, text) for it in ("/read?id={}", "/?p={}", "/?lang=en&id={}") for text in TEXTS),
        *(("/?cat=1&n={}", text) for text in TEXTS),
        ("/index.php?title=Topic_{}", "near-equal"),
        ("/index.php?option=com_content&view=article&id={}", "near-equal"),
        ("/story?sid={}", "near-equal"),
        ("/story?sid=a{:015}", "near-equal"),
        ("/talk?session_id=b{:015}", "photo"),
        ("/item/{}", "photo"),
        ("/list?page={}", "prose"),
        ("/gallery/page/{}/", "photo"),
        ("/manual?version={}", "prose"),
        ("/towns/{}/history", "prose"),
        ("/index.php?action=info&id={}", "prose"),
    ],
)
def test_content_is_kept_whole(form, text, is_listed, head):
    paths = {form.format(n): n for n in range(1, 81)}

    def answer(path):
        if path == "/":
            return html("Contents", *list(paths)[: None if is_listed else 1])
        number = paths[path]
        return html(TEXTS[text](number), "/", form.format(min(number + 1, 80)), head=head)

    assert crawl_of(answer).paths == {"/", *paths}


def test_a_list_is_kept_whole_though_all_that_it_lists_is_known():
    posts = [f"/post/{n}" for n in range(240)]

    def answer(path):
        if path in posts:
            return html(prose(path))
        if path == "/":
            return html("All posts", *posts, "/blog?page=1")
        page = int(query_of(path)["page"])
        return html("Posts", *posts[page * 3 - 3 : page * 3], f"/blog?page={min(page + 1, 80)}")

    assert len(crawl_of(answer).pages) == 1 + 240 + 80


def test_a_dated_archive_is_kept_whole():
    months = {f"/{2001 + n // 12}/{n % 12 + 1:02}/": n for n in range(150)}
    numbers = count()

    def answer(path):
        if path not in months:
            return html(prose(next(numbers)))
        return html("Archive", f"{path}07/a-post/", *list(months)[months[path] + 1 :][:1])

    assert len(crawl_of(answer, "/2001/01/").pages) == 300


def test_a_session_id_is_found_though_each_page_counts_its_visitors():
    visitors = count()

    def answer(path):
        links = (f"/{it}?s={uuid4().hex}" for it in "abc")
        return html(f"{prose(path[:2])} You are visitor {next(visitors)}.", *links)

    assert len(crawl_of(answer).pages) <= 6


@pytest.mark.parametrize("name", ["id", "sid", "ref"])
def test_long_ids_of_products_are_no_session_ids(name):
    paths = [f"/{view}?{name}={10**9 + n}" for n in range(40) for view in ("reviews", "ware")]

    def answer(path):
        ware = query_of(path).get(name)
        if ware is None:
            return html("Wares", *paths)
        return html(f"Widget {ware}", f"/reviews?{name}={ware}", f"/ware?{name}={ware}")

    assert crawl_of(answer).paths == {"/", *paths}
