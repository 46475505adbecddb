from typing import Any

import orjson
from fastapi import Response


def success(**fields: Any) -> Response:
    """Nulls are left out, because some clients take the mere key `error` or `next` for a value."""
    body = {"success": True, **{name: it for name, it in fields.items() if it is not None}}
    return Response(orjson.dumps(body), media_type="application/json")
