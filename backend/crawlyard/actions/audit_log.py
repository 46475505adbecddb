"""Writes an organisation's audit log, each entry in the transaction of the change that it tells of.

So no change goes unrecorded in a crash, and no entry tells of a change that was undone.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from crawlyard.actions.actor import Actor
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.audit.store import AuditEntry, AuditStore

Result = TypeVar("Result")


@dataclass
class AuditLog:
    _transactions: Transactions
    _entries: AuditStore

    async def change(
        self, actor: Actor, action: str, write: Callable[[], Awaitable[Result]], /, **details: Any
    ) -> Result:
        """Runs `write` and records it, in one transaction."""

        async def write_and_record() -> Result:
            result = await write()
            await self.record(actor, action, **details)
            return result

        return await self._transactions.run(write_and_record)

    async def record(self, actor: Actor, action: str, /, **details: Any) -> None:
        """Records a change that the open transaction makes."""
        assert self._transactions.is_open, f"{action} must be recorded together with its change"
        entry = AuditEntry(
            org_id=actor.org_id,
            action=action,
            actor_id=actor.user_id,
            actor=actor.email,
            details=to_jsonable_python(details),
            request_id=actor.request_id,
        )
        await self._entries.add(entry)
