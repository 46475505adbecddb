"""Makes a request act once, however often and through whichever api it arrives."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from crawlyard.actions.actor import Actor
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.replies.store import ReplyStore
from crawlyard.errors import Conflict
from crawlyard.keys import Keys

KEY_SECONDS = 24 * 3600
Result = dict[str, Any]


@dataclass(frozen=True)
class KeyedRequest:
    """What tells the repeat of a request from a new one."""

    idempotency_key: str | None
    content: str
    """What is asked for, such as a path and a body, spelt the same way each time."""


@dataclass
class Idempotency:
    _keys: Keys
    _transactions: Transactions
    _replies: ReplyStore

    def fingerprint(self, request: KeyedRequest) -> str:
        """Stands for the request in storage. It is keyed, as a body can hold a password."""
        return self._keys.sign("request", request.content)

    async def once(
        self, actor: Actor, request: KeyedRequest, act: Callable[[], Awaitable[Result]]
    ) -> Result:
        """Runs `act` in a transaction, unless it has run for this key. Failures are forgotten."""
        if not request.idempotency_key:
            return await self._transactions.run(act)
        key = f"{actor.user_id}/key/{request.idempotency_key}"
        fingerprint = self.fingerprint(request)

        async def write() -> Result:
            if earlier := await self._replies.find(actor.org_id, key):
                if earlier.request != fingerprint:
                    raise Conflict(
                        "idempotency_key_reused",
                        "This Idempotency-Key was used for another request.",
                    )
                return earlier.result
            # Written first, so that a racing request waits on the key and not on what `act` writes.
            await self._replies.keep(actor.org_id, key, fingerprint, {}, KEY_SECONDS)
            result = await act()
            await self._replies.keep(actor.org_id, key, fingerprint, result, KEY_SECONDS)
            return result

        return await self._transactions.run(write)
