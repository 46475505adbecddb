"""Reads the pages that wait in a queue, while it moves."""

from dataclasses import dataclass

from crawlyard.frontier.connection import QueueConnection, lost_on_error
from crawlyard.frontier.scores import LOWEST_SCORE


@dataclass(frozen=True)
class Stretch:
    urls: list[str]
    total: int
    rank: int
    """Of the first URL."""
    cursor: int
    """Marks the last URL by its score, which stays put while its rank changes.

    It counts from the lowest score, so 0 is the start of the queue.
    """


class QueueReader:
    def __init__(self, connection: QueueConnection) -> None:
        self._connection = connection

    async def read(self, cursor: int, skip: int, count: int) -> Stretch:
        after = cursor + LOWEST_SCORE
        total, rank, score, urls = await self._connection.call("read", after, skip, count)
        last = int(float(score)) - LOWEST_SCORE
        return Stretch(urls.split("\n") if urls else [], total, rank, last)

    async def mark(self, stretch: Stretch, at: int) -> int:
        """The cursor from which to go on after one of the stretch's URLs."""
        with lost_on_error():
            score = await self._connection.redis.hget(
                self._connection.key("seen"), stretch.urls[at]
            )
        return int(score) - LOWEST_SCORE if score else stretch.cursor
