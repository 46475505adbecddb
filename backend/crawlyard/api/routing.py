"""The router of public routes: it reads JSON strictly, keeps the audit log and watches access."""

from collections.abc import Callable, Coroutine
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from crawlyard.actions.actor import Actor
from crawlyard.api.lasting_calls import AccessWatch
from crawlyard.domain.audit.store import AuditEntry, AuditStore
from crawlyard.storage.turns import users_request

_UNRECORDED = frozenset(
    {
        "ping_browser",
        "check_seeds",
        "check_scope",
        "scrape_page",
        "parse_upload",
        "try_scrape",
        "map_site",
        "search_web",
    }
)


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
            if may_write:
                await _audit(request, self.name)
            return watch.guard(response)

        return handle_strictly


async def _audit(request: Request, action: str) -> None:
    """Here and not in each route, so that no change to an organisation can go unrecorded."""
    actor: Actor | None = getattr(request.state, "actor", None)
    if actor and not actor.recorded and action not in _UNRECORDED:
        ids = {name: value for name, value in request.path_params.items() if name != "oid"}
        await request.app.state.wiring.get(AuditStore).add(
            AuditEntry(
                org_id=actor.org_id,
                action=action,
                actor_id=actor.user_id,
                actor=actor.email,
                details={**ids, **actor.audited},
                request_id=request.state.request_id,
            )
        )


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


def origin_asked(request: Request) -> str:
    """For links that go back to the caller alone: anyone can send any Host header."""
    scheme = request.headers.get("X-Forwarded-Proto", request.scope["scheme"])
    return f"{scheme}://{request.headers.get('Host')}"
