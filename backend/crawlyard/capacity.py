"""Turns calls away at once when there are too many, so that none waits only to time out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from crawlyard.errors import Throttled


class Capacity:
    """No organisation gets more than half of it."""

    def __init__(self, most: int, of_what: str) -> None:
        self._most = most
        self._of_what = of_what
        self._taken: Counter[UUID] = Counter()

    @property
    def share(self) -> int:
        return max(self._most // 2, 1)

    def taken_by(self, org_id: UUID) -> int:
        return self._taken[org_id]

    @contextmanager
    def place(self, org_id: UUID) -> Iterator[None]:
        if self._taken[org_id] >= self.share or self._taken.total() >= self._most:
            message = f"Too many {self._of_what} are under way. Try again in a moment."
            raise Throttled("rate_limited", message)
        self._taken[org_id] += 1
        try:
            yield
        finally:
            self._taken -= Counter([org_id])
