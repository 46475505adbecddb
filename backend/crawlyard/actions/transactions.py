"""Lets a service make several writes as one, without giving it the whole database."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from crawlyard.storage import transactions
from crawlyard.storage.mongo import Database

Result = TypeVar("Result")


class Transactions:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def run(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """Runs `work` in a transaction, or in the one that is already open.

        It runs again after a conflict, so it must do nothing but read and write rows.
        """
        return await self._database.transaction(work)

    @property
    def is_open(self) -> bool:
        return transactions.current.get() is not None
