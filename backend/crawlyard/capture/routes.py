"""Chooses a request's way out of a worker: straight through the guard, or only through proxies."""

import random
import zlib
from collections.abc import Sequence
from itertools import count
from typing import Self

from crawlyard.capture.wire.client import Client, Outgoing
from crawlyard.capture.wire.connection import Reply
from crawlyard.capture.wire.handshakes import Handshakes, OnBadCertificate
from crawlyard.egress.connector import EgressPolicy, guarded_connector
from crawlyard.egress.proxies import proxied, target_check
from crawlyard.protocol.config import Rotation
from crawlyard.urls.parse import host_of


class Routes:
    """One HTTP client for each proxy, or a single guarded one if there are no proxies."""

    def __init__(
        self,
        policy: EgressPolicy,
        proxies: Sequence[str] = (),
        rotation: Rotation | None = None,
        on_bad_certificate: OnBadCertificate | None = None,
    ) -> None:
        self.is_proxied = bool(proxies)
        self._policy = policy
        self._proxies = proxies
        self._rotation = rotation
        self._turns = count()
        self._clients: list[Client] = []
        self._handshakes = Handshakes(policy, on_bad_certificate)

    async def __aenter__(self) -> Self:
        if self._proxies:
            check = await target_check(self._policy)
            self._clients = [Client(*proxied(self._policy, url), check) for url in self._proxies]
        else:
            self._clients = [Client(await guarded_connector(self._policy))]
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

    async def send(self, outgoing: Outgoing, proxy: int | None) -> Reply:
        """Sends a request, through the session's `proxy` if it has one."""
        if proxy is None and self.is_proxied:
            proxy = self.choose(host_of(outgoing.url))
        client = self._clients[(proxy or 0) % len(self._clients)]
        if outgoing.url.startswith("https:"):
            return await self._handshakes.send(client, outgoing)
        return await client.send(outgoing)
