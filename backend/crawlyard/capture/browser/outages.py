"""Resources that gave no answer, so that one in a site's template does not hold up every page."""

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
    def __init__(self) -> None:
        self._known: Recent[_Outage] = Recent(5000)

    def add(self, url: str, reason: str, asked_at: float) -> None:
        """It rests for half as long as it has been down, so that a short outage costs few pages."""
        since = last.since if (last := self._known.get(url)) else asked_at
        back_off = min((monotonic() - since) / 2, LONGEST_BACK_OFF_SECONDS)
        self._known.put(url, _Outage(reason, since, monotonic() + back_off))

    def end(self, url: str) -> None:
        self._known.discard(url)

    def reason(self, url: str) -> str | None:
        """None if it is time to try."""
        last = self._known.get(url)
        return last.reason if last and monotonic() < last.until else None
