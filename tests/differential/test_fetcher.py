"""What Chromium opens, the fetcher reads with the same text. What it refuses, we refuse too.

Both are held to the text in the tables, so that `make test` need not wait for Chromium.
"""

import pytest
import uvloop

from tests.differential import readers
from tests.differential.cases import all_cases, ids


@pytest.fixture(scope="module")
def in_chromium(urls, authority, tmp_path_factory):
    async def look():
        async with readers.chromium(authority, tmp_path_factory.mktemp("home")) as browser:
            return {
                key: await readers.seen_in_chromium(browser, url, all_cases()[key])
                for key, url in urls.items()
            }

    return uvloop.run(look())


@pytest.mark.outside
@pytest.mark.parametrize("key", ids())
def test_chromium_shows_what_the_table_says(key, in_chromium):
    assert in_chromium[key].text == all_cases()[key].text, in_chromium[key].refusal


@pytest.mark.parametrize("key", ids(lambda case: not (case.needs_browser or case.needs_crawl)))
def test_the_fetcher_reads_what_chromium_shows(key, urls, authority, tmp_path):
    case = all_cases()[key]

    async def fetch_twice():
        """The second request meets whatever the first has left on the connection."""
        async with readers.fetcher(readers.policy_for(authority), tmp_path) as fetcher:
            return [await readers.seen_by_fetcher(fetcher, urls[key]) for _ in range(2)]

    for seen in uvloop.run(fetch_twice()):
        assert seen.text == case.text, seen.refusal
        assert case.refusal in seen.refusal
        assert bool(seen.refusal) == (case.text is None)
