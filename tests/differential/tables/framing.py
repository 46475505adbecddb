"""Where a body begins and ends, and what a connection that is kept alive may hold."""

from tests.differential.cases import CLOSE, HTML, PAGE, WORDS, Case, head, response

OK = b"HTTP/1.1 200 OK"
CHUNKED = b"Transfer-Encoding: chunked"
LENGTH = b"Content-Length: %d" % len(PAGE)
COMMENT = b"\n<!-- cached -->"
OTHER = response(b"<p>Another page</p>")
MOVED = b"HTTP/1.1 302 Found"
LONG_PAGE = PAGE + b"<!--" + b"x" * 2**20 + b"-->"


def chunks(size=b"%x", end=b"\r\n", last=b"0\r\n\r\n", body=PAGE, step=26):
    parts = (body[at : at + step] for at in range(0, len(body), step))
    return b"".join(size % len(it) + end + it + end for it in parts) + last


def chunked(*fields, **options):
    return head(OK, HTML, *(fields or [CHUNKED])) + chunks(**options)


def until_close(*fields, status=OK):
    return [head(status, HTML, *fields) + PAGE, CLOSE]


def after_redirect(first, then=None):
    """The page comes second, on the connection that the redirect has used."""
    return {"/": first, "/page": then or response()}


REDIRECT = response(b"Moved", b"Location: /page", status=MOVED)

CASES = [
    Case("an ordinary response", response()),
    Case("bytes past the length", response() + COMMENT),
    Case("bytes past the length and later", [response(), COMMENT]),
    Case("bytes past the length of a long body", response(LONG_PAGE) + COMMENT),
    Case("text past the length", response() + b"<p>And more.</p>"),
    Case("a second response", response() + OTHER),
    Case("a body that ends with the connection", until_close()),
    Case("http 1.0", until_close(status=b"HTTP/1.0 200 OK")),
    Case("one length twice", response(PAGE, LENGTH)),
    Case("a list of lengths", head(OK, HTML, LENGTH + b", %d" % len(PAGE)) + PAGE),
    Case(
        "a length with zeros and spaces",
        head(OK, HTML, b"Content-Length:\t00%d " % len(PAGE)) + PAGE,
    ),
    Case("a negative length", until_close(b"Content-Length: -1")),
    Case("a length with a plus", until_close(b"Content-Length: +5")),
    Case("an empty length", until_close(b"Content-Length:")),
    Case("an enormous length", until_close(b"Content-Length: " + b"9" * 30)),
    Case("two lengths", response(PAGE, b"Content-Length: 3"), None, refusal="Not a valid HTTP"),
    Case("chunks", chunked()),
    Case("long chunks", chunked(body=LONG_PAGE, step=70_000)),
    Case("chunks in pieces", [chunked()[at : at + 29] for at in range(0, len(chunked()), 29)]),
    Case("chunks and a length", chunked(b"Content-Length: 3", CHUNKED)),
    Case("chunked twice", chunked(CHUNKED, CHUNKED)),
    Case("chunked in capitals", chunked(b"TRANSFER-ENCODING: Chunked")),
    Case("chunked and not last", chunked(CHUNKED + b", identity")),
    Case("chunked in http 1.0", until_close(CHUNKED, status=b"HTTP/1.0 200 OK")),
    Case("an unknown transfer coding", response(PAGE, b"Transfer-Encoding: none")),
    Case("chunk sizes with zeros and spaces", chunked(size=b"%08X  ")),
    Case("chunk extensions", chunked(size=b'%x; a b="\xe9;{')),
    Case("chunks with bare line feeds", chunked(end=b"\n", last=b"0\n\n")),
    Case("trailers", chunked(last=b"0\r\nX-Sum: 1\r\nno colon\r\nContent-Length: 2\r\n\r\n")),
    Case("bytes past the last chunk", chunked() + COMMENT),
    Case("a redirect with bytes past its length", after_redirect(REDIRECT + COMMENT)),
    Case("a redirect that closes unannounced", after_redirect([REDIRECT, CLOSE])),
    Case(
        "a redirect without its blank line",
        after_redirect([MOVED + b"\r\nLocation: /page\r\n", CLOSE]),
    ),
    Case(
        "a connection that closes at its second request",
        after_redirect(REDIRECT, lambda asked: [CLOSE] if asked.earlier else response()),
    ),
    Case(
        "a line end left over from the last response",
        after_redirect(REDIRECT, lambda asked: b"\r\n" * bool(asked.earlier) + response()),
    ),
    Case(
        "a 204 and a 304 with bodies",
        {
            "/": response(
                PAGE + b'<img src="/204"><img src="/304"><link rel=stylesheet href=/css>'
            ),
            "/204": response(b"a body", status=b"HTTP/1.1 204 No Content"),
            "/304": response(b"a body", status=b"HTTP/1.1 304 Not Modified"),
            "/css": response(b"p { color: teal }", content_type=b"text/css") + COMMENT,
        },
        WORDS,
    ),
]
