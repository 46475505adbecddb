"""Turns a request's body into the query under which ReplayWeb.page looks up its response."""

import base64
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote_plus

import orjson

MAX_LENGTH = 4096

_FORM_PART = re.compile(r'name="([^"]+)"\r\n\r\n([^\r\n]*)')


def body_as_query(content_type: str, body: bytes) -> str:
    mime, text = content_type.partition(";")[0], body.decode(errors="replace")
    if mime == "application/x-www-form-urlencoded":
        query = text
    elif mime in ("application/json", "text/plain"):
        query = _encode(_numbered(_leaves(_parsed(text), "")))
    elif mime == "multipart/form-data":
        query = _encode(iter(dict(_FORM_PART.findall(text)).items()))
    else:
        query = f"__wb_post_data={base64.b64encode(body[:MAX_LENGTH]).decode()}"
    return query[:MAX_LENGTH]


def _parsed(text: str) -> object:
    try:
        value = orjson.loads(text)
        orjson.dumps(value)  # Refuses nesting that is too deep to walk.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return {}
    return value


def _leaves(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, name)
    elif value != "":
        yield (
            name,
            value if isinstance(value, str) else orjson.dumps(value).decode().removesuffix(".0"),
        )


def _numbered(pairs: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    seen: Counter[str] = Counter()
    for name, value in pairs:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}.{seen[name]}_", value


def _encode(pairs: Iterator[tuple[str, str]]) -> str:
    """Joins names and values into a query, as URLSearchParams does."""
    joined = "&".join(f"{quote_plus(name, '*')}={quote_plus(value, '*')}" for name, value in pairs)
    return joined.replace("~", "%7E")
