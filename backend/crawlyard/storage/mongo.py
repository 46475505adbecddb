"""Gives stores the few MongoDB operations that they need, made safe against failovers."""

import asyncio
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Mapping,
    Sequence,
)
from time import monotonic
from typing import Any, TypeVar

import pymongo
from motor.motor_asyncio import AsyncIOMotorClientSession
from pymongo import IndexModel, ReturnDocument, UpdateOne
from pymongo.errors import ConnectionFailure, DuplicateKeyError, PyMongoError

from crawlyard.storage import transactions
from crawlyard.storage.claims import Claims
from crawlyard.storage.connection import CALL_SECONDS, ELECTION_SECONDS, Connection, is_failover
from crawlyard.storage.orphans import Orphans
from crawlyard.storage.schema import CollectionSchema, Index
from crawlyard.storage.turns import Turns, Writer

Row = dict[str, Any]
Filter = Mapping[str, Any]
Update = Mapping[str, Any] | Sequence[Mapping[str, Any]]
Sort = Sequence[tuple[str, int]]
Result = TypeVar("Result")
Call = Callable[[AsyncIOMotorClientSession | None], Awaitable[Any]]

CHANGES_WAIT_MS = 500
"""How long one call waits for a change, and so how long the driver can hold up an exit."""

DatabaseAway = ConnectionFailure
DatabaseError = PyMongoError


class Duplicate(Exception):
    """A unique index refused a write. Inside a transaction, that ends the transaction."""

    def __init__(self, error: DuplicateKeyError) -> None:
        super().__init__("duplicate key")
        self.fields = set((error.details or {}).get("keyPattern", ()))


class Collection:
    """Reads and writes one collection, in the caller's transaction if there is one."""

    def __init__(self, name: str, turns: Turns) -> None:
        self._raw: Any = turns.connection.database[name]
        self._name = name
        self._turns = turns

    async def find_one(self, where: Filter, sort: Sort | None = None) -> Row | None:
        row: Row | None = await self._retrying(
            lambda session: self._raw.find_one(where, sort=sort, session=session)
        )
        return row

    async def find(
        self,
        where: Filter,
        sort: Sort | None = None,
        *,
        skip: int = 0,
        limit: int = 0,
        fields: Sequence[str] | Row | None = None,
    ) -> list[Row]:
        rows: list[Row] = await self._retrying(
            lambda session: self._raw.find(
                where, fields, skip, limit, sort=sort, batch_size=10_000, session=session
            ).to_list(None)
        )
        return rows

    async def batches(
        self,
        where: Filter,
        sort: Sort | None = None,
        *,
        fields: Sequence[str] | Row | None = None,
        size: int = 2000,
    ) -> AsyncIterator[list[Row]]:
        """Reads the matching rows some at a time.

        With a `sort`, which must leave no ties, it goes on after a failover.
        """
        cursor: Any = None
        rest = where

        async def start(session: AsyncIOMotorClientSession | None) -> Any:
            nonlocal cursor
            cursor = self._raw.find(rest, fields, sort=sort, batch_size=size, session=session)
            return await cursor.to_list(size)

        try:
            rows = await self._retrying(start)
            while rows:
                last = {"_id": rows[-1]["_id"]}
                yield rows
                try:
                    rows = await self._call(lambda _: cursor.to_list(size))
                except PyMongoError as error:
                    can_go_on = is_failover(error) and transactions.current.get() is None
                    if not (sort and can_go_on and (row := await self.find_one(last))):
                        raise
                    rest = {"$and": [where, _after(row, sort)]}
                    rows = await self._retrying(start)
        finally:
            if cursor is not None:
                await cursor.close()

    async def count(self, where: Filter) -> int:
        # The count command walks an index in half the time, but transactions do not allow it.
        if transactions.current.get():
            return int(await self._call(lambda it: self._raw.count_documents(where, session=it)))
        command = {"count": self._name, "query": where, "readConcern": {"level": "majority"}}
        reply = await self._retrying(
            lambda _: self._raw.database.command(command, codec_options=self._raw.codec_options)
        )
        return int(reply["n"])

    async def exists(self, where: Filter) -> bool:
        return bool(await self.find(where, limit=1, fields=["_id"]))

    async def aggregate(self, pipeline: Sequence[Filter]) -> list[Row]:
        rows: list[Row] = await self._retrying(
            lambda session: self._raw.aggregate(pipeline, session=session).to_list(None)
        )
        return rows

    async def total(self, where: Filter, field: str) -> int:
        group = {"_id": None, "total": {"$sum": f"${field}"}}
        rows = await self.aggregate([{"$match": where}, {"$group": group}])
        return int(rows[0]["total"]) if rows else 0

    async def count_by(self, where: Filter, field: str) -> dict[Any, int]:
        rows = await self.aggregate([{"$match": where}, {"$sortByCount": f"${field}"}])
        return {row["_id"]: row["count"] for row in rows}

    async def insert(self, row: Row) -> None:
        await self._write(row, lambda session: self._raw.insert_one(row, session=session))

    async def insert_many(self, rows: Sequence[Row]) -> None:
        if rows:
            self._note_write(_of_same_org(rows[0]))
            await self._call(lambda it: self._raw.insert_many(rows, ordered=False, session=it))

    async def update(
        self, where: Filter, update: Update, *, upsert: bool = False, **options: Any
    ) -> bool:
        """Updates one row, and says whether one matched or was made."""
        result = await self._write(
            where,
            lambda it: self._raw.update_one(where, update, upsert=upsert, session=it, **options),
        )
        return bool(result.matched_count) or result.upserted_id is not None

    async def update_many(self, where: Filter, update: Update) -> int:
        """Updates all matching rows. Outside a transaction, a failover can make it run twice."""
        self._note_write(where)
        result = await self._retrying(lambda it: self._raw.update_many(where, update, session=it))
        return int(result.matched_count)

    async def update_each(
        self, changes: Iterable[tuple[Filter, Update]], *, upsert: bool = False
    ) -> None:
        if changes := list(changes):
            requests = [UpdateOne(where, update, upsert) for where, update in changes]
            self._note_write(_of_same_org(changes[0][0]))
            await self._call(lambda it: self._raw.bulk_write(requests, ordered=False, session=it))

    async def update_and_get(
        self, where: Filter, update: Update, *, upsert: bool = False, sort: Sort | None = None
    ) -> Row | None:
        row: Row | None = await self._write(
            where,
            lambda session: self._raw.find_one_and_update(
                where,
                update,
                sort=sort,
                upsert=upsert,
                return_document=ReturnDocument.AFTER,
                session=session,
            ),
        )
        return row

    async def delete(self, where: Filter) -> int:
        """Deletes the matching rows and counts them. A failover can make that count too low."""
        if _names_one_row(where):
            result = await self._write(where, lambda it: self._raw.delete_one(where, session=it))
        else:
            self._note_write(where)
            result = await self._retrying(lambda it: self._raw.delete_many(where, session=it))
        return int(result.deleted_count)

    async def create_indexes(self, indexes: Iterable[Index]) -> None:
        if models := [_model(it) for it in indexes]:
            await self._retrying(lambda _: self._raw.create_indexes(models))

    async def drop_indexes_except(self, kept: Iterable[Index]) -> None:
        """Drops the other indexes, and those that have the same fields but other options."""
        wanted = [_model(it).document for it in kept]

        async def drop(_: object) -> None:
            for found in await self._raw.list_indexes().to_list(None):
                del found["v"]
                if found["name"] != "_id_" and dict(found) not in wanted:
                    await self._raw.drop_index(found["name"])

        await self._retrying(drop)

    def _note_write(self, where: Filter) -> None:
        if transaction := transactions.current.get():
            transaction.will_write(self._key(where), is_one_row=_names_one_row(where))

    def _key(self, where: Filter) -> tuple[str, str]:
        if _names_one_row(where):
            return self._name, str(where["_id"])
        return self._name, f"any of {where.get('org_id')}"

    async def _write(self, where: Filter, call: Call) -> Any:
        """Writes one row. After a failover the driver sends it again, and it is applied once."""
        writer = Writer(self._turns)
        try:
            self._note_write(where)
            # MongoDB would make it wait too, but in a thread that the row's holder may need.
            if transactions.current.get() is None and _names_one_row(where):
                await writer.wait_for([self._key(where)])
            return await self._call(call)
        except DuplicateKeyError as error:
            raise Duplicate(error) from None
        finally:
            writer.release()

    async def _retrying(self, call: Call) -> Any:
        """Makes a call again after a failover. A transaction is repeated as a whole instead."""
        if transactions.current.get():
            return await self._call(call)
        connection, began = self._turns.connection, monotonic()
        while True:
            try:
                async with self._turns.thread():
                    election = connection.election
                    result = await call(None)
                # Or the driver has asked a new primary, which may not have caught up.
                if connection.election == election:
                    return result
            except PyMongoError as error:
                if not is_failover(error):
                    raise
                if connection.waited(began) > ELECTION_SECONDS:
                    raise DatabaseAway(str(error)) from error
                await asyncio.sleep(0.05)

    async def _call(self, call: Call) -> Any:
        transaction = transactions.current.get()
        try:
            async with self._turns.thread():
                return await call(transaction.session if transaction else None)
        except PyMongoError as error:
            if is_failover(error) and not isinstance(error, DatabaseAway):
                raise DatabaseAway(str(error)) from error
            raise


class Database:
    """Opens collections, and runs transactions across them."""

    def __init__(self, url: str, wait_seconds: float = 10) -> None:
        self.connection = Connection(url, wait_seconds)
        self.orphans = Orphans(self.connection)
        self._turns = Turns(self.connection)
        self._claims = Claims(self._turns)

    def __getitem__(self, schema: CollectionSchema) -> Collection:
        return Collection(schema.name, self._turns)

    def named(self, name: str) -> Collection:
        """Opens a collection by its name, for a migration step, which outlives today's stores."""
        return Collection(name, self._turns)

    @property
    def endpoints(self) -> list[str]:
        return self.connection.endpoints

    async def check(self) -> None:
        await self.connection.check()

    async def ping(self) -> None:
        await self.connection.ping()

    async def transaction(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """Runs `work` in a transaction, and again after a conflict, so it must touch only rows."""
        if transactions.current.get() is not None:
            return await work()
        await self.connection.ready()
        async with await self.connection.client.start_session() as session:
            return await transactions.Transaction(session, self._turns, self._claims).run(work)

    def wait_in_thread(self, call: Coroutine[Any, Any, Result]) -> Result:
        """Makes a store's call for code that blocks, and so runs in another thread."""
        loop = self.connection.client.get_io_loop()
        return asyncio.run_coroutine_threadsafe(call, loop).result()

    async def changes(self, match: Filter) -> AsyncIterator[tuple[str, Any]]:
        """The collection and id of each change from now on that matches."""
        pipeline: list[Filter] = [{"$match": match}, {"$project": {"ns": 1, "documentKey": 1}}]
        await self.connection.ready()
        database = self.connection.database
        async with database.watch(pipeline, max_await_time_ms=CHANGES_WAIT_MS) as stream:
            while stream.alive:  # type: ignore[truthy-function]
                await self.connection.ready()
                try:
                    with pymongo.timeout(CALL_SECONDS):
                        change = await stream.try_next()
                except PyMongoError as error:
                    # At its next call, the driver takes the stream up where it broke off.
                    if not (error.timeout or is_failover(error)):
                        raise
                else:
                    if change:
                        yield change["ns"]["coll"], change["documentKey"]["_id"]

    def close(self) -> None:
        self.connection.close()


def _model(index: Index) -> IndexModel:
    return IndexModel([(field, 1) for field in index.fields], **index.options)


def _names_one_row(where: Filter) -> bool:
    return "_id" in where and not isinstance(where["_id"], Mapping)


def _of_same_org(row: Filter) -> Filter:
    return {"org_id": row.get("org_id")}


def _after(row: Row, sort: Sort) -> Row:
    """A filter for the rows that come after this one in the order."""
    return {
        "$or": [
            {name: row[name] for name, _ in sort[:at]}
            | {field: {"$gt" if direction > 0 else "$lt": row[field]}}
            for at, (field, direction) in enumerate(sort)
        ]
    }
