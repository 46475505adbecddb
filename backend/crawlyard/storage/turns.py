"""Makes one process's calls to MongoDB take turns: at each row, and at the driver's threads.

MongoDB keeps no queue. It undoes a transaction that meets another at a row, so writers that only
try again spend their time on attempts that fail. Here they wait instead. The platform's own work
goes first, and users' requests follow in the order of their arrival.
"""

import asyncio
import heapq
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count
from time import monotonic

from motor.frameworks.asyncio import max_workers

from crawlyard.errors import Unavailable
from crawlyard.storage.connection import Connection

BACKLOG_SECONDS = 5
"""A burst is served. Once a line is this far behind, it takes no new request."""
MAX_WAITING = 500
REQUEST_SECONDS = 20
PATIENCE_SECONDS = 60
"""How long a write that cannot be refused waits for its rows."""
# A writer that needs several rows holds some while it waits for the rest. It waits first for
# those with the longest lines, so that it does not hold a crawl's own rows meanwhile.
_MOST_SHARED = ("orgs", "item_tallies", "collections", "workflows")

RowKey = tuple[str, str]
"""A collection's name and a row's id."""
Rank = tuple[bool, float]


@dataclass
class _Request:
    arrived: float
    may_be_refused: bool
    has_begun: bool = False


_request: ContextVar[_Request | None] = ContextVar("request", default=None)


@contextmanager
def _acting_for(request: _Request | None) -> Iterator[None]:
    token = _request.set(request)
    try:
        yield
    finally:
        _request.reset(token)


@contextmanager
def users_request(*, may_be_refused: bool) -> Iterator[None]:
    with _acting_for(_Request(monotonic(), may_be_refused)):
        yield


@contextmanager
def going_first() -> Iterator[None]:
    """Puts first a request's write that records what has already happened, such as a charge."""
    with _acting_for(None):
        yield


def is_users_request() -> bool:
    return _request.get() is not None


def note_commit() -> None:
    """Marks the request as one that has changed something, and so may no longer be refused."""
    if request := _request.get():
        request.may_be_refused = False


def busy() -> Unavailable:
    return Unavailable("database_busy", "The database is busy. Try again in a moment.")


class _Line:
    def __init__(self, places: int) -> None:
        self.free = places
        self.waiting: dict[asyncio.Future[None], float] = {}
        """Since when, with the longest wait first."""
        self._by_rank: list[tuple[Rank, int, asyncio.Future[None]]] = []
        self._numbers = count()

    async def enter(self, rank: Rank, keep_waiting: Callable[[], None]) -> None:
        """Waits for a place, lowest rank first. `keep_waiting` raises to give up."""
        if self.free:
            self.free -= 1
            return
        turn = asyncio.get_running_loop().create_future()
        self.waiting[turn] = monotonic()
        heapq.heappush(self._by_rank, (rank, next(self._numbers), turn))
        try:
            await asyncio.wait([turn], timeout=1)
            while not turn.done():
                keep_waiting()
                await asyncio.wait([turn], timeout=1)
        except BaseException:
            if turn.done():
                self.leave()
            else:
                del self.waiting[turn]
            raise

    def leave(self) -> None:
        while self._by_rank:
            *_, turn = heapq.heappop(self._by_rank)
            if self.waiting.pop(turn, None) is not None:
                turn.set_result(None)
                return
        self.free += 1


class Turns:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.rows: dict[RowKey, _Line] = {}
        """Only those that someone holds."""
        # Twice as many, so that no thread waits for the event loop to give it its next call.
        self._threads = _Line(2 * max_workers)

    @asynccontextmanager
    async def thread(self) -> AsyncIterator[None]:
        """Waits for a primary, and for a thread in which to make one call to the driver."""
        if (request := _request.get()) and not request.has_begun:
            if request.may_be_refused and self.is_behind(self._threads):
                raise busy()
            request.has_begun = True
        await self._threads.enter(_rank(), self.connection.raise_if_away)
        try:
            await self.connection.ready()
            yield
        finally:
            self._threads.leave()

    def is_behind(self, line: _Line) -> bool:
        longest = next(iter(line.waiting.values()), None)
        return longest is not None and self.connection.waited(longest) > BACKLOG_SECONDS


class Writer:
    """The turns that one transaction, or one write outside any, holds."""

    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._rank, self._began = _rank(), monotonic()
        self._may_be_refused = bool((request := _request.get()) and request.may_be_refused)
        self._is_admitted = not self._may_be_refused
        self._held: set[RowKey] = set()
        self.seconds_worked = 0.0
        """The time spent in attempts that were undone, which does not count as waiting."""

    def take_if_free(self, row: RowKey) -> bool:
        if row not in self._turns.rows:
            self._turns.rows[row] = _Line(0)
            self._held.add(row)
        return row in self._held

    async def wait_for(self, rows: Iterable[RowKey]) -> None:
        """Takes the turn at each row. All writers go in one order, so none deadlock."""
        self.release()
        for row in sorted(rows, key=_place_in_order):
            if not self.take_if_free(row):
                line = self._turns.rows[row]
                is_full = len(line.waiting) >= MAX_WAITING or self._turns.is_behind(line)
                if is_full and not self._is_admitted:
                    raise busy()
                self._is_admitted = True
                try:
                    await line.enter(self._rank, self.keep_trying)
                finally:  # One that is cancelled as its turn comes may be the last to leave.
                    self._forget_if_free(row, line)
                self._held.add(row)

    def keep_trying(self) -> None:
        """Raises when it is time to give up."""
        self._turns.connection.raise_if_away()
        spent = self._turns.connection.waited(self._began)
        has_waited_long = spent - self.seconds_worked > REQUEST_SECONDS
        if spent > PATIENCE_SECONDS or (self._may_be_refused and has_waited_long):
            raise busy()

    def release(self, but: RowKey | None = None) -> None:
        for row in self._held - {but}:
            self._held.remove(row)
            (line := self._turns.rows[row]).leave()
            self._forget_if_free(row, line)

    def _forget_if_free(self, row: RowKey, line: _Line) -> None:
        if line.free and self._turns.rows.get(row) is line:
            del self._turns.rows[row]


def _rank() -> Rank:
    request = _request.get()
    return (True, request.arrived) if request else (False, monotonic())


def _place_in_order(row: RowKey) -> tuple[int, RowKey]:
    return (*_MOST_SHARED, row[0]).index(row[0]), row
