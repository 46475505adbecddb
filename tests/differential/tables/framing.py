"""Where a body begins and ends."""

from tests.differential.cases import CLOSE, HTML, PAGE, Case, head, response

OK = b"HTTP/1.1 200 OK"

CASES = [
    Case("an ordinary response", response()),
    Case("a body that ends with the connection", [head(OK, HTML) + PAGE, CLOSE]),
    Case(
        "two different lengths",
        response(PAGE, b"Content-Length: 3"),
        text=None,
        refusal="Not a valid HTTP response",
    ),
]
