"""Makes a request act once, however often and through whichever api it arrives."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.actions.transactions import Transactions
from crawlyard.domain.replies.store import ReplyStore
from crawlyard.errors import Conflict

KEY_SECONDS = 24 * 3600
Result = dict[str, Any]


@dataclass(frozen=True)
class KeyedRequest:
    org_id: UUID
    user_id: UUID
    idempotency_key: str | None
    fingerprint: str
    """Of the route and the body."""


@dataclass
class Idempotency:
    _transactions: Transactions
    _replies: ReplyStore

    async def once(self, asked: KeyedRequest, act: Callable[[], Awaitable[Result]]) -> Result:
        """Runs `act` in a transaction. A request that fails is not remembered."""

        async def write() -> Result:
            if not asked.idempotency_key:
                return await act()
            key = f"{asked.user_id}/key/{asked.idempotency_key}"
            if earlier := await self._replies.find(asked.org_id, key):
                if earlier.request != asked.fingerprint:
                    raise Conflict(
                        "idempotency_key_reused",
                        "This Idempotency-Key was used for another request.",
                    )
                return earlier.result
            # Written first, so that a racing request waits on the key and not on what `act` writes.
            await self._replies.keep(asked.org_id, key, asked.fingerprint, {}, KEY_SECONDS)
            result = await act()
            await self._replies.keep(asked.org_id, key, asked.fingerprint, result, KEY_SECONDS)
            return result

        return await self._transactions.run(write)
