"""Makes the routers of public routes, which read JSON strictly and watch their caller's access."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute

from crawlyard.api.lasting_calls import AccessWatch
from crawlyard.api.services import Use
from crawlyard.settings import Settings
from crawlyard.storage.turns import users_request


class _StrictJsonRequest(Request):
    async def json(self) -> Any:
        """orjson refuses NaN, lone surrogates and endless nesting, which MongoDB cannot store."""
        return orjson.loads((await self.body()).removeprefix(b"\xef\xbb\xbf"))


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            watch = AccessWatch(request)
            may_write = request.method not in ("GET", "HEAD")
            with users_request(may_be_refused=may_write):
                response = await handle(_StrictJsonRequest(request.scope, watch.receive))
            return watch.guard(response)

        return handle_strictly


async def canonical_body(request: Request) -> str:
    """The same for two bodies that differ only in spacing or in the order of their keys."""
    try:
        return orjson.dumps(await request.json(), option=orjson.OPT_SORT_KEYS).decode()
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return (await request.body()).hex()


def public_router(tag: str, prefix: str = "") -> APIRouter:
    # Existing clients send JSON without saying so. No cookie grants access, so no other site
    # can make use of that.
    return APIRouter(prefix=prefix, tags=[tag], route_class=_Route, strict_content_type=False)


async def web_ui_origin(request: Request, settings: Use[Settings]) -> str:
    """For links that the caller may pass on to people, who need not reach the api as it does."""
    return (settings.public_url or origin_asked(request)).rstrip("/")


WebUiOrigin = Annotated[str, Depends(web_ui_origin)]


def origin_asked(request: Request) -> str:
    """For links that go back to the caller alone: anyone can send any Host header."""
    scheme = request.headers.get("X-Forwarded-Proto", request.scope["scheme"])
    return f"{scheme}://{request.headers.get('Host')}"
