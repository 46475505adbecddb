"""Every route, parameter and field of the OpenAPI document, and the routes that it leaves out.

Run as a module, it adds today's to those that must stay.
"""

import re
from pathlib import Path

from fastapi.routing import iter_route_contexts

from crawlyard.api.app import _routes, describe_api

PROMISED = Path(__file__).with_name("promised_api.txt")


def surface(document):
    """For each route, its parts. A model counts by its fields, so it may be renamed."""
    schemas, found = document["components"]["schemas"], {}

    def fields(schema, path, within=()):
        if (name := schema.get("$ref", "").rpartition("/")[2]) and name not in within:
            yield from fields(schemas[name], path, (*within, name))
        for name, inner in schema.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from fields(inner, f"{path}.{name}", within)
        held = [schema.get("items"), schema.get("additionalProperties")]
        for inner in (
            *held,
            *(it for key in ("anyOf", "oneOf", "allOf") for it in schema.get(key, ())),
        ):
            if isinstance(inner, dict):
                yield from fields(inner, path, within)

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            parts = {f"{it['in']}.{it['name']}" for it in operation.get("parameters", ())}
            replies = (it for status, it in operation["responses"].items() if status < "300")
            bodies = [
                ("body", operation.get("requestBody", {})),
                *(("reply", it) for it in replies),
            ]
            for side, body in bodies:
                for content in body.get("content", {}).values():
                    parts.update(fields(content.get("schema", {}), side))
            found[f"{method.upper()} {path}"] = parts
    return found


def unlisted_routes():
    """WebSockets, links to files, the probes and the web UI's addresses, among others.

    No generated client knows the names of their parameters, so those may change.
    """
    routes = iter_route_contexts(_routes().routes)
    return {
        f"{method} {re.sub('{.*?}', '{}', it.path)}": set()
        for it in routes
        if not getattr(it, "include_in_schema", False) and not it.path.startswith("/internal/")
        for method in getattr(it, "methods", None) or ["WEBSOCKET"]
    }


def offered():
    return surface(describe_api()) | unlisted_routes()


def promised():
    lines = (it.partition(":") for it in PROMISED.read_text().splitlines())
    return {route: set(parts.split()) for route, _, parts in lines}


def lost(earlier, now):
    gone = [route for route in earlier if route not in now]
    return gone + [f"{at} {it}" for at in now for it in sorted(earlier.get(at, set()) - now[at])]


if __name__ == "__main__":
    earlier, now = promised(), offered()
    joined = {it: earlier.get(it, set()) | now.get(it, set()) for it in sorted(earlier | now)}
    PROMISED.write_text(
        "".join(f"{' '.join([at + ':', *sorted(it)])}\n" for at, it in joined.items())
    )
