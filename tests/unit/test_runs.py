"""The pure parts of a run: the ledger's arithmetic, and the sharing of a host."""

from datetime import UTC, datetime
from uuid import uuid4

from hypothesis import given
from hypothesis import strategies as st

from crawlyard.domain.runs.grants import TURN_SECONDS, share_out
from crawlyard.domain.runs.ledger_update import LedgerUpdate
from crawlyard.protocol.entries import Entry, PageRecord, Settled, Sighting
from crawlyard.urls.scope import Skip

urls = st.sampled_from("abcde")
entries = st.builds(Entry, urls, depth=st.integers(0, 2))
pages = st.builds(
    PageRecord, st.builds(lambda: uuid4().hex), urls, st.just(datetime.now(UTC)), st.just(2)
)
events = (
    st.builds(Sighting, entries, st.none() | st.sampled_from(Skip))
    | st.builds(Settled, entries, st.sampled_from(["captured", "failed"]), page=pages)
    | st.builds(Settled, entries, st.sampled_from(["captured", "skipped"]))
)


@given(st.lists(events, max_size=25), st.integers(0, 4))
def test_counts_always_match_the_rows_and_no_page_is_listed_twice(history, limit):
    rows = {}
    update = LedgerUpdate(rows, 0, limit, 0, 0)
    for event in history:
        (update.sight if isinstance(event, Sighting) else update.settle)(event)
    listed = [result.page.url for result in update.pages]
    queued = sum(row.outcome == "queued" for row in rows.values())
    assert sorted(listed) == sorted(url for url, row in rows.items() if row.page_id)
    assert (update.counts["rows"], update.counts["queued"]) == (len(rows), queued)
    assert update.counts["found"] == len(listed) + queued <= (limit or 5)
    offered = sum(isinstance(event, Settled) and event.page is not None for event in history)
    assert len(listed) + len(update.dropped_pages) == offered


def test_a_shallower_sighting_lowers_the_depth():
    rows = {}
    update = LedgerUpdate(rows, 0, 0, 0, 0)
    for depth in (3, 1, 2):
        update.sight(Sighting(Entry("a", depth=depth)))
    assert rows["a"].entry.depth == 1


def heartbeats(workers, slots):
    """Plays (run, worker) heartbeats a quarter of a second apart, and yields all current grants."""
    holders, granted = [], {}
    for tick, (run, worker) in enumerate(workers):
        asking = {"run": run, "worker": run + worker, "held": granted.get(run + worker, 0)}
        now = tick / 4
        granted[run + worker], holders = share_out(
            holders, asking | {"expires": now + 1e6}, slots, now
        )
        yield dict(granted)


@given(st.lists(st.tuples(st.sampled_from("xyz"), st.sampled_from("123"))), st.integers(1, 5))
def test_grants_never_add_up_to_more_than_the_budget(workers, slots):
    assert all(sum(granted.values()) <= slots for granted in heartbeats(workers, slots))


def test_a_larger_scale_buys_no_larger_share():
    workers = [("x", "1"), ("x", "2"), ("y", "1")] * 4
    assert list(heartbeats(workers, 4))[-1] == {"x1": 1, "x2": 1, "y1": 2}


def test_slots_go_round_when_there_are_too_few():
    workers = [("x", "1"), ("y", "1"), ("z", "1")] * TURN_SECONDS * 5
    served = {
        name for granted in heartbeats(workers, 1) for name, slots in granted.items() if slots
    }
    assert served == {"x1", "y1", "z1"}
