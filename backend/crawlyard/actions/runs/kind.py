"""Declares what a kind of run can decide, so that the controller and the commit need know no kind.

The kinds themselves are in `actions/kinds/`, one module each. They are above this package, and may
use items, collections and webhooks, which runs could not.
"""

from dataclasses import dataclass
from typing import ClassVar

from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.runs.ledger_update import LedgerRow, LedgerUpdate
from crawlyard.domain.runs.run import Ending, Run, RunDetails
from crawlyard.errors import CrawlyardError
from crawlyard.protocol.entries import Entry
from crawlyard.protocol.messages import RunSpec


@dataclass(frozen=True)
class Exclusivity:
    """Of all runs with the same key, one may be active. Another start gets the refusal."""

    key: str
    refusal: CrawlyardError


@dataclass(frozen=True)
class StateChange:
    """A change of state that is being written. `run` already has the new state."""

    run: Run
    reason: str | None
    has_begun: bool
    """With this change it is running for the first time."""


class RunKind:
    """The properties and steps of one kind of run. A kind overrides only those that it needs.

    A kind is a service, built from its constructor's annotations like any other. A step that runs
    in a transaction may be repeated with it, so it must do nothing but read and write rows.
    """

    details_model: ClassVar[type[RunDetails]]
    """Its own fields, whose `kind` is its name in the database."""
    label = "Crawl"
    """What its last log line calls it."""
    takes_slot = True
    """It waits its turn among the organisation's concurrent runs."""
    has_queue = True
    """It is complete once its queue is empty. Otherwise only a limit or a request ends it."""
    charges_storage = True
    uses_minutes = True
    can_pause = False
    """At a quota it pauses instead of stopping, if the organisation has asked for that."""
    pauses_when_shut_out = False
    """Somebody is there to resume it after a block or a lost login. Otherwise it fails."""
    reports_urls = False
    """Its last WACZ carries the report on its item's URLs."""

    def exclusivity(self, run: Run) -> Exclusivity | None:
        """Says which other runs may not be active together with this one."""
        return None

    async def load_seeds(self, run: Run, skip: int, count: int) -> list[Entry]:
        """Gives the queue's first entries, for one stretch of the run's `seed_count`."""
        return []

    async def instruct_worker(self, run: Run, spec: RunSpec) -> None:
        """Adds to the spec, which so far has only what every worker is told."""

    def readable_item_id(self, run: Run) -> str | None:
        """Names the item whose WACZs the run's workers may read."""
        return None

    def limit_reached(self, run: Run) -> Ending | None:
        """Ends the run at a limit of the kind's own. It is asked about once a second."""
        return None

    def has_result(self, run: Run) -> bool:
        """Whether a run that has nothing left to do is complete. Otherwise it has failed."""
        return run.counts.archived > 0

    async def first_failure(self, run: Run) -> str | None:
        """Says what went wrong first, for a run that ends without having captured a page."""
        return None

    def record_name(self, row: LedgerRow) -> str | None:
        """Names the record that a captured row stands for, if that is not the URL's response."""
        return None

    async def withheld_urls(self, run: Run) -> set[str]:
        """Lists the URLs whose responses are archived, but left out of the index of its WACZs."""
        return set()

    async def on_commit(self, run: Run, ledger_update: LedgerUpdate, size: int) -> None:
        """Carries a write to the ledger, and `size` new bytes, to the item, in its transaction."""

    async def review(self, run: Run) -> None:
        """Judges what the run has so far: now and then, and just before it pauses or ends."""

    async def on_state(self, change: StateChange) -> None:
        """Does what follows from a change of state, in its transaction."""

    async def on_metered(self, run: Run, seconds: int) -> None:
        """Counts further seconds of worker time, in the transaction that charges them."""

    async def on_sealed(self, run: Run, item: Item, file: WaczFile) -> WaczFile:
        """Does what follows from a new WACZ, in its transaction. Returns the row to record."""
        return file

    async def on_captures_lost(self, run: Run, rows: list[LedgerRow]) -> None:
        """Undoes `on_commit` for rows whose records the bucket has lost, in a transaction."""

    async def on_cleaned_up(self, run: Run) -> None:
        """Removes what a run that has ended no longer needs. It may be called again."""

    async def on_deleted(self, run: Run) -> None:
        """Removes what the run wrote outside its own item. It may be called again."""


class RunKinds:
    """Finds a run's kind. This is the hook through which runs reach the subjects above them."""

    def __init__(self) -> None:
        self._by_tag: dict[str, RunKind] = {}

    def register(self, kind: RunKind) -> None:
        tag = kind.details_model.tag()
        assert tag not in self._by_tag, f"two kinds of run are called {tag}"
        self._by_tag[tag] = kind

    def of(self, run: Run) -> RunKind:
        return self._by_tag[run.details.kind]
