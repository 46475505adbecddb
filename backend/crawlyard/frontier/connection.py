"""A connection to one run's Redis, fenced by the epoch that it was opened for."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any, Self

from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from crawlyard.errors import Unavailable


class QueueLost(Unavailable):
    """Redis is away, or holds another epoch. The controller will load the queue again."""

    def __init__(self) -> None:
        super().__init__("queue_unavailable", "The crawl's queue is being loaded; try again.")


@cache
def _source(name: str) -> str:
    scripts = files("crawlyard.frontier") / "scripts"
    return (scripts / "prelude.lua").read_text() + (scripts / f"{name}.lua").read_text()


@contextmanager
def lost_on_error() -> Iterator[None]:
    task = asyncio.current_task()
    assert task is not None
    cancellations = task.cancelling()
    try:
        yield
    except (RedisError, OSError) as error:
        raise QueueLost from error
    # The client writes under asyncio.wait_for, which on Python 3.11 can swallow a cancellation.
    if task.cancelling() > cancellations:
        raise asyncio.CancelledError


class QueueConnection:
    def __init__(self, url: str, run_id: str, epoch: int) -> None:
        # No retries: a script whose reply was lost may have leased URLs that nobody knows of.
        self.redis: Redis = Redis.from_url(
            url,
            decode_responses=True,
            protocol=2,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=30,
            socket_connect_timeout=3,
            max_connections=1000,
        )
        self.run_id = run_id
        self.epoch = epoch
        self._scripts: dict[str, Any] = {}

    def key(self, name: str) -> str:
        return f"{self.run_id}:{name}"

    async def call(self, script: str, *arguments: str | bytes | int) -> Any:
        if script not in self._scripts:
            self._scripts[script] = self.redis.register_script(_source(script))
        with lost_on_error():
            return await self._scripts[script]([self.run_id], [self.epoch, *arguments])

    async def close(self) -> None:
        await self.redis.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
