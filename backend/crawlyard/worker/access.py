"""Tells a page that is closed to everyone from a site that has shut the crawl out.

The evidence is a page that loaded before and is now refused too, or else a long run of refusals.
"""

import asyncio
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Navigator
from crawlyard.capture.politeness import Politeness
from crawlyard.capture.recent import Recent
from crawlyard.capture.sessions import Sessions
from crawlyard.protocol.messages import Barrier, Halt, RunSpec
from crawlyard.protocol.seeds import seed_url
from crawlyard.urls.parse import host_of
from crawlyard.urls.scope import same_site

BLOCKING_STATUSES = (403, 429)
BACK_OFF_SECONDS = (2, 4, 8, 16)
IN_A_ROW: dict[Barrier, int] = {"blocked": 10, "logged_out": 3}

_LOGIN = re.compile(r"(?<![a-z])(log[-_]?[io]n|sign[-_]?in|sso|oauth2?|auth|saml)(?![a-z])", re.I)


@dataclass(frozen=True)
class Reception:
    url: str
    landing: str
    status: int
    asks_for_password: bool = False


@dataclass
class _Host:
    good: deque[str] = field(default_factory=lambda: deque(maxlen=3))
    refused: set[str] = field(default_factory=set)
    rounds: int = 0
    held_until: float = 0
    probed_at: float = 0
    why_given_up: str | None = None
    probe: asyncio.Task[Barrier | None] | None = None


class AccessWatch:
    def __init__(
        self,
        spec: RunSpec,
        unrecorded: Navigator,
        sessions: Sessions,
        politeness: Politeness,
        halt: Callable[[Halt], None],
    ) -> None:
        self._logged_in = spec.login is not None
        # Whoever resumes a halted crawl has seen the refusals, so only a probe halts it again.
        self._counts_refusals = not spec.has_halted
        self._is_patch = spec.kind == "patch"
        self._job = spec.job
        self._first_seeds = spec.first_seeds
        self._navigator = unrecorded
        self._sessions = sessions
        self._politeness = politeness
        self._halt = halt
        self._hosts: Recent[_Host] = Recent(2000)
        for url in reversed(spec.good_pages):
            self._host(url).good.append(url)

    def why_given_up(self, url: str) -> str | None:
        return self._host(url).why_given_up if self._job else None

    async def delay_before_retry(
        self, seen: Reception, *, is_seed: bool, is_small: bool
    ) -> float | None:
        """None if the answer is the page's own. A small page can serve as a probe later."""
        host, barrier = self._host(seen.url), self._barrier(seen)
        if barrier is None:
            if seen.status < 400:
                host.refused.clear()
                host.rounds = 0
                host.good.extend([seen.url] if is_small else [])
            return None
        # Many a page has a password field of its own, so that alone is never counted.
        is_plain = barrier == "blocked" or self._barrier(
            Reception(seen.url, seen.landing, seen.status)
        )
        if is_plain:
            host.refused.add(seen.url)
        # A patch tries a crawl's scattered refusals in a row, which is no sign of a block.
        may_be_blocked = bool(host.good) and not self._is_patch
        many = len(host.refused) >= IN_A_ROW[barrier] and (may_be_blocked or barrier != "blocked")
        counted = (
            is_plain and self._counts_refusals and (many or (is_seed and barrier != "blocked"))
        )
        found = barrier if counted else await self._probe(host)
        return found and self._shut_out(host, found, seen)

    def _host(self, url: str) -> _Host:
        if (host := self._hosts.get(host_of(url))) is None:
            self._hosts.put(host_of(url), host := _Host())
        return host

    def _barrier(self, seen: Reception) -> Barrier | None:
        if self._logged_in and not _LOGIN.search(seen.url.partition("?")[0]):
            sent_to_login = _LOGIN.search(seen.landing.partition("?")[0])
            if seen.status == 401 or sent_to_login or seen.asks_for_password:
                return "logged_out"
        return "blocked" if seen.status in BLOCKING_STATUSES else None

    def _shut_out(self, host: _Host, barrier: Barrier, seen: Reception) -> float:
        name = host_of(seen.url)
        if barrier == "logged_out":
            advice = "Log in and save the profile again, then resume."
            self._halt(Halt(barrier, f"The login has expired: {seen.url} asks for it. {advice}"))
            return BACK_OFF_SECONDS[-1]
        if monotonic() >= host.held_until:
            if host.rounds == len(BACK_OFF_SECONDS):
                reason = f"Blocked: {name} still answers {seen.status} after a back-off"
                if self._can_do_without(seen.url):
                    host.why_given_up = reason
                    return 0
                self._halt(Halt(barrier, reason))
                return BACK_OFF_SECONDS[-1]
            self._politeness.hold(name, BACK_OFF_SECONDS[host.rounds])
            host.held_until = monotonic() + BACK_OFF_SECONDS[host.rounds]
            host.rounds += 1
        return host.held_until - monotonic()

    def _can_do_without(self, url: str) -> bool:
        """Nobody can resume a job, so a halt would cost it the pages of all its other sites."""
        if self._job is None:
            return False
        return self._job.is_batch or not same_site(seed_url(self._first_seeds[0]), url)

    async def _probe(self, host: _Host) -> Barrier | None:
        """A probe that began before the refusal says nothing about it, unless it failed too."""
        refused_at = monotonic()
        while True:
            if host.probe is None or host.probe.done():
                host.probed_at, host.probe = (
                    monotonic(),
                    asyncio.create_task(self._try_again(list(host.good))),
                )
            began = host.probed_at
            if (barrier := await asyncio.shield(host.probe)) or began >= refused_at:
                return barrier

    async def _try_again(self, urls: list[str]) -> Barrier | None:
        # A site blocks all of its pages, but asks for a login only on some.
        for url in urls if self._logged_in else urls[-1:]:
            request = Request(url, session=self._sessions.checkout(host_of(url)))
            try:
                async with self._navigator.open(request, MAX_ATTEMPTS, []) as it:
                    if barrier := self._barrier(
                        Reception(url, it.url, it.status, it.asks_for_password())
                    ):
                        return barrier
            except (FetchFailed, NotFetched):
                continue
        return None
