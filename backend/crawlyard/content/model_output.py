"""Finds the answer in what a model wrote."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import orjson

from crawlyard.content.json_schemas import levels, mismatch

MAX_DEPTH = 100
_FENCED = re.compile(r"^[ \t]*```\w*[ \t]*\r?\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)
_OPENING = re.compile(r"[{\[]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]]', re.DOTALL)


@dataclass(frozen=True)
class ParsedOutput:
    """The value that a model gave and its evidence, or else what is wrong with its answer."""

    value: Any = None
    evidence: Any = None
    problem: str | None = None


def without_thoughts(text: str) -> str:
    """Removes the thoughts that some servers leave in front of a reasoning model's answer."""
    text = text.strip()
    return text.partition("</think>")[2].strip() if text.startswith("<think>") else text


def read_json(text: str, schema: dict[str, Any] | None, with_basis: bool) -> ParsedOutput:
    """Finds the JSON in a model's answer and validates it, which is why it belongs in a sandbox."""
    try:
        value, evidence = _find_json(without_thoughts(text)), None
    except ValueError:
        return ParsedOutput(problem="is not JSON")
    if any(islice(levels(value), MAX_DEPTH, None)):
        return ParsedOutput(problem="is nested too deeply")
    # A model that leaves out the evidence may still have the data right.
    if with_basis and isinstance(value, dict) and _is_wrapped(value, schema or {}):
        value, evidence = value["data"], value.get("basis")
    if schema and (problem := mismatch(value, schema)):
        return ParsedOutput(problem=f"does not match the schema: {problem}")
    return ParsedOutput(value, evidence)


def _is_wrapped(value: dict[str, Any], schema: dict[str, Any]) -> bool:
    return "data" in value and ("basis" in value or "data" not in schema.get("properties", {}))


def _find_json(text: str) -> Any:
    for candidate in _candidates(text):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(candidate)
    raise ValueError


def _candidates(text: str) -> Iterator[str]:
    yield text
    yield from sorted(_FENCED.findall(text), key=len, reverse=True)
    # Only the longest: if that is broken, a "[1]" in the chatter is not the answer.
    yield max(_outermost(text), key=len, default="")


def _outermost(text: str) -> Iterator[str]:
    """Yields each bracketed stretch that is inside no other, so that no piece of broken JSON passes
    for the whole.
    """
    end = 0
    while opening := _OPENING.search(text, end):
        depth, end = 0, len(text)
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (token[0] in "{[") - (token[0] in "}]")
            if depth == 0:
                end = token.end()
                break
        yield text[opening.start() : end]
