"""Servers that speak only HTTP/2."""

from functools import partial

from tests.differential.cases import Case
from tests.differential.servers import Http2Server


def case(name, path="/", **options):
    return Case(name, None, path=path, server=partial(Http2Server, **options))


def without_issuer(it):
    issuer = it.authority()
    return it.leaf(issuer, issuer_urls=[it.publish(issuer.der)])


CASES = [
    case("a handshake that fails without it"),
    case("a body of no declared length", "/streamed"),
    case("more than the length", "/longer"),
    case("less than the length", "/shorter"),
    case("a redirect with cookies", "/moved"),
    case("a connection's last response", "/last"),
    case("status 505 without it", http1=505),
    case("status 403 without it", http1=403),
    case("a hang-up without it", http1="hang up"),
    case("a missing issuer too", issue=without_issuer),
]
