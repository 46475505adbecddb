"""Tells a page that is closed to everyone from a site that has shut the crawl out.

The evidence is a page that loaded before and is now refused too, or else a long run of refusals.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic

from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Navigator
from crawlyard.capture.politeness import Politeness
from crawlyard.capture.recent import Recent
from crawlyard.capture.sessions import Sessions
from crawlyard.protocol.messages import Halt, RunSpec
from crawlyard.protocol.seeds import seed_url
from crawlyard.urls.parse import host_of
from crawlyard.urls.scope import same_site

BLOCKING_STATUSES = (403, 429)
BACK_OFF_SECONDS = (2, 4, 8, 16)
IN_A_ROW = 10


@dataclass
class _Host:
    """What is known of one host's refusals."""

    good: deque[str] = field(default_factory=lambda: deque(maxlen=1))
    refused: set[str] = field(default_factory=set)
    rounds: int = 0
    held_until: float = 0
    probed_at: float = 0
    why_given_up: str | None = None
    probe: asyncio.Task[bool] | None = None


class AccessWatch:
    """Backs off from a host that has shut the crawl out, and halts the run if that lasts."""

    def __init__(
        self,
        spec: RunSpec,
        unrecorded: Navigator,
        sessions: Sessions,
        politeness: Politeness,
        halt: Callable[[Halt], None],
    ) -> None:
        # Whoever resumes a halted crawl has seen the refusals, so only a probe halts it again.
        self._counts_refusals = not spec.has_halted and not spec.expects_refusals
        self._essential_sites = spec.essential_sites
        self._first_seeds = spec.first_seeds
        self._navigator = unrecorded
        self._sessions = sessions
        self._politeness = politeness
        self._halt = halt
        self._hosts: Recent[_Host] = Recent(2000)
        for url in reversed(spec.good_pages):
            self._host(url).good.append(url)

    def why_given_up(self, url: str) -> str | None:
        """Why the crawl goes on without this URL's host, or None if it does not."""
        return self._host(url).why_given_up if self._essential_sites != "all" else None

    async def delay_before_retry(self, url: str, status: int, *, is_small: bool) -> float | None:
        """The seconds until a page is tried again if the host has blocked the crawl, or else None.

        A small page that loads can serve as a probe later.
        """
        host = self._host(url)
        if status not in BLOCKING_STATUSES:
            if status < 400:
                host.refused.clear()
                host.rounds = 0
                host.good.extend([url] if is_small else [])
            return None
        host.refused.add(url)
        many = len(host.refused) >= IN_A_ROW and bool(host.good)
        is_blocked = (many and self._counts_refusals) or await self._probe(host)
        return self._shut_out(host, url, status) if is_blocked else None

    def _host(self, url: str) -> _Host:
        if (host := self._hosts.get(host_of(url))) is None:
            self._hosts.put(host_of(url), host := _Host())
        return host

    def _shut_out(self, host: _Host, url: str, status: int) -> float:
        """Backs off for the next round, or after the last halts the run or drops the host."""
        name = host_of(url)
        if monotonic() >= host.held_until:
            if host.rounds == len(BACK_OFF_SECONDS):
                reason = f"Blocked: {name} still answers {status} after a back-off"
                if self._can_do_without(url):
                    host.why_given_up = reason
                    return 0
                self._halt(Halt("blocked", reason))
                return BACK_OFF_SECONDS[-1]
            self._politeness.hold(name, BACK_OFF_SECONDS[host.rounds])
            host.held_until = monotonic() + BACK_OFF_SECONDS[host.rounds]
            host.rounds += 1
        return host.held_until - monotonic()

    def _can_do_without(self, url: str) -> bool:
        if self._essential_sites == "first_seed":
            return not same_site(seed_url(self._first_seeds[0]), url)
        return self._essential_sites == "none"

    async def _probe(self, host: _Host) -> bool:
        """Whether a page that loaded before is now refused too.

        A probe that began before the refusal says nothing about it, unless it failed too.
        """
        refused_at = monotonic()
        while True:
            if host.probe is None or host.probe.done():
                host.probed_at, host.probe = (
                    monotonic(),
                    asyncio.create_task(self._try_again(list(host.good))),
                )
            began = host.probed_at
            if (is_blocked := await asyncio.shield(host.probe)) or began >= refused_at:
                return is_blocked

    async def _try_again(self, urls: list[str]) -> bool:
        for url in urls:
            request = Request(url, session=self._sessions.checkout(host_of(url)))
            with suppress(FetchFailed, NotFetched):
                async with self._navigator.open(request, MAX_ATTEMPTS, []) as it:
                    return it.status in BLOCKING_STATUSES
        return False
