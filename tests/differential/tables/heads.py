"""Odd bytes in status lines and headers."""

from tests.differential.cases import CLOSE, HTML, PAGE, Case, head, response

OK = b"HTTP/1.1 200 OK"
LENGTH = b"Content-Length: %d" % len(PAGE)

STATUS_LINES = {
    "no reason": b"HTTP/1.1 200",
    "an empty reason": b"HTTP/1.1 200 ",
    "a reason in latin-1": b"HTTP/1.1 200 Tr\xe8s bien",
    "a reason in utf-8": "HTTP/1.1 200 Хорошо".encode(),
    "a reason with a control byte": b"HTTP/1.1 200 O\x01K",
    "no space before the reason": b"HTTP/1.1 200OK",
    "spaces before the code": b"HTTP/1.1   200   OK",
    "no code": b"HTTP/1.1 OK",
    "only a version": b"HTTP/1.1",
    "no version": b"HTTP 200 OK",
    "a version in lower case": b"http/1.1 200 ok",
    "version 1.2": b"HTTP/1.2 200 OK",
    "version 2": b"HTTP/2 200",
    "version 2.0": b"HTTP/2.0 200 OK",
    "an unknown code": b"HTTP/1.1 299 Fine",
    "a code with a fraction": b"HTTP/1.1 200.1 OK",
    "a blank line first": b"\r\n" + OK,
    "a byte order mark first": b"\xef\xbb\xbf" + OK,
    "interim responses": head(b"HTTP/1.1 100 Continue") + head(b"HTTP/1.1 102 Wait") + OK,
    "early hints": head(b"HTTP/1.1 103 Early Hints", b"Link : </a.css>") + OK,
}
FIELDS = {
    "a folded header": b"X-A: b\r\n\tc\r\n d",
    "a space before a colon": b"X-A : b",
    "a space in a name": b"X A: b",
    "an empty name": b": b",
    "an empty value": b"X-A:",
    "no colon": b"Warning in line 3",
    "a second status line": OK,
    "a name beyond ascii": "X-Größe: 1".encode(),
    "a value in latin-1": b"X-A: caf\xe9",
    "a value in utf-8": "X-A: 日本語 \u2028 \x85".encode(),
    "a file name in utf-8": 'Content-Disposition: inline; filename="Ёж.html"'.encode(),
    "control bytes": b"X-A: \x01\x0b\x1b\x7f",
    "a bare carriage return": b"X-A: b\rX-B: c",
    "a huge header": b"X-A: " + b"a" * 200_000,
    "very many headers": b"\r\n".join(b"X-%d: a" % it for it in range(3000)),
    "repeated headers": b"Server: a\r\nServer: b\r\nETag: a\r\nETag: b\r\n" + HTML,
    "an offer to upgrade": b"Upgrade: h2,h2c\r\nConnection: Upgrade",
}

CASES = [
    *(Case(name, response(status=line)) for name, line in STATUS_LINES.items()),
    *(Case(name, response(PAGE, field)) for name, field in FIELDS.items()),
    Case("bare line feeds", head(OK, HTML, LENGTH, end=b"\n") + PAGE),
    Case("mixed line ends", OK + b"\n" + HTML + b"\r\n" + LENGTH + b"\n\r\n" + PAGE),
    Case("a space before the first header", head(OK, b" X-A: b", HTML, LENGTH) + PAGE),
    Case("a folded length", head(OK, HTML, LENGTH.replace(b" ", b"\r\n ")) + PAGE),
    Case("a space after a length's name", head(OK, HTML, LENGTH.replace(b":", b" :")) + PAGE),
    Case("no headers", [head(OK) + PAGE, CLOSE]),
    Case("a head in pieces", [b"HT", b"TP/1.1 200 OK\r", b"\n" + LENGTH + b"\r\n\r", b"\n" + PAGE]),
    Case("too large a head", response(PAGE, b"X: " + b"a" * 300_000), None, refusal="too large"),
    Case("no head", [PAGE, CLOSE], None, refusal="Not a valid HTTP response"),
    Case("no answer", [CLOSE], None, refusal="dropped"),
]
