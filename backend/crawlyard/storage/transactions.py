"""Runs a transaction until it has committed exactly once, through conflicts and failovers."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TypeVar

import pymongo
from motor.motor_asyncio import AsyncIOMotorClientSession
from pymongo.errors import ConfigurationError, OperationFailure, PyMongoError

from crawlyard.storage.claims import Claims
from crawlyard.storage.connection import DURABLE, is_failover
from crawlyard.storage.turns import (
    PATIENCE_SECONDS,
    RowKey,
    Turns,
    Writer,
    busy,
    is_users_request,
    note_commit,
)

Result = TypeVar("Result")
_WRITE_CONFLICT, _NO_SUCH_TRANSACTION, _INTERRUPTED = 112, 251, 11601
_SHARE_SECONDS = 0.3
"""A request lets another process keep a row for this long, because each hand-over costs time."""
_HEAD_START_SECONDS = 2
"""How far the platform's own claims go ahead of those of requests."""

current: ContextVar["Transaction | None"] = ContextVar("transaction", default=None)


class _MustWait(Exception):
    """Undoes an attempt that needs a taken row, since its view of that row would go out of date."""


class Transaction:
    def __init__(self, session: AsyncIOMotorClientSession, turns: Turns, claims: Claims) -> None:
        self.session = session
        self._connection = turns.connection
        self._claims = claims
        self._writer = Writer(turns)
        self._writing: RowKey = ("", "")
        self._written: set[RowKey] = set()
        self._attempt_began = 0.0
        self._contested: set[RowKey] = set()
        """The rows whose turn it waits for before its next attempt."""
        self._losing_since: float | None = None
        self._claimed: dict[RowKey, float] = {}

    def will_write(self, row: RowKey, *, is_one_row: bool) -> None:
        """Takes the turn at a row. A key for several rows is waited for only after a conflict."""
        self._writing = row
        if row in self._written:  # To give it up now would only waste the work.
            return
        if self._claims.is_claimed_by_another(row) or (
            is_one_row and not self._writer.take_if_free(row)
        ):
            raise _MustWait
        self._written.add(row)

    async def run(self, work: Callable[[], Awaitable[Result]]) -> Result:
        try:
            while True:
                try:
                    await self._writer.wait_for(self._contested)
                    await self._claims.refresh()
                    return await self._attempt(work)
                except _MustWait:
                    self._contested.add(self._writing)
                    if self._claims.is_claimed_by_another(self._writing):
                        await self._back_off(self._writing)
                except PyMongoError as error:
                    await self._recover_from(error)
                self._writer.keep_trying()
        finally:
            self._writer.release()
            await self._claims.withdraw(set(self._claimed))

    async def _attempt(self, work: Callable[[], Awaitable[Result]]) -> Result:
        self._written, self._attempt_began = set(), time.monotonic()
        self.session.start_transaction(**DURABLE)
        token = current.set(self)
        try:
            result = await work()
        except Exception:
            self._writer.seconds_worked += time.monotonic() - self._attempt_began
            # A transaction dies with its primary, so there is no need to wait for the next.
            with pymongo.timeout(None if self._connection.has_primary else 0.1):
                await self.session.abort_transaction()
            raise
        finally:
            current.reset(token)
        await self._commit()
        note_commit()
        return result

    async def _commit(self) -> None:
        """Commits, and again if the answer is lost: any primary knows whether it took effect."""
        began = time.monotonic()
        while True:
            await self._connection.ready()
            try:
                await self.session.commit_transaction()
            except PyMongoError as error:
                if _lacks_sessions(error):
                    self._connection.drop_connections()
                elif not _may_have_committed(error):
                    raise
                if self._connection.waited(began) > PATIENCE_SECONDS:
                    raise busy() from error
                await asyncio.sleep(0.05)
            else:
                return

    async def _recover_from(self, error: PyMongoError) -> None:
        if _code(error) == _WRITE_CONFLICT:
            self._contested.add(self._writing)
            await self._back_off(self._writing)
        elif _lacks_sessions(error):
            self._connection.drop_connections()
        elif _was_undone(error):
            await asyncio.sleep(random.uniform(0, 0.05))
        else:
            raise error

    async def _back_off(self, row: RowKey) -> None:
        """Pauses after losing a row, keeping its turn so that its process has one contender."""
        self._writer.release(but=row)
        now = time.time()  # Other machines compare it with theirs.
        if self._losing_since is None:
            self._losing_since = now
        lost_for, is_request = now - self._losing_since, is_users_request()
        if lost_for > (_SHARE_SECONDS if is_request else 0) and now - self._claimed.get(row, 0) > 1:
            self._claimed[row] = now
            due = self._losing_since + is_request * _HEAD_START_SECONDS
            await self._claims.post(row, due, time.monotonic() - self._attempt_began)
        await asyncio.sleep(random.uniform(0, min(0.01 + lost_for / 8, 0.25)))


def _code(error: PyMongoError) -> int | None:
    return error.code if isinstance(error, OperationFailure) else None


def _may_have_committed(error: PyMongoError) -> bool:
    if error.has_error_label("UnknownTransactionCommitResult") or _code(error) == _INTERRUPTED:
        return True
    # Without the label, a majority has not yet confirmed that there is no such transaction.
    is_certain = error.has_error_label("TransientTransactionError")
    return is_failover(error) or (_code(error) == _NO_SUCH_TRANSACTION and not is_certain)


def _was_undone(error: PyMongoError) -> bool:
    """Whether the attempt left no trace, as when a slow one is taken for an orphan and ended."""
    is_transient = error.has_error_label("TransientTransactionError")
    return is_transient or is_failover(error) or _code(error) == _INTERRUPTED


def _lacks_sessions(error: PyMongoError) -> bool:
    return isinstance(error, ConfigurationError) and "Sessions are not supported" in str(error)
