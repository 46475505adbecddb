"""Repairs response heads that browsers accept and aiohttp's parser refuses."""

import re
from typing import NamedTuple

_NAME = rb"[\w!#$%&'*+.^`|~-]+"
_IS_NAME = re.compile(_NAME)
_STATUS_LINE = rb"HTTP/1\.[01] [1-9]\d\d(?: [\x20-\x7e]*)?"
_IS_STATUS_LINE = re.compile(_STATUS_LINE)
_WELL_FORMED = re.compile(_STATUS_LINE + rb"(?:\r\n" + _NAME + rb":[\t\x20-\x7e\x80-\xff]*)*")
_ANY_STATUS_LINE = re.compile(rb"http(?:/(\d\.\d))?[^ ]* *(\d*)(.*)", re.I | re.S)
_FRAMING = re.compile(rb"\n(content-length|transfer-encoding): *([^\r]*)", re.I)
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_NOT_ASCII = re.compile(rb"[^\x20-\x7e]")
_FOLD = re.compile(rb"(?<![\r\n])[\r\n]++[ \t]+")
_LINE_END = re.compile(rb"[\r\n]+")
_MAX_DIGITS = 18


class Head(NamedTuple):
    """A head that aiohttp can parse, without its blank line, and what it says about the body."""

    text: bytes
    length: int | None
    is_chunked: bool

    @property
    def status(self) -> int:
        return int(self.text[9:12])


def repair_head(head: bytes) -> Head:
    """Reads a head, given without its blank line, as Chromium does.

    What cannot stay as it is moves under an x-orig- name.
    """
    if _WELL_FORMED.fullmatch(head):
        match _FRAMING.findall(head):
            case []:
                return Head(head, None, False)
            case [(name, value)] if name.lower() == b"content-length":
                if _is_length(value):
                    return Head(head, int(value), False)
            case [(_, b"chunked")] if head.startswith(b"HTTP/1.1"):
                return Head(head, None, True)
    first, *rest = _LINE_END.split(head, 1)
    lines = _LINE_END.split(_FOLD.sub(b" ", b"".join(rest)))
    fields = [_field(line) for line in lines if line]
    status = first if _IS_STATUS_LINE.fullmatch(first) else _status_line(first)
    if status != first:
        fields.append((b"x-orig-status-line", _CONTROL.sub(b" ", first)))
    return _framed(status, fields)


def _status_line(line: bytes) -> bytes:
    parts = _ANY_STATUS_LINE.match(line)
    assert parts is not None, "a head begins with HTTP"
    version, code, reason = parts.groups(b"")
    code = code.lstrip(b"0")
    return b"HTTP/%s %s %s" % (
        b"1.1" if version >= b"1.1" else b"1.0",
        code if len(code) == 3 else b"200",
        _NOT_ASCII.sub(b"?", reason.strip()),  # A replayed response may have no other.
    )


def _field(line: bytes) -> tuple[bytes, bytes]:
    line = _CONTROL.sub(b" ", line)
    name, colon, value = line.partition(b":")
    if colon and _IS_NAME.fullmatch(name.rstrip()):
        return name.rstrip(), value.strip()
    return b"x-orig-malformed", line.strip()


def _framed(status: bytes, fields: list[tuple[bytes, bytes]]) -> Head:
    """Finds the framing that a browser would go by, and renames the headers that say otherwise."""
    codings = b",".join(value for name, value in fields if name.lower() == b"transfer-encoding")
    is_chunked = status.startswith(b"HTTP/1.1") and b"chunked" in _items(codings.lower())
    lengths: set[int] = set()
    lines = [status]
    for name, value in fields:
        if name.lower() == b"transfer-encoding":
            name = b"x-orig-" + name
        elif name.lower() == b"content-length":
            first = _items(value)[0]
            if is_chunked or not _is_length(first) or int(first) in lengths:
                name = b"x-orig-" + name
            else:  # Two different lengths both stay, and are refused here as in a browser.
                value = first
                lengths.add(int(first))
        lines.append(name + b": " + value)
    return Head(b"\r\n".join(lines), min(lengths, default=None), is_chunked)


def _items(value: bytes) -> list[bytes]:
    return [it.strip() for it in value.split(b",")]


def _is_length(value: bytes) -> bool:
    return value.isdigit() and len(value) <= _MAX_DIGITS
