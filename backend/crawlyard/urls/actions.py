"""Tells a request that would do something on a site from one that only reads.

Each function returns its evidence as a phrase for the URL report, or None.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import orjson

from crawlyard.urls.commands import command_among, command_in
from crawlyard.urls.login_words import is_sign_on_request
from crawlyard.urls.patterns import PatternTooSlow, compile_pattern
from crawlyard.urls.tokens import likely_token_in, only_reads, sure_token_in
from crawlyard.urls.verbs import READING, Force
from crawlyard.urls.words import MAX_PARAMETERS, Parameter, UrlWords, parameters_of, vocabulary

Use = Literal["link", "chosen", "loaded"]
"""A link or a redirect leads there; someone has chosen to go there; or a page loads it."""

READING_METHODS = ("GET", "HEAD", "OPTIONS")
MAX_BODY_BYTES = 64 * 1024
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_MUTATION = re.compile(r"\s*mutation\b[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)")
_PART = re.compile(r'; name="([^"\r\n]{1,100})"\r\n\r\n([^\r]{0,100})')
_SAVING = vocabulary("save autosave")
_SETTING = vocabulary("set update store change put write")
"""Alone, these also name requests that draw a part of a page anew."""
_SETTINGS = vocabulary("preference preferences pref prefs setting settings")
_OPTIONS = vocabulary("option options")
"""In a path, these are as often the choices of a menu."""
_NEW_VALUE_ENDINGS = ("value", "change", "changes", "optionname")


def action_in(
    url: str,
    use: Use = "link",
    is_held: Callable[[str], object] = lambda _: False,
    *,
    may_be_title: bool = False,
) -> str | None:
    """The evidence that a GET of this URL would do something.

    `is_held` says whether a page holds a value in a hidden field. With `may_be_title`, a verb in
    the path counts only if no title could look so.
    """
    address = UrlWords.of(url)
    if use == "loaded" and address.is_file:  # Icons and scripts are named after what they do.
        command = command_among(address.parameters, Force.ALSO_A_NOUN)
        return command.evidence if command else None
    if (command := command_in(url)) and (command.is_sure or not may_be_title):
        return command.evidence
    if is_sign_on_request(address) or (use == "loaded" and only_reads(address)):
        return None
    return sure_token_in(address, is_held) or (likely_token_in(address) if use == "link" else None)


def action_in_submission(
    method: str, url: str, headers: Mapping[str, str], body: bytes
) -> str | None:
    """The evidence that a POST, or another request that is no GET, would do something.

    Pages also read their data by POST, and with a token, so only what it is called counts. The
    names in `headers` are in lower case.
    """
    method = next(filter(None, map(headers.get, _OVERRIDES)), method).upper()
    if method not in ("POST", *READING_METHODS):
        return f"its method is {method[:20]}"
    fields = _fields_of(body[:MAX_BODY_BYTES])[:MAX_PARAMETERS]
    for field in fields:
        if field.key == "query" and (mutation := _MUTATION.match(field.value)):
            fields = [*fields, replace(Parameter.of("operation", mutation[1]), key="mutation")]
    command = command_in(url) or command_among(fields, Force.CHANGES)
    return command.evidence if command else saving_in(UrlWords.of(url), fields)


def is_allowed(url: str, patterns: Sequence[str]) -> bool:
    """Whether a workflow's `allowActions` match the URL.

    A pattern that takes too long allows nothing.
    """
    with suppress(PatternTooSlow):
        return any(compile_pattern(it).matches(url) for it in patterns)
    return False


def _fields_of(body: bytes) -> list[Parameter]:
    with suppress(orjson.JSONDecodeError):
        if isinstance(fields := orjson.loads(body), dict):
            return [Parameter.of(k, it if isinstance(it, str) else "") for k, it in fields.items()]
    text = body.decode(errors="replace")
    return [Parameter.of(*it) for it in _PART.findall(text)] or parameters_of(text)


def saving_in(address: UrlWords, fields: Sequence[Parameter]) -> str | None:
    """The evidence that a script's POST saves something, such as the account's preferences.

    A page may also read its settings by POST, but then it sends no value.
    """
    parameters = [*address.parameters, *fields]
    has_value = any(it.name.endswith(_NEW_VALUE_ENDINGS) for it in parameters)
    for parameter in parameters:
        for command in parameter.commands():
            if _saves(command.words, _SETTINGS | _OPTIONS, has_value):
                return f"`{parameter.key[:60]}={command.text[:60]}` saves something"
    end = address.segments[-2:]
    if _saves([word for it in end for word in it.words], _SETTINGS, has_value):
        return f"`{'/'.join(it.text[:60] for it in end)}` in its path saves something"
    return None


def _saves(words: Sequence[str], nouns: frozenset[str], has_value: bool) -> bool:
    if not READING.isdisjoint(words):
        return False
    sets = has_value or not _SETTING.isdisjoint(words)
    return not _SAVING.isdisjoint(words) or (sets and not nouns.isdisjoint(words))
