"""The only place where an error gets an HTTP status."""

from typing import Any

import orjson
import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from crawlyard import errors
from crawlyard.storage.mongo import DatabaseAway
from crawlyard.storage.objects import ObjectStoreError
from crawlyard.urls.parse import hide_logins

log = structlog.get_logger()
MAX_PROBLEMS = 50
_STATUS: dict[type, int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.Throttled: 429,
    errors.Unavailable: 503,
    errors.CrawlyardError: 400,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def install_error_handlers(app: FastAPI) -> None:
    app.add_exception_handler(errors.CrawlyardError, _on_error)
    app.add_exception_handler(RequestValidationError, _on_invalid_request)
    for kind in (DatabaseAway, *ObjectStoreError):
        app.add_exception_handler(kind, _on_outage)


def error_response(error: errors.CrawlyardError) -> Response:
    status = next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS)
    return _json(status, {"detail": _printable(error.code), "message": _printable(str(error))})


def invalid_field(kind: str, path: tuple[str | int, ...], message: str, value: Any) -> Exception:
    """A 422 for a rule that depends on a setting, and so cannot be in the schema."""
    return RequestValidationError([{"type": kind, "loc": path, "msg": message, "input": value}])


async def _on_error(_: Request, error: Exception) -> Response:
    assert isinstance(error, errors.CrawlyardError)
    return error_response(error)


async def _on_outage(_: Request, error: Exception) -> Response:
    server = "database" if isinstance(error, DatabaseAway) else "storage"
    log.error("a server is away", server=server, error=repr(error))
    return error_response(errors.Unavailable(f"{server}_unavailable", f"The {server} is away."))


async def _on_invalid_request(_: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    problems = [
        {
            "type": problem["type"],
            "loc": [_printable(it) if isinstance(it, str) else it for it in problem["loc"]],
            "msg": _printable(problem["msg"]),
            "input": _echo(problem["loc"], problem.get("input")),
        }
        for problem in error.errors()[:MAX_PROBLEMS]
    ]
    return _json(422, {"detail": problems})


def _echo(path: tuple[Any, ...], value: Any) -> Any:
    """Only a short, plain value is sent back: anything larger may hold a password."""
    if "password" in str(path).lower():
        return None
    if isinstance(value, str):
        return _printable(hide_logins(value[:10_000])[:200])
    return value if isinstance(value, int | float) and abs(value) < 2**63 else None


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _json(status: int, content: object) -> Response:
    return Response(orjson.dumps(content), status, _HEADERS.get(status), "application/json")
