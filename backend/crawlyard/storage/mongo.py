"""The database connection, its transactions, and the few operations that stores need."""

import asyncio
import random
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from time import monotonic
from typing import Any, TypeVar

from motor.motor_asyncio import AsyncIOMotorClient, AsyncIOMotorClientSession
from pymongo import IndexModel, ReturnDocument, UpdateOne
from pymongo.errors import (
    ConfigurationError,
    ConnectionFailure,
    DuplicateKeyError,
    OperationFailure,
    PyMongoError,
)
from pymongo.monitoring import ServerDescriptionChangedEvent, ServerListener

from crawlyard.errors import SetupError, Unavailable
from crawlyard.storage.orphans import APP_PREFIX, Orphans

Row = dict[str, Any]
Filter = Mapping[str, Any]
Update = Mapping[str, Any] | Sequence[Mapping[str, Any]]
Sort = Sequence[tuple[str, int]]
Result = TypeVar("Result")

DatabaseAway = ConnectionFailure
DatabaseError = PyMongoError
TRANSACTION_SECONDS = 60
_WIRE_VERSION_OF_8_0 = 25
_INTERRUPTED = 11601
_session: ContextVar[AsyncIOMotorClientSession | None] = ContextVar("session", default=None)


class Duplicate(Exception):
    """A unique index refused a write. Inside a transaction, that ends the transaction."""

    def __init__(self, error: DuplicateKeyError) -> None:
        super().__init__("duplicate key")
        self.fields = set((error.details or {}).get("keyPattern", ()))


class Collection:
    """Every operation joins the transaction that its caller is in, if there is one."""

    def __init__(self, collection: Any) -> None:
        self._raw = collection

    async def find_one(self, where: Filter, sort: Sort | None = None) -> Row | None:
        row: Row | None = await self._raw.find_one(where, sort=sort, session=_session.get())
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
        cursor = self._raw.find(
            where, fields, skip, limit, sort=sort, batch_size=10_000, session=_session.get()
        )
        rows: list[Row] = await cursor.to_list(None)
        return rows

    async def batches(
        self,
        where: Filter,
        sort: Sort | None = None,
        *,
        fields: Sequence[str] | Row | None = None,
        size: int = 2000,
    ) -> AsyncIterator[list[Row]]:
        cursor = self._raw.find(where, fields, sort=sort, batch_size=size, session=_session.get())
        try:
            while rows := await cursor.to_list(size):
                yield rows
        finally:
            await cursor.close()

    async def count(self, where: Filter) -> int:
        # The count command walks an index in half the time, but transactions do not allow it.
        if _session.get() is None:
            reply = await self._raw.database.command(
                "count", self._raw.name, query=where, codec_options=self._raw.codec_options
            )
            return int(reply["n"])
        return int(await self._raw.count_documents(where, session=_session.get()))

    async def exists(self, where: Filter) -> bool:
        return bool(await self.find(where, limit=1, fields=["_id"]))

    async def aggregate(self, pipeline: Sequence[Filter]) -> list[Row]:
        rows: list[Row] = await self._raw.aggregate(pipeline, session=_session.get()).to_list(None)
        return rows

    async def total(self, where: Filter, field: str) -> int:
        group = {"_id": None, "total": {"$sum": f"${field}"}}
        rows = await self.aggregate([{"$match": where}, {"$group": group}])
        return int(rows[0]["total"]) if rows else 0

    async def count_by(self, where: Filter, field: str) -> dict[Any, int]:
        rows = await self.aggregate([{"$match": where}, {"$sortByCount": f"${field}"}])
        return {row["_id"]: row["count"] for row in rows}

    async def insert(self, row: Row) -> None:
        await _unique(self._raw.insert_one(row, session=_session.get()))

    async def insert_many(self, rows: Sequence[Row]) -> None:
        if rows:
            await self._raw.insert_many(rows, ordered=False, session=_session.get())

    async def update(
        self, where: Filter, update: Update, *, upsert: bool = False, **options: Any
    ) -> bool:
        """Whether a row matched, or was made."""
        result = await _unique(
            self._raw.update_one(where, update, upsert=upsert, session=_session.get(), **options)
        )
        return bool(result.matched_count) or result.upserted_id is not None

    async def update_many(self, where: Filter, update: Update) -> int:
        result = await self._raw.update_many(where, update, session=_session.get())
        return int(result.matched_count)

    async def update_each(self, changes: Iterable[tuple[Filter, Update]]) -> None:
        if requests := [UpdateOne(where, update) for where, update in changes]:
            await self._raw.bulk_write(requests, ordered=False, session=_session.get())

    async def update_and_get(
        self, where: Filter, update: Update, *, upsert: bool = False, sort: Sort | None = None
    ) -> Row | None:
        row: Row | None = await _unique(
            self._raw.find_one_and_update(
                where,
                update,
                sort=sort,
                upsert=upsert,
                return_document=ReturnDocument.AFTER,
                session=_session.get(),
            )
        )
        return row

    async def delete(self, where: Filter) -> int:
        return int((await self._raw.delete_many(where, session=_session.get())).deleted_count)

    async def create_indexes(self, indexes: Iterable[tuple[Sort, Mapping[str, Any]]]) -> None:
        await self._raw.create_indexes([IndexModel(keys, **options) for keys, options in indexes])


class _WhenReady(ServerListener):
    """Tells, up to a second later, of a server that answered before it could serve and now can."""

    def __init__(self, tell: Callable[[], None]) -> None:
        self._tell = tell

    def description_changed(self, event: ServerDescriptionChangedEvent) -> None:
        before, now = event.previous_description, event.new_description
        if before.is_server_type_known and not before.is_readable and now.is_readable:
            self._tell()

    def opened(self, event: object) -> None:
        pass

    def closed(self, event: object) -> None:
        pass


class Database:
    def __init__(self, url: str, wait_seconds: float = 10) -> None:
        try:
            self._client: AsyncIOMotorClient[Row] = AsyncIOMotorClient(
                url,
                tz_aware=True,
                uuidRepresentation="standard",
                w="majority",
                event_listeners=[_WhenReady(self._drop_connections)],
                appname=APP_PREFIX + secrets.token_hex(6),
                serverSelectionTimeoutMS=int(wait_seconds * 1000),
                socketTimeoutMS=120_000,
            )
            self._database = self._client.get_default_database("crawlyard")
        except (ConfigurationError, ValueError):
            # The driver's message can quote the password.
            raise SetupError(
                "CRAWLYARD_MONGO_URL is not a MongoDB URL such as mongodb://host:27017/crawlyard."
            ) from None
        self.orphans = Orphans(self._client.delegate)

    def __getitem__(self, name: str) -> Collection:
        return Collection(self._database[name])

    @property
    def endpoints(self) -> list[str]:
        servers = self._client.delegate.topology_description.server_descriptions()
        return [f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in servers]

    async def check(self) -> None:
        where = ", ".join(self.endpoints)
        try:
            hello = await self._client.admin.command("hello")
            await self._database.list_collection_names()
        except ConnectionFailure:
            raise SetupError(f"MongoDB at {where} cannot be reached.") from None
        except OperationFailure:
            raise SetupError(f"MongoDB at {where} refused the user name or password.") from None
        if hello["maxWireVersion"] < _WIRE_VERSION_OF_8_0:
            raise SetupError(f"MongoDB at {where} is too old: Crawlyard needs 8.0 or newer.")
        if "setName" not in hello and hello.get("msg") != "isdbgrid":
            raise SetupError(
                f"MongoDB at {where} is not a replica set, which transactions need: "
                "start it with --replSet and run rs.initiate()."
            )

    async def ping(self) -> None:
        await self._client.admin.command("ping")

    async def transaction(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """Runs `work` again after a conflict, so it must do nothing but read and write rows."""
        if _session.get() is not None:
            return await work()
        give_up, pause = monotonic() + TRANSACTION_SECONDS, 0.005
        async with await self._client.start_session() as session:
            while True:
                try:
                    return await self._attempt(session, work, give_up)
                except PyMongoError as error:
                    if _lacks_sessions(error):
                        self._drop_connections()
                    elif not _was_undone(error):
                        raise
                    if monotonic() > give_up or isinstance(error, ConnectionFailure):
                        raise _busy() from error
                await asyncio.sleep(random.uniform(0, pause))
                pause = min(pause * 2, 0.25)

    async def changes(self, match: Filter) -> AsyncIterator[tuple[str, Any]]:
        """The collection and id of each change from now on that matches."""
        pipeline: list[Filter] = [{"$match": match}, {"$project": {"ns": 1, "documentKey": 1}}]
        async with self._database.watch(pipeline, max_await_time_ms=500) as stream:
            async for change in stream:
                yield change["ns"]["coll"], change["documentKey"]["_id"]

    def close(self) -> None:
        self._client.close()

    async def _attempt(
        self,
        session: AsyncIOMotorClientSession,
        work: Callable[[], Awaitable[Result]],
        give_up: float,
    ) -> Result:
        session.start_transaction()
        token = _session.set(session)
        try:
            result = await work()
        except Exception:
            await session.abort_transaction()
            raise
        finally:
            _session.reset(token)
        while True:
            try:
                await session.commit_transaction()
            except PyMongoError as error:
                # Each of these may follow a commit that took effect, so `work` must not run again.
                unknown = error.has_error_label("UnknownTransactionCommitResult")
                if _lacks_sessions(error):
                    self._drop_connections()
                elif not (unknown or _was_interrupted(error)):
                    raise
                if monotonic() > give_up:
                    raise _busy() from error
            else:
                return result

    def _drop_connections(self) -> None:
        """One that was opened while MongoDB was starting has no sessions, and so no transactions.

        It works for most else, so the driver would hand it out for ever. There is no public way
        to drop it. Connections that are in use are closed when they come back.
        """
        for server in list(self._client.delegate._topology._servers.values()):
            server.pool.reset_without_pause()


def _busy() -> Unavailable:
    return Unavailable("database_busy", "The database is busy.")


def _was_undone(error: PyMongoError) -> bool:
    return error.has_error_label("TransientTransactionError") or _was_interrupted(error)


def _was_interrupted(error: PyMongoError) -> bool:
    """As when a slow transaction is taken for an orphan just as it goes on."""
    return isinstance(error, OperationFailure) and error.code == _INTERRUPTED


def _lacks_sessions(error: PyMongoError) -> bool:
    return isinstance(error, ConfigurationError) and "Sessions are not supported" in str(error)


async def _unique(write: Awaitable[Result]) -> Result:
    try:
        return await write
    except DuplicateKeyError as error:
        raise Duplicate(error) from None
