"""Both lanes capture what Chromium opens, and ReplayWeb.page shows the same text.

One crawl in each lane holds all the cases. test_fetcher.py checks the tables against Chromium.
"""

from functools import cache
from urllib.parse import urlsplit

import pytest

from tests.differential.cases import all_cases, ids
from tests.differential.readers import words
from tests.support.client import ok

OPENED = ids(lambda case: case.text is not None)
WITHOUT_SCRIPTS = ids(lambda case: case.text is not None and not case.needs_browser)


@pytest.fixture(scope="module")
def crawled(admin, urls, tmp_path_factory):
    """Gives a lane's crawl and its archive, which warcio and py-wacz have checked."""

    @cache
    def crawl_in(renderer):
        keys = OPENED if renderer == "browser" else WITHOUT_SCRIPTS
        seeds = [urls[key] for key in keys if key in urls]
        config = {"renderer": renderer, "scopeType": "host", "screenshots": False, "behaviors": ""}
        crawl = admin.new_org().start(*seeds, **config).wait(seconds=500)
        download = crawl.download()
        download.validate(tmp_path_factory.mktemp(renderer))
        return crawl, download

    return crawl_in


@pytest.fixture(scope="module")
def replayed(crawled):
    """The text that replay shows of each page of the browser's crawl, by URL."""
    crawl, _ = crawled("browser")
    run = ok(crawl.post("/qa/start"))["started"]
    crawl.wait_for_qa(run)
    made = crawl.download(f"/qa/{run}").resources.items()
    return {urn[9:]: text.decode() for urn, text in made if urn.startswith("urn:text:")}


def texts_of_site(url, texts):
    return [words(text) for at, text in texts.items() if urlsplit(at).port == urlsplit(url).port]


def assert_captured(key, url, crawl, download):
    texts = {page["url"]: page.get("text", "") for page in download.pages}
    assert all_cases()[key].text in texts_of_site(url, texts), crawl.errors()


@pytest.mark.parametrize("key", WITHOUT_SCRIPTS)
def test_the_http_lane_captures_it(key, urls, crawled):
    assert_captured(key, urls[key], *crawled("http"))


@pytest.mark.outside
@pytest.mark.parametrize("key", OPENED)
def test_the_browser_lane_captures_it(key, urls, crawled):
    assert_captured(key, urls[key], *crawled("browser"))


@pytest.mark.outside
@pytest.mark.parametrize("key", OPENED)
def test_replay_shows_it(key, urls, replayed):
    assert all_cases()[key].text in texts_of_site(urls[key], replayed)
