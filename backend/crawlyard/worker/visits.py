"""Holds one attempt at one leased entry, and everything that came of it."""

from dataclasses import dataclass, field

from crawlyard.capture.page import CapturedPage
from crawlyard.frontier.queue import Lease
from crawlyard.protocol.entries import Entry, Flaw, Outcome, PageRecord, Served, Settled, Sighting
from crawlyard.worker.parcel import Parcel


@dataclass(slots=True)
class Visit:
    """An attempt in progress.

    It ends with `settled`, with `retry_in`, or with the entry still queued.
    """

    lease: Lease
    own: Parcel
    """The records of the entry itself, as against those of its resources."""
    started: bool = False
    """Whether a request has gone out."""
    settled: Settled | None = None
    retry_in: float | None = None
    text: str = ""
    page: CapturedPage | None = None
    """Set once the page has been accepted."""
    served: Served | None = None
    sightings: list[Sighting] = field(default_factory=list)
    side_results: list[Settled] = field(default_factory=list)
    """Resources, and the redirects that were passed through."""

    @property
    def entry(self) -> Entry:
        return self.lease.entry

    @property
    def attempt(self) -> int:
        return self.lease.attempts + 1

    def settle(
        self,
        outcome: Outcome,
        reason: str | None = None,
        page: PageRecord | None = None,
        flaw: Flaw | None = None,
    ) -> None:
        self.settled = Settled(
            self.entry, outcome, reason, self.attempt, page, self.served, flaw=flaw
        )

    def settle_as_redirect(self, target: str) -> None:
        """Ends a visit that only led to another URL, which has an outcome of its own."""
        self.settled = Settled(self.entry, "captured", attempts=self.attempt, redirects_to=target)
