"""Shapes a successful reply as Firecrawl's clients expect it."""

from typing import Any

import orjson
from fastapi import Response


def success(**fields: Any) -> Response:
    """Replies without the null fields: some clients take a mere `error` key for an error."""
    body = {"success": True, **{name: it for name, it in fields.items() if it is not None}}
    return Response(orjson.dumps(body), media_type="application/json")
