"""Gives each request an id, a log line and a place in the metrics."""

import re
import secrets
from time import perf_counter

import structlog
from prometheus_client import Counter, Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crawlyard.api.errors import crash_response

log = structlog.get_logger()
_REQUESTS = Counter("crawlyard_http_requests", "Requests answered", ["method", "route", "status"])
_SECONDS = Histogram("crawlyard_http_request_seconds", "Time until the reply began", ["route"])
_USABLE_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_SECRET_IN_PATH = re.compile(r"(/(?:join|invite/accept|invite-accept|invite)/)[^/]+")
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_ROUTINE = ("/internal/", "/healthz", "/readyz", "/metrics")


class Observe:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _USABLE_ID.fullmatch(given) else secrets.token_hex(8)
        scope.setdefault("state", {})["request_id"] = request_id
        started, answered = perf_counter(), False

        async def send_with_id(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                MutableHeaders(scope=message)["X-Request-ID"] = request_id
                _record(scope, message["status"], perf_counter() - started)
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                await self._app(scope, receive, send_with_id)
            except Exception:
                if answered:
                    raise  # The server then breaks the connection, which tells the client.
                log.exception("request failed")
                await crash_response(request_id, scope["path"])(scope, receive, send_with_id)
        return None


def _record(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "name", "unknown")
    method = scope["method"] if scope["method"] in _METHODS else "other"
    _REQUESTS.labels(method, route, status).inc()
    _SECONDS.labels(route).observe(seconds)
    # Without the query, which can hold a token.
    path = _SECRET_IN_PATH.sub(r"\1***", scope["path"][:500])
    write = log.debug if path.startswith(_ROUTINE) and status < 500 else log.info
    write("request", method=method, path=path, status=status, ms=round(seconds * 1000, 1))
