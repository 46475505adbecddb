"""Chooses a request's way out of a worker: straight through the guard, or only through proxies."""

import random
import zlib
from collections.abc import Sequence
from itertools import count
from typing import Any, Self

import aiohttp

from crawlyard.capture.heads import accept_odd_heads
from crawlyard.egress.connector import EgressPolicy, guarded_connector
from crawlyard.egress.proxies import CONNECT_SECONDS, TargetCheck, proxied, target_check
from crawlyard.protocol.config import Rotation
from crawlyard.urls.parse import host_of


class Routes:
    """One HTTP client for each proxy, or a single guarded one if there are no proxies."""

    def __init__(
        self, policy: EgressPolicy, proxies: Sequence[str] = (), rotation: Rotation | None = None
    ) -> None:
        self.is_proxied = bool(proxies)
        self._policy = policy
        self._proxies = proxies
        self._rotation = rotation
        self._turns = count()
        self._clients: list[aiohttp.ClientSession] = []
        self._check: TargetCheck | None = None

    async def __aenter__(self) -> Self:
        if self._proxies:
            self._check = await target_check(self._policy)
            self._clients = [_client(*proxied(self._policy, url)) for url in self._proxies]
        else:
            self._clients = [_client(await guarded_connector(self._policy), None)]
        return self

    async def __aexit__(self, *_: object) -> None:
        for client in self._clients:
            await client.close()

    def choose(self, host: str) -> int:
        """The number of the proxy that the rotation gives this host."""
        if self._rotation == "random":
            return random.randrange(len(self._clients))
        # A checksum, so that every worker sends a host to the same proxy.
        turn = next(self._turns) if self._rotation == "round-robin" else zlib.crc32(host.encode())
        return turn % len(self._clients)

    async def client(self, url: str, proxy: int | None) -> aiohttp.ClientSession:
        """The client for a URL, through the session's `proxy` if it has one."""
        if self._check is None:
            return self._clients[0]
        await self._check(url)
        chosen = self.choose(host_of(url)) if proxy is None else proxy
        return self._clients[chosen % len(self._clients)]


class _AddressedResponse(aiohttp.ClientResponse):
    ip_address: str | None = None

    async def start(self, connection: Any) -> aiohttp.ClientResponse:
        peer = connection.transport and connection.transport.get_extra_info("peername")
        self.ip_address = peer[0] if peer else None
        return await super().start(connection)


def _client(connector: aiohttp.TCPConnector, proxy: str | None) -> aiohttp.ClientSession:
    accept_odd_heads(connector)
    return aiohttp.ClientSession(
        connector=connector,
        proxy=proxy,
        auto_decompress=False,
        skip_auto_headers=["Content-Type"],
        cookie_jar=aiohttp.DummyCookieJar(),
        response_class=_AddressedResponse,
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        max_field_size=2**16,
        max_line_size=2**16,
        max_headers=500,
    )
