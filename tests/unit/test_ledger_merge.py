"""Which of a patch's outcomes replace those of its crawl."""

import pytest

from crawlyard.domain.runs.ledger_merge import supersedes
from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.protocol.entries import Entry, Served
from crawlyard.urls.scope import Skip


def row(outcome, reason=None, status=None, **fields):
    served = Served(status, "text/html", 1) if status else None
    return LedgerRow(Entry("http://a.test/"), outcome, 1, reason, served=served, **fields)


WHOLE = row("captured", status=200)
WORST_FIRST = [
    row("failed", "No answer"),
    row("failed", "HTTP 500", 500),
    row("captured", "A consent page", 200, flaw="wall"),
    row("captured", "Read in part", 200),
    WHOLE,
]


def test_a_result_replaces_only_one_that_is_no_better():
    for rank, new in enumerate(WORST_FIRST):
        assert [supersedes(new, old) for old in WORST_FIRST] == [at <= rank for at in range(5)]


@pytest.mark.parametrize("skip", [Skip.LIMIT, Skip.STOPPED, Skip.TRAP])
def test_a_skipped_page_is_added_but_not_by_a_mere_link(skip):
    assert supersedes(WHOLE, row("skipped", skip))
    assert not supersedes(row("skipped", Skip.DEPTH), row("skipped", skip))


def test_a_redirect_replaces_an_incomplete_page_only_if_it_leads_to_a_whole_one():
    moved, wall = row("captured", redirects_to="http://a.test/new"), WORST_FIRST[2]
    assert supersedes(moved, wall, WHOLE)
    assert not supersedes(moved, wall, wall)
    assert not supersedes(moved, WHOLE, WHOLE)
