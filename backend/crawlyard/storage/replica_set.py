"""Sets up the single-node replica set of `crawlyard serve`, the chart or docker-compose."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pymongo import MongoClient
from pymongo.errors import ConnectionFailure, OperationFailure

from crawlyard.errors import SetupError

NAME = "crawlyard"
_UNAUTHORIZED, _AUTHENTICATION_FAILED, _ALREADY_INITIALIZED = 13, 18, 23


def ensure_primary(port: int, user: str, password: str, keep_waiting: Callable[[], None]) -> None:
    """Sets up the set and its user if need be, and returns once the member is its primary.

    It is safe to repeat after a crash at any point. `keep_waiting` raises to give up.
    """
    member = f"127.0.0.1:{port}"
    while True:
        keep_waiting()
        try:
            with _client(port, username=user, password=password) as client:
                _follow_port(client, member)
                return _await_primary(client, keep_waiting)
        except ConnectionFailure:
            time.sleep(0.05)
        except OperationFailure as error:
            if error.code == _AUTHENTICATION_FAILED:
                with _login_is_wrong_if_refused():
                    _first_start(port, member, user, password, keep_waiting)
            else:
                time.sleep(0.05)


@contextmanager
def _login_is_wrong_if_refused() -> Iterator[None]:
    try:
        yield
    except OperationFailure as error:
        if error.code != _UNAUTHORIZED:
            raise
        raise SetupError("MongoDB was set up with another password.") from None


def _client(port: int, **login: Any) -> "MongoClient[Any]":
    return MongoClient(
        "127.0.0.1", port, directConnection=True, serverSelectionTimeoutMS=200, **login
    )


def _first_start(
    port: int, member: str, user: str, password: str, keep_waiting: Callable[[], None]
) -> None:
    """Starts the set and makes its user, which is all that a client may do without a login."""
    with _client(port) as client:
        try:
            config = {"_id": NAME, "members": [{"_id": 0, "host": member}]}
            client.admin.command("replSetInitiate", config)
        except OperationFailure as error:
            if error.code != _ALREADY_INITIALIZED:
                raise
    # A connection from before the set existed does not know that it has sessions.
    with _client(port) as client:
        _await_primary(client, keep_waiting)
        client.admin.command("createUser", user, pwd=password, roles=["root"])


def _follow_port(client: "MongoClient[Any]", member: str) -> None:
    """Tells the set its member's new port, if another program has taken the old one."""
    config = client.local["system.replset"].find_one()
    if config and config["members"][0]["host"] != member:
        config["members"][0]["host"] = member
        config.pop("term", None)
        client.admin.command("replSetReconfig", config, force=True)


def _await_primary(client: "MongoClient[Any]", keep_waiting: Callable[[], None]) -> None:
    while not client.admin.command("hello")["isWritablePrimary"]:
        keep_waiting()
        time.sleep(0.02)
