"""What Chromium opens, the fetcher reads with the same text. What it refuses, we refuse too."""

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


@pytest.mark.parametrize("key", ids())
def test_the_fetcher_agrees_with_chromium(key, urls, in_chromium, authority, tmp_path):
    case, judged = all_cases()[key], in_chromium[key]
    assert judged.text == case.text, f"the table is wrong about Chromium: {judged}"
    if case.needs_browser or case.needs_crawl:
        return  # test_crawls.py holds a crawl to the table.

    async def fetch_twice():
        """The second request meets whatever the first has left on the connection."""
        async with readers.fetcher(readers.policy_for(authority), tmp_path) as fetcher:
            return [await readers.seen_by_fetcher(fetcher, urls[key]) for _ in range(2)]

    for seen in uvloop.run(fetch_twice()):
        assert seen.text == judged.text, seen.refusal
        assert case.refusal in seen.refusal
        assert bool(seen.refusal) == (case.text is None)
