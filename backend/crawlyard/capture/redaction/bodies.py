"""Hides the secrets in a request's body, and keeps its form and its ordinary fields.

Pages often mislabel a body, and put JSON in a form's field or a form in a JSON string. So each
piece of text is read as whatever it looks like, down to the values that it is made of.
"""

import json
import re
from typing import Any
from urllib.parse import quote_plus, unquote_plus

from crawlyard.capture.redaction.signs import (
    labels_a_secret,
    names_a_secret,
    names_a_value,
    names_an_identifier,
)
from crawlyard.capture.redaction.text import TextRedactor, stars

MAX_BYTES = 256 * 2**10
"""Searching more would hold up the worker, and the player looks only at the start."""
MAX_ENCODINGS = 6

_FORM = re.compile(r"""[^\s"<>=&]+=[^\s"<>]*""")
_PAIR = re.compile(r"(?=[^&])([^&=]*)(=?)([^&]*)")
_PLAIN_NAME = re.compile(r"[a-z_]{1,20}")
_ESCAPED_DOCUMENT = re.compile(r"%(7B|5B|3C)[^=]*$", re.I)
_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.I)
_PART_NAME = re.compile(rb'\bname="([^"]*)"')
_OPERATOR = re.compile(r"[=!<>:]{1,3}")
_UTF_16 = re.compile(r"(?:[^\0]\0){6}")


class BodyRedactor:
    """Takes a body apart as multipart, a form or JSON, and hides the secret values."""

    def __init__(self, text: TextRedactor) -> None:
        self._text = text

    def redact(self, content_type: str, body: bytes) -> bytes:
        """The body as it may be archived. What cannot be read for secrets is left out."""
        boundary = _BOUNDARY.search(content_type)
        if boundary is None:
            return self._bytes("", body)
        divider = b"--" + boundary[1].encode(errors="replace")
        parts = body.split(divider)
        if sum(len(it) for it in parts if len(it) <= MAX_BYTES) > MAX_BYTES:
            return b""
        return divider.join(map(self._part, parts))

    def redact_header(self, value: str) -> str:
        """Hides the secrets in an ordinary header, such as a token in a `Referer`'s query."""
        return self._bytes("", value.encode(errors="replace")).decode()

    def _part(self, part: bytes) -> bytes:
        head, gap, content = part.partition(b"\r\n\r\n")
        name = _PART_NAME.search(head)
        if name is None:
            return self._bytes("", part)
        safe = self._bytes(name[1].decode(errors="replace"), content.removesuffix(b"\r\n"))
        return (
            self._text.known.hide_in(head.decode(errors="replace")).encode() + gap + safe + b"\r\n"
        )

    def _bytes(self, name: str, content: bytes) -> bytes:
        try:
            text = content.decode()
            if len(content) > MAX_BYTES or _UTF_16.search(text):
                return b""
            # A lone surrogate can only have come from JSON, and goes back as its escape.
            return self._field(name, text, 0).encode(errors="backslashreplace")
        except (UnicodeDecodeError, RecursionError):
            return b""

    def _field(self, name: str, value: str, depth: int) -> str:
        if names_a_secret(name) or depth > MAX_ENCODINGS:
            return stars(value)
        if value.lstrip().startswith(("{", "[")):
            try:
                parsed = json.loads(value)
            except ValueError:
                return self._text.redact(value)
            safe = self._json(name, parsed, depth + 1, is_secret=False)
            compact = json.dumps(safe, separators=(",", ":"), ensure_ascii=False)
            return value if safe == parsed else compact
        if _ESCAPED_DOCUMENT.match(value):
            return self._escaped(name, value, depth + 1)
        if names_an_identifier(name):
            return self._text.known.hide_in(value)
        if _FORM.fullmatch(value):
            return self._form(value, depth + 1)
        return self._text.redact(value)

    def _form(self, form: str, depth: int) -> str:
        # A known secret may itself hold `&` or `=`, so it is looked for before the form is split.
        hidden, pairs = self._text.known.hide_in(form), []
        previous = ""
        for pair in _PAIR.finditer(form):
            name, value = unquote_plus(pair[1]).rpartition("?")[2], hidden[slice(*pair.span(3))]
            if names_a_value(name) and labels_a_secret(previous):  # As in field=password&value=….
                name = previous
            previous = unquote_plus(pair[3])
            shown = self._name(pair[1], hidden[slice(*pair.span(1))])
            pairs.append(shown + pair[2] + self._escaped(name, value, depth))
        return "&".join(pairs)

    def _escaped(self, name: str, escaped: str, depth: int) -> str:
        value = unquote_plus(escaped)
        safe = self._field(name, value, depth)
        return escaped if safe == value else quote_plus(safe, "*")

    def _name(self, name: str, hidden: str) -> str:
        """A field's name as it is archived.

        Replay needs a plain one, even if some cookie has that word as its value.
        """
        return name if _PLAIN_NAME.fullmatch(name) else self._text.redact(hidden)

    def _json(self, name: str, value: Any, depth: int, *, is_secret: bool) -> Any:
        if isinstance(value, list):
            # As in ["password", "…"] and ["password", "=", "…"].
            safe, follows_label = [], False
            for it in value:
                is_operator = isinstance(it, str) and _OPERATOR.fullmatch(it) is not None
                safe.append(self._json(name, it, depth, is_secret=is_secret or follows_label))
                follows_label = labels_a_secret(it) or (follows_label and is_operator)
            return safe
        if isinstance(value, dict):
            # As in {"field": "password", "value": "…"}.
            labelled = any(
                labels_a_secret(it) for key, it in value.items() if not names_a_value(key)
            )
            return {
                self._name(key, key): self._json(
                    key,
                    it,
                    depth,
                    is_secret=is_secret or names_a_secret(key) or (labelled and names_a_value(key)),
                )
                for key, it in value.items()
            }
        if value is None or isinstance(value, bool):
            return value
        text = str(value)
        if is_secret:
            return stars(text)
        if isinstance(value, str):
            return self._field(name, value, depth)
        return value if self._text.known.hide_in(text) == text else stars(text)
