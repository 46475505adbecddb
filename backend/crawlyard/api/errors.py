"""The only place where an error gets an HTTP status."""

from typing import Any

import orjson
import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from crawlyard import errors
from crawlyard.storage.mongo import DatabaseAway
from crawlyard.storage.objects import ObjectStoreError
from crawlyard.storage.s3_client import describe
from crawlyard.urls.parse import hide_logins

log = structlog.get_logger()
MAX_PROBLEMS = 50
_STATUS: dict[type, int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.TimedOut: 408,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.Unprocessable: 422,
    errors.Throttled: 429,
    errors.FileDamaged: 500,
    errors.Unavailable: 503,
    errors.RemoteTimedOut: 504,
    errors.CrawlyardError: 400,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
OUTAGES = (DatabaseAway, *ObjectStoreError)
FIRECRAWL_PREFIXES = ("/v1/", "/v2/")
"""Under these, errors take the form that Firecrawl's clients read."""


def install_error_handlers(app: FastAPI) -> None:
    app.add_exception_handler(errors.CrawlyardError, _on_error)
    app.add_exception_handler(RequestValidationError, _on_invalid_request)
    for kind in OUTAGES:
        app.add_exception_handler(kind, _on_outage)


def error_response(error: errors.CrawlyardError, path: str = "") -> Response:
    status = next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS)
    code, message = _printable(error.code), _printable(str(error))
    if path.startswith(FIRECRAWL_PREFIXES):
        status = 402 if code.endswith("_quota_reached") else status
        return _json(status, {"success": False, "error": message, "code": code})
    body = {"detail": code, "message": message}
    if isinstance(error, errors.InvalidField):
        body |= {"field": error.field, "cause": _printable(error.cause)}
    return _json(status, body)


def crash_response(request_id: str, path: str) -> Response:
    code, message = "internal_error", f"See the log for {request_id}."
    if path.startswith(FIRECRAWL_PREFIXES):
        return _json(500, {"success": False, "error": message, "code": code})
    return _json(500, {"detail": code, "message": message})


def invalid_field(kind: str, path: tuple[str | int, ...], message: str, value: Any) -> Exception:
    """A 422 for a rule that depends on a setting, and so cannot be in the schema."""
    return RequestValidationError([{"type": kind, "loc": path, "msg": message, "input": value}])


async def _on_error(request: Request, error: Exception) -> Response:
    assert isinstance(error, errors.CrawlyardError)
    return error_response(error, request.scope["path"])


def outage(error: Exception) -> errors.Unavailable:
    """Logs one of `OUTAGES`, and makes the error that its caller is told."""
    server = "database" if isinstance(error, DatabaseAway) else "storage"
    log.error("a server is away", server=server, error=repr(error))
    cause = "The database is away" if server == "database" else describe(error)
    return errors.Unavailable(f"{server}_unavailable", f"{cause}.")


async def _on_outage(request: Request, error: Exception) -> Response:
    return error_response(outage(error), request.scope["path"])


async def _on_invalid_request(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    problems = [_shown(problem) for problem in error.errors()[:MAX_PROBLEMS]]
    if (path := request.scope["path"]).startswith(FIRECRAWL_PREFIXES):
        said = "; ".join(_in_words(it["loc"][1:], it["msg"]) for it in problems[:5])
        return error_response(errors.Invalid("invalid_request", f"{said}."), path)
    return _json(422, {"detail": problems})


def _shown(problem: dict[str, Any]) -> dict[str, Any]:
    path = [_printable(it) if isinstance(it, str) else it for it in problem["loc"]]
    message, value = problem["msg"], _echo(problem["loc"], problem.get("input"))
    if problem["type"] == "extra_forbidden":  # Nothing says whether its value is a secret.
        message, value = f"There is no field named {str(path[-1])[:200]}", None
    return {"type": problem["type"], "loc": path, "msg": _printable(message), "input": value}


def _in_words(path: list[str | int], message: str) -> str:
    where = ".".join(map(str, path))[:200] or "the request"
    return f"{where}: {message.removeprefix('Value error, ')}"


def _echo(path: tuple[Any, ...], value: Any) -> Any:
    """Only a short, plain value is sent back: anything larger may hold a password."""
    if "password" in str(path).lower() or "headers" in path:
        return None
    if isinstance(value, str):
        return _printable(hide_logins(value[:10_000])[:200])
    return value if isinstance(value, int | float) and abs(value) < 2**63 else None


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _json(status: int, content: object) -> Response:
    return Response(orjson.dumps(content), status, _HEADERS.get(status), "application/json")
