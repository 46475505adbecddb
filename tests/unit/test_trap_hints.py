"""Which families of URLs look like traps, and which are only large."""

import random
from itertools import product

import pytest

from crawlyard.domain.runs.trap_hints import find_traps
from crawlyard.urls.patterns import compile_pattern

SITE = "http://a.test:81"
MENU = "Home News Shop About us Contact " * 30
GOOD = [f"{SITE}{it}" for it in ("/", "/shop", "/shop?colour=1", "/news/7", "/cal/", "/cal/about")]
FACETS = [f"/shop?colour={a}&size={b}&sort={c}" for a, b, c in product(range(6), repeat=3)]


def prose(seed):
    """In a language of only 125 words, so that a page soon has none that is new."""
    words = ["".join(it) for it in product("bcdfg", "aeiou", "klmnp")]
    return " ".join(random.Random(seed).choices(words, k=300))


def listing(seed):
    wares = [f"Shirt number {n} of good cotton, in stock, sent within three days" for n in range(9)]
    return "\n".join(random.Random(seed).sample(wares, 5))


def hints(paths, text, captured=40):
    urls = [SITE + it for it in paths]
    pages = [(url, MENU + text(url)) for url in urls[:captured]]
    return find_traps(urls[captured:] + GOOD, pages, 2025), urls[captured:]


@pytest.mark.parametrize("captured", [40, 0])
@pytest.mark.parametrize(
    ("kind", "paths", "text"),
    [
        (
            "calendar",
            [f"/cal/{2026 + n // 12}/{n % 12 + 1}" for n in range(200)],
            lambda url: f"No events in {url[-7:]}",
        ),
        (
            "calendar",
            [f"/c?view=m&year={2026 + n}" for n in range(200)],
            lambda url: f"Nothing in {url[-4:]}",
        ),
        ("facets", FACETS, listing),
        ("session", [f"/news/7?PHPSESSID={n:032x}" for n in range(200)], lambda url: "News"),
        ("session", [f"/news/7;jsessionid={n:032x}" for n in range(200)], lambda url: "News"),
    ],
)
def test_a_trap_gets_an_exclusion_that_spares_other_pages(kind, paths, text, captured):
    [hint], queued = hints(paths, text, captured)
    assert (hint.kind, hint.queued) == (kind, len(queued))
    assert hint.confidence == ("likely" if captured else "possible")
    assert list(filter(compile_pattern(hint.exclusion).matches, queued + GOOD)) == queued


@pytest.mark.parametrize("captured", [40, 0])
@pytest.mark.parametrize("text", [prose, lambda url: f"Article {url}"])
@pytest.mark.parametrize(
    "path",
    ["/article/{}", "/read?id={}", "/2020/05/{}", "/i?page={}", "/i?lang=en&id={}", "/s?sid={}"],
)
def test_a_large_section_is_no_trap(path, text, captured):
    assert hints([path.format(n) for n in range(2000)], text, captured)[0] == []


def test_dates_and_filters_that_bring_new_text_are_no_trap():
    assert hints([f"/diary/{1900 + n // 12}-{n % 12 + 1}" for n in range(500)], prose)[0] == []
    assert hints(FACETS, prose)[0] == []


def test_a_page_that_is_known_only_with_a_session_id_is_spared():
    paths = [f"/known?sessionid={n:08}" for n in range(100)] + ["/unseen?sessionid=00000001"]
    [hint], queued = hints(paths, lambda url: "Same")
    assert list(filter(compile_pattern(hint.exclusion).matches, queued)) == queued[:-1]


@pytest.mark.parametrize("this_month", [1, 10, 12])
@pytest.mark.parametrize(
    "form",
    [
        "/cal/{y}/{m}",
        "/events/{y}-{m:02}/",
        "/events?month={y}-{m:02}",
        "/cal?date={y}-{m:02}-01",
        "/cal?ym={y}{m:02}",
        "/cal?month={m}&year={y}",
        "/c?view=m&year={y}&month={m:02}",
    ],
)
def test_a_calendars_exclusion_ends_its_empty_future_and_spares_its_past(form, this_month):
    def url(offset):
        year, month = divmod(2025 * 12 + this_month - 1 + offset, 12)
        return SITE + form.format(y=year, m=month + 1)

    pages = [(url(it), MENU + (prose(it) if it == -1 else "No events")) for it in range(-9, 9)]
    [hint] = find_traps([url(-10), url(9)], pages, 2025, this_month=this_month)
    assert (hint.confidence, hint.examples) == ("likely", [url(9)])
    excluded = [it for it in range(-300, 300) if compile_pattern(hint.exclusion).matches(url(it))]
    assert excluded == list(range(1, 300))

    pages += [(url(it), MENU + "No events") for it in range(-40, -9)]
    [hint] = find_traps([url(-41), url(9)], pages, 2025, this_month=this_month)
    kept = [it for it in range(-300, 300) if not compile_pattern(hint.exclusion).matches(url(it))]
    assert kept == list(range(-40, 1))
