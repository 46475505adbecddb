"""Remembers resources that ran into the time-out, so that a crawl waits for each cause once."""

import re
from dataclasses import dataclass
from functools import partial
from time import monotonic

from crawlyard.capture.failures import FetchFailed
from crawlyard.capture.fetcher import Fetcher, Request
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import Response
from crawlyard.urls.parse import directory_of, origin_of

REST_TIMEOUTS = 20
"""A URL that timed out is left alone for this many time-outs, so it costs a crawl a twentieth."""
STRIKES = 3
"""After this many short waits in a row have been in vain, a group is left alone for a time-out."""
_NUMBERS = re.compile(r"\d+")


class _StillStalled(FetchFailed):
    """A resource was not requested, because it or others like it have just timed out."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, transient=True, cause="timeout")


@dataclass(slots=True)
class _Suspicion:
    """A group of URLs whose last request timed out."""

    strikes: int = 0
    rests_until: float = 0


class Stalls:
    """The resources that timed out, and the hosts, folders and URL shapes that they belong to.

    One hung URL says little about its neighbours. So they are still asked for, though with less
    patience, and the first answer clears them all.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._short_timeout = min(timeout, max(timeout / 10, 2))
        self._rests_until: Recent[float] = Recent(5000)
        self._suspects: Recent[_Suspicion] = Recent(5000)
        self._knows_any = False

    async def fetch(self, fetcher: Fetcher, request: Request) -> Response:
        """Makes a request with the patience that it deserves, and learns from how it ends."""
        if is_watched := holds_up_a_page(request):
            # When its turn comes, since others may time out while it waits for its host.
            request.on_turn = partial(self.admit, request)
        try:
            response = await fetcher.fetch(request)
        except FetchFailed as failure:
            if is_watched and failure.cause == "timeout" and not isinstance(failure, _StillStalled):
                self._timed_out(request)
            raise
        if is_watched and response.exchange.truncated == "time":
            self._timed_out(request)
        elif self._knows_any:
            self._answered(request)
        return response

    def admit(self, request: Request) -> None:
        """Raises FetchFailed if the request is not worth a wait, or else sets how long it gets."""
        if not self._knows_any:
            return
        if monotonic() < (self._rests_until.get(request.url) or 0):
            raise _StillStalled("Timed out waiting for the server")
        suspicions = list(filter(None, map(self._suspects.get, _groups(request.url))))
        if any(monotonic() < it.rests_until for it in suspicions):
            raise _StillStalled("Not requested, because others like it had timed out")
        request.timeout = self._short_timeout if suspicions else None

    def _timed_out(self, request: Request) -> None:
        self._knows_any = True
        rest = REST_TIMEOUTS * (request.timeout or self._timeout)
        self._rests_until.put(request.url, monotonic() + rest)
        for group in _groups(request.url):
            if (suspicion := self._suspects.get(group)) is None:
                self._suspects.put(group, _Suspicion())
            elif request.timeout:
                suspicion.strikes += 1
                if suspicion.strikes >= STRIKES:
                    suspicion.rests_until = monotonic() + self._timeout

    def host_timed_out(self, request: Request) -> None:
        """Notes that the host's robots.txt, without which nothing is fetched, never came."""
        self._knows_any = True
        rests_until = monotonic() + REST_TIMEOUTS * self._timeout
        self._suspects.put(origin_of(request.url), _Suspicion(STRIKES, rests_until))

    def _answered(self, request: Request) -> None:
        # A page shows that its host is alive, but not that the files beside it are.
        for group in _groups(request.url) if request.is_resource else [origin_of(request.url)]:
            self._suspects.discard(group)


def holds_up_a_page(request: Request) -> bool:
    return request.is_resource and request.method == "GET" and not request.body_seconds


def shape_of(url: str) -> str:
    """What is left of a URL without its query and the numbers in its path."""
    origin = origin_of(url)
    return origin + _NUMBERS.sub("0", url[len(origin) :].partition("?")[0])


def _groups(url: str) -> set[str]:
    return {origin_of(url), directory_of(url), shape_of(url)}
