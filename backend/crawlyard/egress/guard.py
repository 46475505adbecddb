"""Decides whether an address and a port may be dialled. It does no I/O."""

from collections.abc import Collection, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address
_NAT64 = ip_network("64:ff9b::/96")
_IPV4_COMPATIBLE = ip_network("::/96")
_ALSO_INTERNAL = tuple(map(ip_network, ("fec0::/10", "64:ff9b:1::/48", "192.0.0.0/24")))


class EgressGuard:
    """Refuses private addresses unless they are allowed, and the platform's own servers always."""

    def __init__(
        self, allow_private: Iterable[str] = (), platform: Collection[tuple[str, int]] = ()
    ) -> None:
        """Takes the allowed networks, and the address and port of each platform server."""
        self._allowed = [ip_network(network) for network in allow_private]
        self._platform = [(_dialled(address), port) for address, port in platform]

    def refusal(self, address: str, port: int) -> str | None:
        """Why this may not be dialled, or None if it may."""
        target = _dialled(address)
        if self._is_platform(target, port):
            return f"{address} port {port} belongs to Crawlyard itself, and is never crawled"
        if target.is_unspecified or target.is_multicast:
            return f"{address} is not the address of a host, even with --allow-private"
        if _is_public(target) or any(target in network for network in self._allowed):
            return None
        return (
            f"{target} is a private address; to allow it, start Crawlyard with "
            f"--allow-private {ip_network(target)} or set CRAWLYARD_ALLOW_PRIVATE"
        )

    def _is_platform(self, target: Address, port: int) -> bool:
        for address, own_port in self._platform:
            # A server on the wildcard address answers on every address of the machine.
            anywhere = address.is_unspecified and not _is_public(target)
            on_loopback = address.is_loopback and target.is_loopback
            if port == own_port and (target == address or anywhere or on_loopback):
                return True
        return False


def _dialled(text: str) -> Address:
    """The host that packets reach: several IPv6 forms only wrap an IPv4 address."""
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv4Address) or address.is_loopback or address.is_unspecified:
        return getattr(address, "ipv4_mapped", None) or address
    if address in _NAT64 or address in _IPV4_COMPATIBLE:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    return address.is_global and not any(address in network for network in _ALSO_INTERNAL)
