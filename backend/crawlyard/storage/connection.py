"""The connection to MongoDB, which follows the primary and waits out an election.

Calls wait here, on the event loop, and not in the driver, where each would hold one of a few
threads and start its own time-out.
"""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any

import pymongo
from motor.motor_asyncio import AsyncIOMotorClient
from pymongo import ReadPreference, WriteConcern
from pymongo.errors import ConfigurationError, ConnectionFailure, OperationFailure, PyMongoError
from pymongo.monitoring import (
    ServerDescriptionChangedEvent,
    ServerHeartbeatListener,
    ServerHeartbeatSucceededEvent,
    ServerListener,
)
from pymongo.read_concern import ReadConcern
from pymongo.server_description import ServerDescription

from crawlyard.errors import SetupError
from crawlyard.storage.schema import VERSION

APP_PREFIX = "crawlyard-"
"""Each process gives MongoDB a name of its own that starts with this."""
APP_SUFFIX = f"-schema{VERSION}"
"""The name ends with this, so that a migration can tell an earlier release's connections."""
ELECTION_SECONDS = 30
"""By default, members wait 10 s for a silent primary before they elect another."""
CALL_SECONDS = 5
"""For a quick call that its caller makes again, so that no thread waits out an election for it."""
DURABLE: dict[str, Any] = {
    "read_preference": ReadPreference.PRIMARY,
    "read_concern": ReadConcern("majority"),
    "write_concern": WriteConcern("majority"),
}
"""Whatever the URL says. Objects are deleted on the word of a row, so no failover may undo it."""
_HEARTBEAT_SECONDS = 1
_SILENT_SECONDS = 2.5
_WIRE_VERSION_OF_8_0 = 25
# The driver specification's codes for retrying a read, and CursorNotFound.
_FAILOVER_CODES = {6, 7, 43, 89, 91, 134, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436}


class NoPrimary(ConnectionFailure):
    """There is none, and it is no use to wait any longer."""


def is_failover(error: PyMongoError) -> bool:
    """Whether the same call may work once there is a primary again."""
    if isinstance(error, OperationFailure):
        return error.code in _FAILOVER_CODES or error.has_error_label("RetryableError")
    return isinstance(error, ConnectionFailure) and not isinstance(error, NoPrimary)


class Connection:
    def __init__(self, url: str, wait_seconds: float) -> None:
        """Calls fail after `wait_seconds` if too few members answer to hold an election."""
        self._wait_seconds = wait_seconds
        self._heartbeats = _Heartbeats()
        self._is_open = self._is_preparing = False
        self._caught_up: object = object()
        try:
            self.client: AsyncIOMotorClient[dict[str, Any]] = AsyncIOMotorClient(
                url,
                tz_aware=True,
                uuidRepresentation="standard",
                event_listeners=[self._heartbeats, _WhenReady(self.drop_connections)],
                appname=APP_PREFIX + secrets.token_hex(6) + APP_SUFFIX,
                # Only the driver can send a write again so that it takes effect once, and to do
                # that it must outlast the election.
                retryWrites=True,
                serverSelectionTimeoutMS=ELECTION_SECONDS * 1000,
                retryReads=False,  # Collection repeats them.
                heartbeatFrequencyMS=_HEARTBEAT_SECONDS * 1000,
                # After this and one heartbeat, the driver breaks off calls to a silent server.
                connectTimeoutMS=10_000,
                socketTimeoutMS=120_000,
                timeoutMS=None,
            )
            self.database = self.client.get_default_database("crawlyard", **DURABLE)
        except (ConfigurationError, ValueError):
            # The driver's message can quote the password.
            raise SetupError(
                "CRAWLYARD_MONGO_URL is not a MongoDB URL such as mongodb://host:27017/crawlyard."
            ) from None

    @property
    def endpoints(self) -> list[str]:
        addresses = (member.address for member in self._members())
        return [
            (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
            for host, port in addresses
        ]

    @property
    def has_primary(self) -> bool:
        return self._primary() is not None

    @property
    def election(self) -> object:
        """Names the primary's term of office."""
        return next((it.election_id for it in self._members() if it.is_writable), None)

    def waited(self, since: float) -> float:
        """Seconds since then, or since the last outage ended: an election is not overload."""
        return monotonic() - max(since, self._heartbeats.resumed) if self.has_primary else 0

    async def ready(self) -> None:
        """Waits until there is a primary whose reads show every acknowledged write."""
        asked = monotonic()
        while (primary := self._primary()) is None or primary.election_id != self._caught_up:
            # A process that was itself held up needs a moment to hear the primary again.
            if monotonic() - asked > _HEARTBEAT_SECONDS:
                self.raise_if_away()
            if monotonic() - asked > ELECTION_SECONDS:
                raise NoPrimary("MongoDB has no primary that a majority follows.")
            if self._is_preparing or (self._is_open and primary is None):
                await asyncio.sleep(0.02)
            else:
                await self._prepare(primary)

    def raise_if_away(self) -> None:
        patience = ELECTION_SECONDS if self._can_elect() else self._wait_seconds
        if self._is_open and not self.has_primary and self._heartbeats.silence > patience:
            raise NoPrimary(f"MongoDB has had no primary for {self._heartbeats.silence:.0f} s.")

    async def check(self) -> None:
        try:
            await self.ready()
            hello = await self.client.admin.command("hello")
            await self.database.list_collection_names()
        except ConnectionFailure:
            raise self._fault(self._why_no_primary()) from None
        except OperationFailure:
            raise self._fault("refused the user name or password.") from None
        except ConfigurationError as error:
            raise self._fault(f"cannot be used: {str(error).rstrip('.')}.") from None
        if hello["maxWireVersion"] < _WIRE_VERSION_OF_8_0:
            raise self._fault("is too old: Crawlyard needs 8.0 or newer.")
        if "setName" not in hello and hello.get("msg") != "isdbgrid":
            raise self._fault(
                "is not a replica set, which transactions need: "
                "start it with --replSet and run rs.initiate()."
            )

    async def ping(self) -> None:
        """Raises if MongoDB is away, but not during an election, which calls wait out."""
        if self._is_open and len(self._members()) > 1:
            self.raise_if_away()
        else:
            with pymongo.timeout(CALL_SECONDS):
                await self.client.admin.command("ping")

    def drop_connections(self) -> None:
        """Closes the pooled connections, and those that are in use when they come back.

        One that was opened while MongoDB was starting has no sessions, and so no transactions, yet
        the driver would hand it out for ever. There is no public way to drop it.
        """
        for server in list(self.client.delegate._topology._servers.values()):
            server.pool.reset_without_pause()

    def close(self) -> None:
        with pymongo.timeout(1):  # It says goodbye, for which it would wait out an election.
            self.client.close()

    def _members(self) -> list[ServerDescription]:
        return list(self.client.delegate.topology_description.server_descriptions().values())

    def _primary(self) -> ServerDescription | None:
        """The primary, if it was heard just now. The driver gives up on one only after 11 s."""
        heard_after = monotonic() - _SILENT_SECONDS
        for member in self._members():
            is_unwatched = member.server_type_name == "LoadBalancer"
            if member.is_writable and (member.last_update_time > heard_after or is_unwatched):
                return member
        return None

    def _can_elect(self) -> bool:
        kinds = [member.server_type_name for member in self._members()]
        return 2 * sum(kind not in ("Unknown", "RSGhost") for kind in kinds) >= max(len(kinds), 1)

    async def _prepare(self, primary: ServerDescription | None) -> None:
        self._is_preparing = True
        try:
            await (self._catch_up(primary) if primary else self._open())
        except PyMongoError as error:
            if not (error.timeout or is_failover(error)):
                raise
        finally:
            self._is_preparing = False

    async def _open(self) -> None:
        """Makes the first call, at which the driver looks up the members and starts watching."""
        with suppress(ConnectionFailure), pymongo.timeout(1):
            await self.client.admin.command("ping")
        self._heartbeats.heard = monotonic()
        self._is_open = True

    async def _catch_up(self, primary: ServerDescription) -> None:
        """Waits until a new primary's majority reads show every acknowledged write.

        They lag until it has had one write confirmed, and a linearizable read makes such a write.
        """
        if primary.election_id:
            meta = self.database.get_collection("meta", read_concern=ReadConcern("linearizable"))
            with pymongo.timeout(CALL_SECONDS):
                await meta.find_one({"_id": "schema"})
        self._caught_up, self._is_open = primary.election_id, True

    def _why_no_primary(self) -> str:
        members = self._members()
        if not members:
            return "has no member in the replica set that the URL names."
        if any(member.is_server_type_known for member in members):
            return (
                "has no primary. Start a majority of its members, run rs.initiate() if it is new, "
                "and leave directConnection out of the URL."
            )
        return "cannot be reached."

    def _fault(self, what: str) -> SetupError:
        where = ", ".join(self.endpoints)
        return SetupError(f"MongoDB at {where} {what}" if where else f"MongoDB {what}")


class _Heartbeats(ServerHeartbeatListener):
    """When a primary was last heard, and when one was first heard after the last outage."""

    def __init__(self) -> None:
        self.heard = monotonic()
        self.resumed = float("-inf")
        self._has_heard = False

    @property
    def silence(self) -> float:
        return monotonic() - self.heard

    def succeeded(self, event: ServerHeartbeatSucceededEvent) -> None:
        if event.reply.is_writable:
            if self._has_heard and self.silence > _SILENT_SECONDS:
                self.resumed = monotonic()
            self.heard, self._has_heard = monotonic(), True

    def started(self, event: object) -> None:
        pass

    def failed(self, event: object) -> None:
        pass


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
