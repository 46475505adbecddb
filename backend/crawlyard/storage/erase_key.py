"""Erases the secret key that an earlier release kept in the MongoDB of `crawlyard serve`.

Removing the field is not enough. The write that stored it stays in the oplog for a gigabyte of
later writes, and old rows stay in the free blocks of a collection's file. So every collection that
has held the key is replaced by a new one.
"""

import time
from collections.abc import Callable
from itertools import takewhile
from typing import Any
from uuid import uuid4

from bson import CodecOptions
from bson.raw_bson import RawBSONDocument
from pymongo import MongoClient
from pymongo.database import Database
from pymongo.errors import ConnectionFailure

DELETION_SECONDS = 20
_HISTORY = "minSnapshotHistoryWindowInSeconds"


def erase_key(port: int, member_key: str, keep_waiting: Callable[[], None]) -> None:
    """Erases the key from a server that was stopped cleanly and now runs outside its set.

    The key's own row goes last, so that the next start repeats this if a crash has cut it short.
    """
    # No role of an ordinary user, not even root, may replace the oplog.
    client: MongoClient[Any] = MongoClient(
        "127.0.0.1",
        port,
        username="__system",
        password=member_key,
        authSource="local",
        directConnection=True,
        serverSelectionTimeoutMS=200,
    )
    with client:
        while not _answers(client):
            keep_waiting()
        _renew_oplog(client.local)
        # These let a write be retried, for which they keep its result and its place in the oplog.
        client.config.drop_collection("image_collection")
        client.config.drop_collection("transactions")
        client.crawlyard.meta.aggregate([{"$unset": "kept"}, {"$out": "meta"}])


def delete_dropped_files(url: str) -> None:
    """Has the server, back in its replica set, do now what it would do within some minutes."""
    client: MongoClient[Any] = MongoClient(url)
    with client:
        # A dropped collection's file stays until a checkpoint from which no reader can look back.
        usual = client.admin.command({"setParameter": 1, _HISTORY: 0})["was"]
        give_up = time.monotonic() + DELETION_SECONDS
        while time.monotonic() < give_up:
            pending = client.admin.command("serverStatus")["storageEngine"]["dropPendingIdents"]
            client.admin.command("appendOplogNote", data={}, writeConcern={"w": "majority"})
            client.admin.command("fsync")
            if not pending:
                break
            time.sleep(0.2)
        client.admin.command({"setParameter": 1, _HISTORY: usual})


def _renew_oplog(local: Database[Any]) -> None:
    """Replaces the oplog, in one step, with one that has only the entries of the last start.

    An empty one would not do: from its end MongoDB takes its time, which must never go back.
    """
    old = local.get_collection("oplog.rs", CodecOptions(RawBSONDocument))
    newest_first = old.find().sort("$natural", -1)
    last = next(newest_first)
    entries = [last, *takewhile(lambda it: it.get("t") == last["t"], newest_first)]
    # A new name each time, because one that a crash has left behind cannot be dropped.
    new = local.create_collection(f"oplog.{uuid4().hex}", **old.options())
    new.insert_many(reversed(entries))
    new.rename("oplog.rs", dropTarget=True)


def _answers(client: "MongoClient[Any]") -> bool:
    try:
        client.admin.command("ping")
    except ConnectionFailure:
        return False
    return True
