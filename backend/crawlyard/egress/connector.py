"""Makes aiohttp connectors that cannot dial what the guard refuses."""

import asyncio
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.resolver import ThreadedResolver

from crawlyard.egress.guard import EgressGuard


@dataclass(frozen=True)
class EgressPolicy:
    """The operator's rules for outgoing connections, in a form that can be sent to a worker."""

    allow_private: list[str] = field(default_factory=list)
    platform_endpoints: list[str] = field(default_factory=list)
    """`host:port` of each of the platform's own servers."""
    host_aliases: dict[str, str] = field(default_factory=dict)
    extra_certificates: str | None = None
    verifies_tls: bool = True


class EgressRefused(OSError):
    """The guard does not allow an address to be dialled."""

    ERRNO = 10_403
    """No system uses this number, so it marks a refusal even after aiohttp has rewrapped it."""

    def __init__(self, reason: str) -> None:
        super().__init__(self.ERRNO, reason)


def refusal_in(error: BaseException) -> str | None:
    """The guard's reason, if that is why a connection failed."""
    cause = getattr(error, "os_error", error)
    if isinstance(cause, EgressRefused):
        return cause.strerror
    # When a name has several addresses, aiohttp joins their errors into a plain OSError.
    if isinstance(cause, OSError) and cause.errno == EgressRefused.ERRNO:
        return str(cause).rpartition("] ")[2]
    return None


async def guarded_connector(policy: EgressPolicy) -> aiohttp.TCPConnector:
    """A connector that asks the guard about every address just before it dials."""
    guard = await guard_for(policy)

    # Unlike the resolver, this sees every address: literals, redirects and changed DNS answers.
    def open_socket(info: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = info
        if reason := guard.refusal(address[0], address[1]):
            raise EgressRefused(reason)
        return socket.socket(family, kind, protocol)

    resolver = AliasResolver(policy.host_aliases)
    return aiohttp.TCPConnector(
        limit=0, ssl=tls_for(policy), resolver=resolver, socket_factory=open_socket
    )


async def guard_for(policy: EgressPolicy) -> EgressGuard:
    return EgressGuard(policy.allow_private, await _resolve_endpoints(policy.platform_endpoints))


def tls_for(policy: EgressPolicy) -> ssl.SSLContext | bool:
    """The `ssl` argument with which aiohttp checks certificates as the policy says."""
    if not (policy.extra_certificates and policy.verifies_tls):
        return policy.verifies_tls
    return trusting(policy.extra_certificates)


@lru_cache(maxsize=4)
def trusting(extra_certificates: str | None) -> ssl.SSLContext:
    """A TLS context that trusts the system's authorities and these.

    It is shared, because loading the system's certificates blocks for tens of milliseconds.
    """
    return new_context(extra_certificates)


def new_context(extra_certificates: str | None) -> ssl.SSLContext:
    tls = ssl.create_default_context()
    if extra_certificates:
        # Bundles name their authorities in comments, in any script, but `cadata` must be ASCII.
        tls.load_verify_locations(cadata=extra_certificates.encode("ascii", "ignore").decode())
    return tls


async def _resolve_endpoints(endpoints: list[str]) -> set[tuple[str, int]]:
    found: set[tuple[str, int]] = set()
    for endpoint in endpoints:
        parts = urlsplit(f"//{endpoint}")
        with suppress(socket.gaierror):
            for *_, address in await asyncio.get_running_loop().getaddrinfo(
                parts.hostname, parts.port, type=socket.SOCK_STREAM
            ):
                host, port = str(address[0]), int(address[1])
                # A public web address, such as a cloud's S3, also serves other people's sites.
                if not (port in (80, 443) and ip_address(host).is_global):
                    found.add((host, port))
    return found


class AliasResolver(ThreadedResolver):
    """Answers aliases and the reserved names of RFC 6761 without asking DNS.

    The alias `*` stands for every other name.
    """

    def __init__(self, aliases: dict[str, str]) -> None:
        super().__init__()
        self._aliases = {name.lower(): address for name, address in aliases.items()}

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        name = host.rstrip(".")
        address = self._aliases.get(name, "127.0.0.1" if name.endswith(".localhost") else None)
        if address is None and name.endswith(".invalid"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        address = address or self._aliases.get("*")
        if address is None:
            return await super().resolve(host, port, family)
        found = socket.AF_INET6 if ":" in address else socket.AF_INET
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=found,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
        ]
