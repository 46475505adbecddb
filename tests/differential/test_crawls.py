"""Both lanes capture what Chromium opens, and ReplayWeb.page shows the same text.

One crawl in each lane holds all the cases. test_fetcher.py checks the tables against Chromium.
"""

from functools import cache
from urllib.parse import urlsplit

import pytest
import uvloop

from tests.differential.cases import all_cases, ids
from tests.differential.readers import words
from tests.differential.replay import replaying

OPENED = ids(lambda case: case.text is not None)
WITHOUT_SCRIPTS = ids(lambda case: case.text is not None and not case.needs_browser)


@pytest.fixture(scope="module")
def crawled(admin, urls, tmp_path_factory):
    """Gives a lane's crawl, its archive, which warcio and py-wacz have checked, and its pages."""

    @cache
    def crawl_in(renderer):
        keys = OPENED if renderer == "browser" else WITHOUT_SCRIPTS
        seeds = [urls[key] for key in keys if key in urls]
        config = {"renderer": renderer, "scopeType": "host", "screenshots": False, "behaviors": ""}
        crawl = admin.new_org().start(*seeds, **config).wait(seconds=500)
        download = crawl.download()
        download.validate(tmp_path_factory.mktemp(renderer))
        return crawl, download, download.pages

    return crawl_in


@pytest.fixture(scope="module")
def replayed(crawled, urls, tmp_path_factory):
    """Gives the text that replay shows of each case in a lane's archive, by the case's id."""

    async def look(_, download, listed):
        pages = {key: page_of(key, url, listed) for key, url in urls.items()}
        async with replaying(download, tmp_path_factory.mktemp("replay")) as text_of:
            return {key: await text_of(page) for key, page in pages.items() if page}

    return cache(lambda renderer: uvloop.run(look(*crawled(renderer))))


def page_of(key, url, pages):
    """The page of the case's site that has the right text, if there is one."""
    port, text = urlsplit(url).port, all_cases()[key].text
    of_site = (it for it in pages if urlsplit(it["url"]).port == port)
    return next((it for it in of_site if words(it.get("text", "")) == text), None)


def assert_captured(key, url, crawl, _, pages):
    assert page_of(key, url, pages), crawl.errors()


@pytest.mark.parametrize(
    "key",
    # test_fetcher.py reads the others in `make test`, at far less cost.
    [
        pytest.param(key, marks=[] if all_cases()[key].needs_crawl else [pytest.mark.outside])
        for key in WITHOUT_SCRIPTS
    ],
)
def test_the_http_lane_captures_it(key, urls, crawled):
    assert_captured(key, urls[key], *crawled("http"))


@pytest.mark.outside
@pytest.mark.parametrize("key", OPENED)
def test_the_browser_lane_captures_it(key, urls, crawled):
    assert_captured(key, urls[key], *crawled("browser"))


@pytest.mark.outside
@pytest.mark.parametrize("key", OPENED)
def test_replay_shows_it(key, replayed):
    case = all_cases()[key]
    assert replayed("browser" if case.needs_browser else "http").get(key) == case.text
