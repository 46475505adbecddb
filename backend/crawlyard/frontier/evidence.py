"""Keeps what a run's workers have learnt about traps where all of them can read it."""

from collections.abc import Sequence

import orjson

from crawlyard.frontier.connection import QueueConnection


class TrapEvidence:
    def __init__(self, connection: QueueConnection) -> None:
        self._connection = connection

    async def add(self, pattern: str, weight: int) -> int:
        """Adds to what speaks against a pattern, and returns the sum."""
        return int(await self._connection.call("weigh", pattern, int(weight)))

    async def has_unseen(self, urls: Sequence[str]) -> bool:
        """Whether any of the URLs is new to the queue."""
        return bool(urls) and bool(await self._connection.call("unseen", orjson.dumps(urls)))

    async def claim(self, urls: Sequence[tuple[str, str]]) -> list[str]:
        """Takes URLs with their addresses, and returns those whose address is known by another."""
        return list(await self._connection.call("claim", orjson.dumps(urls)))

    async def first_fingerprint(self, address: str, fingerprint: str) -> str | None:
        """That of the first page from the address. None if this is the first."""
        return await self._connection.call("fingerprint", address, fingerprint) or None
