"""Makes connectors that go through the operator's proxies, and cannot dial a site themselves."""

import asyncio
import socket
import ssl
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import aiohttp
import python_socks
from aiohttp.abc import AbstractResolver, ResolveResult
from python_socks.async_.asyncio import Proxy

from crawlyard.egress.connector import (
    AliasResolver,
    EgressPolicy,
    EgressRefused,
    guard_for,
    tls_for,
)
from crawlyard.egress.guard import EgressGuard

CONNECT_SECONDS = 30


class ProxyFailed(aiohttp.ClientError):
    """A proxy did not make the connection. The message never holds its address or login."""


class ProxyUnreachable(ProxyFailed):
    """The proxy itself did not answer."""


class TargetCheck:
    """Asks the guard about a URL that a proxy will dial.

    A proxy looks names up itself, so the guard can judge only what they mean from here.
    """

    def __init__(self, guard: EgressGuard, resolver: AbstractResolver) -> None:
        self._guard = guard
        self._resolver = resolver

    async def __call__(self, url: str) -> None:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        addresses = [host]
        if ":" not in host and not host.replace(".", "").isdecimal():
            addresses = []
            with suppress(OSError):  # The proxy may know names that this machine does not.
                addresses = [
                    it["host"] for it in await self._resolver.resolve(host, port, socket.AF_UNSPEC)
                ]
        for address in addresses:
            if reason := self._guard.refusal(address, port):
                raise EgressRefused(reason)


async def target_check(policy: EgressPolicy) -> TargetCheck:
    return TargetCheck(await guard_for(policy), AliasResolver(policy.host_aliases))


def proxied(policy: EgressPolicy, url: str) -> tuple[aiohttp.TCPConnector, str | None]:
    """A connector for the proxy at `url`, and the `proxy` that its session must be given."""
    if url.startswith("http"):
        resolver = AliasResolver({k: v for k, v in policy.host_aliases.items() if k != "*"})
        return aiohttp.TCPConnector(limit=0, ssl=tls_for(policy), resolver=resolver), url
    return _SocksConnector(url, tls_for(policy)), None


class _Unresolved(AbstractResolver):
    """Leaves names as they are, for the proxy to look up."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [ResolveResult(hostname=host, host=host, port=port, family=family, proto=0, flags=0)]

    async def close(self) -> None:
        return None


class _SocksConnector(aiohttp.TCPConnector):
    """Connects through a SOCKS5 proxy.

    aiohttp-socks would do this too, but it makes its own protocol object, which goes round the
    repair of odd response heads (`capture/wire/connection.py`).
    """

    def __init__(self, url: str, tls: ssl.SSLContext | bool) -> None:
        super().__init__(limit=0, ssl=tls, resolver=_Unresolved())
        self._proxy = urlsplit(url)

    async def _wrap_create_connection(
        self, *args: Any, req: aiohttp.ClientRequest, **options: Any
    ) -> tuple[asyncio.Transport, Any]:
        at = self._proxy
        proxy = Proxy(
            python_socks.ProxyType.SOCKS5,
            at.hostname or "",
            at.port or 0,
            username=at.username and unquote(at.username),
            password=at.password and unquote(at.password),
            rdns=True,
        )
        try:
            tunnel = await proxy.connect(req.url.raw_host or "", req.port or 0, CONNECT_SECONDS)
        except python_socks.ProxyError as error:
            raise ProxyFailed(f"The proxy refused: {error}") from None
        except OSError:
            raise ProxyUnreachable from None
        tls: dict[str, Any] = {name: options.get(name) for name in ("ssl", "server_hostname")}
        try:
            return await asyncio.get_running_loop().create_connection(*args, sock=tunnel, **tls)
        except ssl.SSLCertVerificationError as error:
            raise aiohttp.ClientConnectorCertificateError(req.connection_key, error) from error
        except ssl.SSLError as error:
            raise aiohttp.ClientConnectorSSLError(req.connection_key, error) from error
