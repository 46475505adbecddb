"""Builds segments as a worker does, without one."""

from crawlyard.archive.segment import encode_exchange
from crawlyard.archive.warc import Exchange, hash_response

HEADS = b"GET / HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"


def add_response(writer, url, body, time):
    """Returns its address."""
    exchange = Exchange(url, time, None, *HEADS)
    digests = hash_response(exchange, [body])
    return writer.add(encode_exchange(exchange, [body], digests, "text/html", 200))
