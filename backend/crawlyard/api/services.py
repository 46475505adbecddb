"""Hands a route the services that its signature names, as `collections: Use[CollectionService]`."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from fastapi import Depends, FastAPI
from fastapi.requests import HTTPConnection

Service = TypeVar("Service")
USED: set[type] = set()
"""The classes that routes have named, so that all are built before the first request."""


@cache
def _dependency(kind: type) -> Any:
    async def provide(connection: HTTPConnection) -> Any:
        return connection.app.state.services[kind]

    USED.add(kind)
    return Annotated[kind, Depends(provide)]


if TYPE_CHECKING:
    Use = Annotated[Service, "a service"]
else:

    class Use:
        def __class_getitem__(cls, kind: type) -> Any:
            return _dependency(kind)


def install_services(app: FastAPI, build: Callable[[type], Any]) -> None:
    app.state.services = {kind: build(kind) for kind in USED}
