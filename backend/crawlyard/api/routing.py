"""The router that public routes use."""

from collections.abc import Callable, Coroutine
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute


class _StrictJsonRequest(Request):
    async def json(self) -> Any:
        """orjson refuses NaN, lone surrogates and endless nesting, which MongoDB cannot store."""
        return orjson.loads((await self.body()).removeprefix(b"\xef\xbb\xbf"))


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            return await handle(_StrictJsonRequest(request.scope, request.receive))

        return handle_strictly


def public_router(tag: str, prefix: str = "") -> APIRouter:
    # Existing clients send JSON without saying so. No cookie grants access, so no other site
    # can make use of that.
    return APIRouter(prefix=prefix, tags=[tag], route_class=_Route, strict_content_type=False)
