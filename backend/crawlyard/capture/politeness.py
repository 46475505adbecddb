"""Keeps a worker within its grants: its shares of each host's request budget."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic

from crawlyard.protocol.messages import Grant

IDLE_SECONDS = 2.0


class _Gate:
    """The queue for one host.

    Every request needs a slot; those that are paced also keep to the rate.
    """

    def __init__(self, holds_pages: bool) -> None:
        self.holds_pages = holds_pages
        self.slots = 0
        self.active = 0
        self.interval = 0.0
        self.crawl_delay = 0.0
        self.expires = 0.0
        self.held_until = 0.0
        self.last_paced = float("-inf")
        self.last_used = monotonic()
        self.paced: deque[asyncio.Future[None]] = deque()
        self.unpaced: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    def is_idle(self, now: float) -> bool:
        quiet = max(IDLE_SECONDS, self.interval, self.crawl_delay)
        busy = self.active or self.paced or self.unpaced
        return not busy and now > max(self.last_used + quiet, self.held_until)

    def admit(self) -> None:
        now = monotonic()
        while self.active < self.slots and now < self.expires:
            # Resources go first: the pages that wait for them hold memory.
            waiting = self.unpaced or self.paced
            if not waiting or (waiting is self.paced and self.holds_pages):
                return
            if waiting[0].done():
                waiting.popleft()
                continue
            due = self.held_until
            if waiting is self.paced:
                due = max(due, self.last_paced + max(self.interval, self.crawl_delay))
            if due > now:
                self._admit_in(due - now)
                return
            if waiting is self.paced:
                self.last_paced = now
            self.active += 1
            waiting.popleft().set_result(None)

    def leave(self) -> None:
        self.active -= 1
        self.last_used = monotonic()
        self.admit()

    def _admit_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds + 0.001, self.admit)


class Politeness:
    """Makes each request wait until its host's grant has room for it."""

    def __init__(self, on_new_host: Callable[[], None], standing: Grant | None = None) -> None:
        """Starts with no grants.

        A `standing` grant holds for every host, without being asked for.
        """
        self._standing = standing
        self._holds_pages = False
        self._gates: dict[str, _Gate] = {}
        self._on_new_host = on_new_host

    @asynccontextmanager
    async def slot(
        self, host: str, *, paced: bool, crawl_delay: float = 0, at_most: float | None = None
    ) -> AsyncIterator[None]:
        """Waits for one of the host's slots, and holds it for the block or `at_most` seconds."""
        gate = self._gates.get(host)
        if gate is None:
            gate = self._gates[host] = _Gate(self._holds_pages)
            if self._standing:
                self.apply({host: self._standing}, monotonic())
            self._on_new_host()
        gate.crawl_delay = max(gate.crawl_delay, crawl_delay)
        turn = asyncio.get_running_loop().create_future()
        (gate.paced if paced else gate.unpaced).append(turn)
        gate.admit()
        timer, left = None, False

        def leave() -> None:
            nonlocal left
            if turn.done() and not turn.cancelled() and not left:
                left = True
                gate.leave()

        try:
            await turn
            timer = asyncio.get_running_loop().call_later(at_most, leave) if at_most else None
            yield
        finally:
            if timer:
                timer.cancel()
            leave()

    def hold(self, host: str, seconds: float) -> None:
        """Sends nothing to a host for a while, because it has asked us to stay away."""
        if gate := self._gates.get(host):
            gate.held_until = max(gate.held_until, monotonic() + seconds)

    def hold_pages(self, held: bool) -> None:
        """Stops or resumes new pages.

        Those that have begun still get their resources, or they would time out.
        """
        if held != self._holds_pages:
            self._holds_pages = held
            for gate in self._gates.values():
                gate.holds_pages = held
                gate.admit()

    def claims(self) -> dict[str, int]:
        """The hosts that are wanted, each with the most slots that may be in use."""
        self.forget_idle()
        return {host: max(gate.slots, gate.active) for host, gate in self._gates.items()}

    def forget_idle(self) -> None:
        now = monotonic()
        self._gates = {host: gate for host, gate in self._gates.items() if not gate.is_idle(now)}

    def apply(self, grants: dict[str, Grant], asked_at: float) -> None:
        """Takes the grants that a heartbeat has brought back."""
        for host, grant in grants.items():
            if gate := self._gates.get(host):
                gate.slots = grant.slots
                gate.interval = 1 / grant.rate if grant.rate else 0
                gate.expires = asked_at + grant.seconds
                gate.admit()

    def starved(self) -> bool:
        """Whether some host is wanted but has no slot."""
        return any(gate.slots == 0 for gate in self._gates.values())
