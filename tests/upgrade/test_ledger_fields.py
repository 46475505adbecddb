"""Ledger rows that kept their state in sentences get fields, and read as they did before."""

from types import SimpleNamespace
from uuid import uuid4

import pytest
from pydantic import TypeAdapter

from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.domain.runs.report import ReportStore, UrlFilter
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.protocol.states import State
from crawlyard.storage.migrations.ledger_fields import parse_ledger_sentences
from crawlyard.storage.records import Window

RUN = SimpleNamespace(id="crawl", org_id=uuid4())
TARGET = "http://a.test/new?price=$5"
OLD_ROWS = {
    "http://a.test/moved": ("captured", f"Redirects to {TARGET}", None),
    "http://a.test/lost": ("failed", "Lost in object storage", None),
    "http://a.test/dequeued": ("skipped", "excluded", "taken out of the queue"),
    "http://a.test/similar": ("skipped", "excluded", "similar to http://a.test/"),
    "http://a.test/gone": ("failed", "HTTP status 404", None),
}


@pytest.fixture
async def ledger(database):
    rows = {
        url: LedgerRow(Entry(url), outcome, order, reason, detail)
        for order, (url, (outcome, reason, detail)) in enumerate(OLD_ROWS.items(), 1)
    }
    await Ledger(database).write(RUN, rows, {})
    for _ in range(2):
        await parse_ledger_sentences(database)
    return Ledger(database)


async def test_each_sentence_becomes_a_field(ledger):
    rows = await ledger.find(RUN, OLD_ROWS)
    assert [
        (it.reason, it.detail, it.redirects_to, it.is_lost, it.was_dequeued)
        for it in map(rows.get, OLD_ROWS)
    ] == [
        (None, None, TARGET, False, False),
        (None, None, None, True, False),
        ("excluded", None, None, False, True),
        ("excluded", "similar to http://a.test/", None, False, False),
        ("HTTP status 404", None, None, False, False),
    ]
    assert [rows[it].shown_reason for it in OLD_ROWS] == [it[1] for it in OLD_ROWS.values()]


async def test_the_report_lists_groups_and_filters_by_the_same_sentences(ledger, database):
    report = ReportStore(database)

    async def listed(**wanted):
        page = await report.page(RUN.org_id, RUN.id, UrlFilter(**wanted), Window(1, 10))
        return {it.url: (it.outcome, it.reason, it.detail) for it in page.entries}

    assert await listed() == OLD_ROWS
    for _, reason, _ in OLD_ROWS.values():
        assert await listed(reason=reason) == {k: v for k, v in OLD_ROWS.items() if v[1] == reason}
    assert await listed(reason="$reason") == {}
    summary = await report.summary(RUN.org_id, RUN.id, State.COMPLETE)
    assert {it.key: it.count for it in summary.by_reason} == {
        None: 1,
        "Lost in object storage": 1,
        "excluded": 2,
        "HTTP status 404": 1,
    }


async def test_a_row_that_changes_keeps_no_field_of_its_earlier_outcome(ledger):
    queued = {url: LedgerRow(Entry(url), "queued", 1) for url in OLD_ROWS}
    await ledger.write(RUN, {}, queued)
    assert await ledger.find(RUN, OLD_ROWS) == queued


def test_a_redirect_that_a_worker_of_the_first_release_commits_gets_its_field():
    sent = {"entry": {"url": "/"}, "outcome": "captured", "reason": f"Redirects to {TARGET}"}
    settled = TypeAdapter(Settled).validate_python(sent)
    assert (settled.reason, settled.redirects_to) == (None, TARGET)
