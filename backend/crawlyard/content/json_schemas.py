"""Checks callers' JSON Schemas, and values against them.

A schema is trusted no more than a page.
"""

import re
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import orjson
from jsonschema import Draft7Validator, Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT7, DRAFT202012, Schema

MAX_BYTES = 50_000
MAX_PARTS = 500
MAX_DEPTH = 40
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_PATTERNS = FormatChecker(())


@_PATTERNS.checks("regex", (re.error, RecursionError, OverflowError))
def _is_pattern(pattern: object) -> bool:
    # Parsing takes time in proportion to the length. Compiling can take seconds.
    if isinstance(pattern, str):
        _parser.parse(pattern)
    return True


def levels(value: Any) -> Iterator[list[Any]]:
    """Yields a JSON value level by level: itself, then all that is directly in it, and so on."""
    level = [value]
    while level:
        yield level
        inner = (it.values() if isinstance(it, dict) else it for it in level if _is_nested(it))
        level = [it for values in inner for it in values]


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def schema_problem(schema: dict[str, Any]) -> str | None:
    """Says why a schema cannot be used, or gives None.

    It runs no pattern, and the limits keep it short, so it needs no sandbox.
    """
    try:
        if len(orjson.dumps(schema)) > MAX_BYTES:
            return f"it is larger than {MAX_BYTES} bytes"
    except orjson.JSONEncodeError:
        return "it is nested too deeply"
    if len(by_depth := list(levels(schema))) > MAX_DEPTH:
        return "it is nested too deeply"
    parts = [it for level in by_depth for it in level if isinstance(it, dict | bool)]
    if len(parts) > MAX_PARTS:
        return f"it has more than {MAX_PARTS} objects and booleans"
    kind = _dialect(schema)
    meta = kind(kind.META_SCHEMA, format_checker=_PATTERNS, registry=Registry())
    if error := next(meta.iter_errors(schema), None):
        return f"at {error.json_path[:200]}, {error.message[:300]}"
    # Wherever they stand, because the model's server reads the schema too, in its own way.
    targets = (it.get(name) for it in parts if isinstance(it, dict) for name in REFERENCES)
    return _reference_problem(schema, {it for it in targets if isinstance(it, str)})


def _reference_problem(schema: dict[str, Any], targets: set[str]) -> str | None:
    specification = DRAFT7 if _dialect(schema) is Draft7Validator else DRAFT202012
    registry: Registry[Schema] = Registry()
    resolver = registry.resolver_with_root(specification.create_resource(schema))
    for target in sorted(targets):
        if not target.startswith("#"):
            return f"the reference {target[:200]!r} leads outside it, and nothing is fetched"
        try:
            found = resolver.lookup(target)
        except (Unresolvable, ValueError, TypeError, AttributeError):
            found = None
        if found is None or not isinstance(found.contents, dict | bool):
            return f"the reference {target[:200]!r} leads to no schema"
        resolver = found.resolver  # It has learnt where the anchors are.
    return None


def mismatch(value: Any, schema: dict[str, Any]) -> str | None:
    """Says how a value breaks a schema, or gives None.

    It runs the schema's patterns and follows its loops, so it belongs in a sandbox.
    """
    # Without a registry of its own, the validator would fetch a reference that it does not know.
    validator = _dialect(schema)(schema, registry=Registry())
    error = best_match(validator.iter_errors(value))
    if error is None:
        return None
    # The message starts with the value, which may be long, and ends with the rule.
    said = error.message
    return f"at {error.json_path[:200]}, {said if len(said) <= 300 else '…' + said[-300:]}"


def _dialect(schema: dict[str, Any]) -> Any:
    named = schema.get("$schema")
    is_older = isinstance(named, str) and "json-schema.org/draft-0" in named
    return Draft7Validator if is_older else Draft202012Validator
