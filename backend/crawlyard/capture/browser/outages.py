"""Resources that gave no answer, so that one in a site's template does not hold up every page."""

from dataclasses import dataclass
from time import monotonic

from crawlyard.capture.recent import Recent

REST_SECONDS = (0, 30, 300)
"""After each failure, how long pages do without it."""


@dataclass(frozen=True)
class _Outage:
    reason: str
    step: int
    until: float


class Outages:
    def __init__(self) -> None:
        self._known: Recent[_Outage] = Recent(5000)

    def add(self, url: str, reason: str) -> None:
        last = self._known.get(url)
        step = min(last.step + 1, len(REST_SECONDS) - 1) if last else 0
        self._known.put(url, _Outage(reason, step, monotonic() + REST_SECONDS[step]))

    def reason(self, url: str) -> str | None:
        """None if it is time to try."""
        last = self._known.get(url)
        return last.reason if last and monotonic() < last.until else None
