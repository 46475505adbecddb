"""Numbers and dates in URLs end a crawl only where the pages have run out."""

import random
import re
from datetime import date, timedelta

import pytest

from crawlyard.urls.dates import this_month
from tests.support.made_up_sites import NOINDEX, crawl_of, html, query_of
from tests.support.trap_applications import prose

NOW = this_month()
MONTHS = [date(2000, it, 1).strftime("%B").lower() for it in range(1, 13)]


def number_in(path):
    return int(re.search(r"\d+", path)[0])


@pytest.mark.parametrize(
    ("form", "text", "last", "workers"),
    [
        ("/list?page={}", "Item {}", 1200, 1),
        ("/?p={}", "This is page {}.", 100, 3),
        ("/page/{}", "Page {} of 100", 100, 3),
        ("/page{}.html", "Page {}<p>" + prose(0), 100, 1),
        ("/p{}", "Page {}", 100, 1),
    ],
)
@pytest.mark.parametrize("has_index", [False, True])
def test_short_numbered_pages_are_kept_whole(form, text, last, workers, has_index):
    paths = [form.format(it) for it in range(1, last + 1)]

    def answer(path):
        if path == "/":
            return html("Contents", *paths[: None if has_index else 1])
        number = number_in(path)
        welcome = "Welcome aboard" * (number == 1)
        return html(f"{welcome}<p>{text.format(number)}", "/", *paths[number : number + 1])

    assert crawl_of(answer, workers=workers).paths == {"/", *paths}


@pytest.mark.parametrize(
    ("last", "past_the_end"),
    [
        (0, "No results"),
        (0, "<ol></ol>"),
        (1, "repeat"),
        (2, "repeat"),
        (5, "repeat"),
        (1, "We couldn't find any"),
        (3, ""),
    ],
)
def test_a_list_ends_though_each_page_shows_its_number(last, past_the_end):
    def answer(path):
        if path.startswith("/ware"):
            return html(prose(path))
        number = number_in(path)
        shown = min(number, last) if past_the_end == "repeat" else number
        wares = range(shown * 4, shown * 4 + 4) if shown <= last else ()
        text = "".join(f"<p>Ware {it}" for it in wares) or past_the_end
        links = [f"/list?page={number + 1}", f"http://b.test/share?u=%2Flist%3Fpage%3D{number}"]
        return html(f"Page {number}<p>{text}", *(f"/ware/{it}" for it in wares), *links)

    paths = crawl_of(answer, "/list?page=1").paths
    assert sum("/ware" in it for it in paths) == 4 * last
    assert len(paths) < 5 * last + 60


def test_a_row_of_numbered_pages_without_end_ends(monkeypatch):
    monkeypatch.setattr("crawlyard.worker.traps.worth.MOST_PAGES", 50)
    crawl = crawl_of(lambda it: html(it[6:], f"/page/{number_in(it) + 1}"), "/page/1")
    assert 50 < len(crawl.pages) < 100


def test_a_list_of_files_with_two_parameters_is_kept_whole():
    def answer(path):
        if path.startswith("/get"):
            return prose(path)
        number = number_in(path)
        return html("Reports", f"/get?kind=pdf&nr={number}", f"/list?page={min(number + 1, 60)}")

    assert len(crawl_of(answer, "/list?page=1").pages) == 120


def test_days_that_differ_only_in_small_figures_are_kept_whole():
    days = [f"/weather/{date(2020, 1, 1) + timedelta(it)}" for it in range(300)]

    def answer(path):
        chance = random.Random(path)
        text = f"{path[-10:]}<p>High {chance.randint(5, 30)} C<p>Low {chance.randint(0, 9)} C"
        return html(text, *days[days.index(path) + 1 :][:1])

    assert crawl_of(answer, days[0]).paths == set(days)


@pytest.mark.parametrize(
    "form",
    [
        "/events?calMonth={m}&calYear={y}",
        "/termine?monat={m}&jahr={y}",
        "/sorties?annee={y}&mois={m}",
        "/shows?month={name}&year={y}",
        "/shows/{y}/{name}",
        "/shows/{name}-{y}",
        "/shows?month={m:02}-{y}",
        "/shows?date=01.{m:02}.{y}",
        "/shows?date={m}/1/{y}",
        "/events/{y}{m:02}",
        "/calendar/{m}/{y}",
        "/shows/year/{y}/month/{m}",
        "/shows/{y}/{m:02}/index.html",
    ],
)
def test_a_calendar_ends_with_its_events_however_it_spells_dates(form):
    def path_of(at):
        return form.format(y=at // 12, m=at % 12 + 1, name=MONTHS[at % 12])

    months = {path_of(at): at for at in range(NOW - 200, NOW + 200)}
    events = {NOW - it for it in (1, 9, 30)}

    def answer(path):
        at = months[path]
        text = f"{MONTHS[at % 12]} {at // 12}<p>{prose(at) if at in events else 'No events'}"
        return html(text, path_of(at - 1), path_of(at + 1))

    paths = crawl_of(answer, path_of(NOW)).paths
    assert paths >= set(map(path_of, events))
    assert len(paths) < 100


def test_an_event_that_recurs_for_ever_ends():
    def answer(path):
        if path.startswith("/yoga"):
            return html("Yoga")
        year, month = map(int, re.findall(r"\d+", path))
        following = f"/cal/{year + month // 12}/{month % 12 + 1}"
        return html("Yoga", f"/yoga/{year}{month:02}x", following)

    assert len(crawl_of(answer, f"/cal/{NOW // 12}/{NOW % 12 + 1}").pages) < 250


@pytest.mark.parametrize("text", [prose, "Message {}".format])
@pytest.mark.parametrize("form", ["/thread/{}/1", "/read?m={}", "/part/{}-01", "/item/{}01"])
def test_ids_that_look_like_dates_are_kept_whole(form, text):
    paths = {form.format(it): it for it in range(1990, 2070)}

    def answer(path):
        return html(text(paths[path]), form.format(min(paths[path] + 1, 2069)))

    assert crawl_of(answer, form.format(1990)).paths == set(paths)


def test_an_old_version_is_kept_though_its_first_pages_equal_the_latest():
    def answer(path):
        if path == "/":
            return html("Contents", *(f"/docs/{it}" for it in range(30)))
        number = number_in(path)
        text = prose(path if number > 8 else number)
        head = f'<link rel="canonical" href="/docs/{number}">'
        return html(text, f"/docs/{number}?version=1.0", head=head)

    assert len(crawl_of(answer).pages) == 61


def test_marked_facts_about_each_article_are_left_out():
    def answer(path):
        if path == "/":
            return html("Contents", *(f"/wiki/{it}" for it in range(40)))
        if "?" in path:
            return html(f"{prose(0)}<p>Length: {number_in(path) * 97}", head=NOINDEX)
        return html(prose(path), f"{path}?action=info")

    assert len(crawl_of(answer).pages) <= 41 + 4


def test_the_token_of_the_next_document_is_no_session_id():
    tokens = [f"d{it:09}x" for it in range(30)]

    def answer(path):
        following = tokens[tokens.index(query_of(path)["doc"]) + 1 :][:1]
        links = (f"/{view}?doc={it}" for it in following for view in ("view", "download"))
        return html(prose(path), *links) if path.startswith("/view") else prose(path)

    assert len(crawl_of(answer, f"/view?doc={tokens[0]}").pages) == 59


@pytest.mark.parametrize(("arrange", "workers"), [(list, 1), (sorted, 3)])
def test_filters_in_the_path_end_with_all_the_products(arrange, workers):
    names = ("color", "size", "make", "cut")
    wares = {
        n: {f"{name}-{'abcde'[n // 2**at % 5] * 3}" for at, name in enumerate(names)}
        for n in range(60)
    }

    def answer(path):
        if path.startswith("/shop/ware"):
            return html(prose(path), "/shop/")
        asked = path.split("/")[2:-1]
        found = [n for n, it in wares.items() if it.issuperset(asked)]
        choices = [f"{name}-{it * 3}" for name in names if name not in path for it in "abcde"]
        links = [f"/shop/{'/'.join(arrange([*asked, it]))}/" for it in choices]
        text = f"{len(found)} wares for {', '.join(asked)}"
        text += "".join(f"<p>{prose(n, 3)}<p>${n}.99" for n in found)
        return html(text, *(f"/shop/ware-{n}/" for n in found), *links)

    crawl = crawl_of(answer, "/shop/", workers=workers)
    assert crawl.paths >= {f"/shop/ware-{n}/" for n in wares}
    assert len(crawl.pages) < 60 + 130 * workers


@pytest.mark.parametrize("text", [prose, "This is {}".format])
def test_folders_that_look_like_filters_are_kept_whole(text):
    parts = [f"/book/part-{it}/" for it in range(12)]
    pages = [f"{name}-{it}/" for name in ("chapter", "exercise") for it in range(6)]

    def answer(path):
        below = parts if path == "/" else [path + it for it in pages if path in parts]
        return html(text(path), *below)

    assert len(crawl_of(answer).pages) == 1 + 12 + 12 * 12
