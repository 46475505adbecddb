"""Remembers resources that gave no answer, so that one in a template does not delay every page."""

from dataclasses import dataclass
from time import monotonic

from crawlyard.capture.recent import Recent

LONGEST_BACK_OFF_SECONDS = 300


@dataclass(frozen=True)
class _Outage:
    reason: str
    since: float
    until: float


class Outages:
    """The resources that are down, each with the time at which to try it again."""

    def __init__(self) -> None:
        self._known: Recent[_Outage] = Recent(5000)

    def add(self, url: str, reason: str, asked_at: float) -> None:
        """Notes a failure.

        The back-off is half of the time down so far, so a short outage costs few pages.
        """
        since = last.since if (last := self._known.get(url)) else asked_at
        back_off = min((monotonic() - since) / 2, LONGEST_BACK_OFF_SECONDS)
        self._known.put(url, _Outage(reason, since, monotonic() + back_off))

    def end(self, url: str) -> None:
        self._known.discard(url)

    def reason(self, url: str) -> str | None:
        """Why the resource last failed, or None if it is time to try it."""
        last = self._known.get(url)
        return last.reason if last and monotonic() < last.until else None
