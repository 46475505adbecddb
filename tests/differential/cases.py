"""Describes an odd server. Each module in `tables/` lists some in `CASES`, and needs no other line.

Every case gets a port and a host name of its own, and is opened at `path`.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

WORDS = "Here is the page."
PAGE = f"<!doctype html><title>Odd</title><p>{WORDS}</p>".encode()
HTML = b"Content-Type: text/html"
CLOSE = "close"
"""As a piece of an answer, this closes the connection."""


@dataclass(frozen=True)
class Case:
    name: str
    answers: object
    """An answer for `/`, or a dict of them by path.

    An answer is bytes, or a list of pieces that are sent one by one, or a function of the
    `Asked` that returns either.
    """
    text: str | None = WORDS
    """All the text of the page that a reader ends on, or None if Chromium refuses to open it."""
    path: str = "/"
    host: str | None = None
    tls: Callable | None = None
    """Given the case's `Certificates`, it returns the server's SSLContext."""
    server: Callable | None = None
    """Given the case's `Certificates`, it starts another server, with a `port` and a `close`."""
    refusal: str = ""
    """Part of our reason, if Chromium refuses."""
    needs_browser: bool = False
    """Whether the text takes scripts, so that only the browser lane is held to it."""
    needs_crawl: bool = False
    """Whether the text is on a page that the first one leads to other than by an HTTP redirect."""


def response(body=PAGE, *fields, status=b"HTTP/1.1 200 OK", content_type=b"text/html"):
    """A well-formed response, with these further header lines."""
    typed = [b"Content-Type: " + content_type] if content_type else []
    return head(status, *typed, b"Content-Length: %d" % len(body), *fields) + body


def head(*lines, end=b"\r\n"):
    return end.join([*lines, b"", b""])


@cache
def all_cases():
    """The cases by id, which is `<table>-<name>`."""
    found = {}
    for table in pkgutil.iter_modules([str(Path(__file__).with_name("tables"))]):
        for case in import_module(f"tests.differential.tables.{table.name}").CASES:
            key = f"{table.name}-{case.name}".replace(" ", "_")
            assert found.setdefault(key, case) is case, f"two cases are called {key}"
    return found


def ids(wanted=lambda case: True):
    return [key for key, case in all_cases().items() if wanted(case)]
