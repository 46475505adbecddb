"""Tells a request that would do something on a site from one that only reads.

Each function returns its evidence as a phrase for the URL report, or None.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import orjson

from crawlyard.urls.login_words import is_sign_on_request
from crawlyard.urls.patterns import PatternTooSlow, compile_pattern
from crawlyard.urls.tokens import likely_token_in, only_reads, sure_token_in
from crawlyard.urls.verbs import Force, command_in, logout_in, verb_in
from crawlyard.urls.words import Address, Parameter, parameters_of

Use = Literal["link", "chosen", "loaded"]
"""A link or a redirect leads there; someone has chosen to go there; or a page loads it."""

MAX_BODY_BYTES = 64 * 1024
_MUTATION = re.compile(r"\s*mutation\b[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)")


def action_in(
    url: str, use: Use = "link", is_held: Callable[[str], object] = lambda _: False
) -> str | None:
    """`is_held` says whether a page holds this value in a hidden field."""
    address = Address.of(url)
    if use == "loaded" and address.is_file:  # Icons and scripts are named after what they do.
        return verb_in(Address([], [it for it in address.parameters if it.commands()]))
    if evidence := verb_in(address):
        return evidence
    if is_sign_on_request(address) or (use == "loaded" and only_reads(address)):
        return None
    return sure_token_in(address, is_held) or (likely_token_in(address) if use == "link" else None)


def action_in_submission(method: str, url: str, body: bytes) -> str | None:
    """Pages also read their data by POST, and with a token, so only a verb counts."""
    if method != "POST":
        return f"its method is {method[:20]}"
    fields = _fields_of(body[:MAX_BODY_BYTES])
    for field in fields:
        if field.key == "query" and (mutation := _MUTATION.match(field.value)):
            fields = [*fields, replace(Parameter.of("operation", mutation[1]), key="mutation")]
    commands = Address([], [it for it in fields if it.commands()])
    return verb_in(Address.of(url)) or logout_in(commands) or command_in(fields, Force.CHANGES)


def is_allowed(url: str, patterns: Sequence[str]) -> bool:
    """By a workflow's `allowActions`. A pattern that takes too long allows nothing."""
    with suppress(PatternTooSlow):
        return any(compile_pattern(it).matches(url) for it in patterns)
    return False


def _fields_of(body: bytes) -> list[Parameter]:
    with suppress(orjson.JSONDecodeError):
        if isinstance(fields := orjson.loads(body), dict):
            return [Parameter.of(key, it) for key, it in fields.items() if isinstance(it, str)]
    return parameters_of(body.decode(errors="replace"))
