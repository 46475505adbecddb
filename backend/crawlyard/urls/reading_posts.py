"""Tells the few POST requests that are sure only to read, and so may follow from a click.

A name such as `/search` is no proof. A GraphQL query is, by that language's rules. So is a request
that the page has sent unasked, and now sends again for another part of the same data.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl

import orjson

from crawlyard.urls.words import vocabulary, words_of

MAX_BODY_BYTES = 64 * 1024
_CHOOSES_A_PART = vocabulary(
    """
    limit batch chunk part tab section panel slide category filter sort sort-by order-by q search
    year month start from before page-size per-page
    """
)
_TURNS_THE_PAGE = vocabulary("page paged pg page-number page-index offset cursor after skip")
"""Only these may be absent from the first request."""
_ANEW_EACH_TIME = vocabulary("nonce ts timestamp rand random rnd csrf xsrf request-id req-id draw")
_OPERATIONS = ("method", "action", "op", "operation")
_FETCHING = vocabulary("get list load fetch search find")
"""Not `view`, `read` or `check`, which often name what is being recorded."""
_NOT_CODE = re.compile(r'"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|#[^\r\n]*', re.S)
_BEGINS_A_QUERY = re.compile(r"\s*(?:\{|(?:query|fragment)\b)")
_OTHER_OPERATION = re.compile(r"(?:^|\})[\s,]*(?:mutation|subscription)\b")
_FORM_PART = re.compile(r'; name="([^"\r\n]+)"\r\n\r\n([^\r]*)')


@dataclass(frozen=True)
class Post:
    """A request's address, and the fields of its query and its body, but for nonces."""

    address: str
    fields: frozenset[tuple[str, str]]

    @classmethod
    def of(cls, url: str, body: bytes) -> "Post | None":
        if len(body) > MAX_BODY_BYTES:
            return None
        address, _, query = url.partition("?")
        found = [*parse_qsl(query, keep_blank_values=True), *fields(body)]
        # In JSON-RPC, `id` only pairs a request with its answer.
        counters = ("_", "/id") if "/jsonrpc" in dict(found) else ("_",)
        kept = (it for it in found if not (it[0] in counters or _is_among(it[0], _ANEW_EACH_TIME)))
        return cls(address, frozenset(kept))

    def continues(self, earlier: Iterable["Post"]) -> bool:
        """Whether it differs from an earlier request only in which part it asks for."""
        return any(it.address == self.address and self._asks_for_more(it) for it in earlier)

    def _operation(self) -> set[str]:
        named = {value for name, value in self.fields if name.lstrip("/") in _OPERATIONS}
        return named or {self.address.rpartition("/")[2]}

    def names_a_reading(self) -> bool:
        """Whether it is called `getTopic` or `topics.list`, but not `getOrCreateTopic`."""
        return not any(is_graphql_change(value) for _, value in self.fields) and all(
            len(words := words_of(it)) > 1
            and not _FETCHING.isdisjoint(words_of(it.rpartition(".")[2])[:1])
            and {"or", "and"}.isdisjoint(words)
            for it in self._operation()
        )

    def _asks_for_more(self, earlier: "Post") -> bool:
        shared = dict(self.fields).keys() & dict(earlier.fields).keys()
        if self.names_a_reading() and shared == dict(self.fields | earlier.fields).keys():
            return self._operation() == earlier._operation()
        return self != earlier and all(
            _is_among(name, _TURNS_THE_PAGE)
            or (name in shared and _is_among(name, _CHOOSES_A_PART))
            for name, _ in self.fields ^ earlier.fields
        )


def fields(body: bytes) -> list[tuple[str, str]]:
    """The values in a body of JSON or of a form. Any other body is one field without a name."""
    with suppress(orjson.JSONDecodeError, RecursionError):
        return list(_leaves(orjson.loads(body), ""))
    text = body.decode(errors="replace")
    found = _FORM_PART.findall(text) or (parse_qsl(text, True) if "=" in text else [("", text)])
    return found if text else []


def is_graphql_query(body: bytes) -> bool:
    """Whether the body holds GraphQL, and only queries. An operation sent as a hash may be any."""
    try:
        value = orjson.loads(body[:MAX_BODY_BYTES])
    except orjson.JSONDecodeError:
        return False
    calls = value if isinstance(value, list) else [value]
    return bool(calls) and all(isinstance(it, dict) and _only_queries(it) for it in calls)


def is_graphql_change(text: str) -> bool:
    return "{" in text and _OTHER_OPERATION.search(_NOT_CODE.sub(" ", text)) is not None


def _only_queries(call: dict[str, object]) -> bool:
    text = call.get("query")
    if not isinstance(text, str) or call.keys() - {
        "query",
        "variables",
        "operationName",
        "extensions",
    }:
        return False
    code = _NOT_CODE.sub(" ", text)
    return bool(_BEGINS_A_QUERY.match(code)) and "{" in code and not is_graphql_change(text)


def _leaves(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}/{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, path)
    else:
        yield path, value if isinstance(value, str) else orjson.dumps(value).decode()


def _is_among(path: str, names: frozenset[str]) -> bool:
    words = words_of(path.rpartition("/")[2])
    return "".join(words) in names or not names.isdisjoint(words[-1:])
