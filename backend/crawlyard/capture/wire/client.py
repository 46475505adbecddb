"""Sends requests over one way out: the guarded connector, or one proxy."""

import asyncio
import ssl
from collections.abc import Mapping
from typing import NamedTuple, cast

import aiohttp
from yarl import URL

from crawlyard.capture.wire.connection import (
    MAX_HEAD_BYTES,
    Reply,
    StaleConnection,
    read_like_a_browser,
)
from crawlyard.egress.proxies import CONNECT_SECONDS, TargetCheck
from crawlyard.urls.parse import host_of

MAX_STALE_CONNECTIONS = 8
SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


class Outgoing(NamedTuple):
    """A request as it is sent."""

    url: str
    headers: Mapping[str, str]
    method: str = "GET"
    body: bytes = b""


class Handshake(NamedTuple):
    """What a server has shown in a TLS handshake."""

    certificates: list[bytes]
    is_http2: bool


class Client:
    """A pool of connections. Behind a proxy, `check` asks the guard about each URL."""

    def __init__(
        self,
        connector: aiohttp.TCPConnector,
        proxy: str | None = None,
        check: TargetCheck | None = None,
    ) -> None:
        read_like_a_browser(connector)
        self._connector = connector
        self._proxy = URL(proxy) if proxy else None
        self._check = check
        self._session = aiohttp.ClientSession(
            connector=connector,
            proxy=proxy,
            auto_decompress=False,
            skip_auto_headers=["Content-Type"],
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=Reply,
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            # The head as a whole has a limit, which repairs may take it past.
            max_field_size=2 * MAX_HEAD_BYTES,
            max_line_size=2 * MAX_HEAD_BYTES,
            max_headers=MAX_HEAD_BYTES,
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(self, outgoing: Outgoing, tls: ssl.SSLContext | None = None) -> Reply:
        """Sends a request, and returns once the response's head has come."""
        if self._check:
            await self._check(outgoing.url)
        url, stale = _exactly(outgoing.url), 0
        while True:
            try:
                reply = await self._session.request(
                    outgoing.method,
                    url,
                    headers=outgoing.headers,
                    data=outgoing.body or None,
                    allow_redirects=False,
                    ssl=tls or True,
                    server_hostname=_server_name(url) if tls else None,
                )
                return cast(Reply, reply)
            except StaleConnection:
                stale += 1
                if outgoing.method not in SAFE_METHODS or stale > MAX_STALE_CONNECTIONS:
                    raise

    async def shake_hands(self, url: str, tls: ssl.SSLContext) -> Handshake:
        """Connects to a URL's server, and leaves again without a request."""
        if self._check:
            await self._check(url)
        target, loop = _exactly(url), asyncio.get_running_loop()
        request = aiohttp.ClientRequest(
            "GET",
            target,
            loop=loop,
            proxy=self._proxy,
            ssl=tls,
            server_hostname=_server_name(target),
        )
        # Not `connect`, which would take a connection that the pool has.
        made = await self._connector._create_connection(request, [], self._session.timeout)
        try:
            peer = made.transport and made.transport.get_extra_info("ssl_object")
            if not peer:
                raise aiohttp.ServerDisconnectedError
            # Only from Python 3.13 on is this public.
            chain = peer._sslobj.get_unverified_chain() or []
            certificates = [ssl.PEM_cert_to_DER_cert(it.public_bytes()) for it in chain]
            return Handshake(certificates, peer.selected_alpn_protocol() == "h2")
        finally:
            made.close()


def _exactly(url: str) -> URL:
    exact = URL(url, encoded=True)
    if url.endswith("?") and not exact.raw_query_string:  # yarl would drop the question mark.
        path = f"{exact.raw_path}?"
        return URL.build(scheme=exact.scheme, authority=host_of(url), path=path, encoded=True)
    return exact


def _server_name(url: URL) -> str:
    return (url.raw_host or "").rstrip(".")
