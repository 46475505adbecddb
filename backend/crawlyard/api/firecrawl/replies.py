"""Shapes replies and errors as Firecrawl's clients expect them, and as OpenAPI describes them."""

from functools import cache
from typing import Any, Literal

import orjson
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, GetPydanticSchema, SkipValidation

from crawlyard.api.routing import public_router
from crawlyard.protocol.wire import WireModel


class Reply(WireModel):
    success: bool = True


class ScrapeError(WireModel):
    success: Literal[False]
    error: str = Field(description="For people.")
    code: str = Field(description="For programs.")


_MEANINGS: dict[int | str, str] = {
    400: "The request is invalid, or has an option that is not supported.",
    401: "The API key is missing or wrong.",
    402: "The organisation's storage or minutes are used up.",
    403: "The key's role is too low, the organisation is read-only, or the address is refused.",
    404: "There is no such job, or nothing in the cache for `minAge`.",
    408: "The call took longer than `timeout`.",
    409: "The job has ended or was cancelled, or the idempotency key was used for another request.",
    413: "The request or the file is too large.",
    422: "The site, the browser, the file or the language model failed.",
    429: "There are too many calls or jobs at once.",
    503: "A server that the call needs is away.",
    "default": "Any other error.",
}


def errors(*statuses: int | str) -> dict[int | str, dict[str, Any]]:
    return {it: {"model": ScrapeError, "description": _MEANINGS[it]} for it in statuses}


WHILE_WAITING = errors(402, 408, 413, 422, 429)
"""The further errors of a call that does its work while the caller waits."""


def scrape_router() -> APIRouter:
    router = public_router("scrape API")
    router.responses = errors(400, 401, 403, 503, "default")
    return router


def described_as(shape: Any) -> GetPydanticSchema:
    """Gives a field the schema of `shape`, but passes its value on unread.

    A job's documents are stored as JSON, and each poll would otherwise parse them all.
    """
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(SkipValidation[shape]))


def success(reply: Reply) -> Response:
    """Replies without the null fields: some clients take a mere `error` key for an error."""
    return Response(orjson.dumps(reply, default=without_nulls), media_type="application/json")


def without_nulls(model: BaseModel) -> dict[str, Any]:
    """A model's fields under their names on the wire. Nulls inside their values stay."""
    names = _wire_names(type(model))
    return {names[name]: it for name, it in model if it is not None}


@cache
def _wire_names(model: type[BaseModel]) -> dict[str, str]:
    return {name: it.alias or name for name, it in model.model_fields.items()}
