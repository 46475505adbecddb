"""Opens listening sockets, and finds free ports for the servers that open their own."""

import errno
import random
import socket

from crawlyard.errors import SetupError

# Below the range from which the kernel gives ports to outgoing connections.
_QUIET_PORTS = (20_000, 32_000)
_handed_out: set[int] = set()


def listen(host: str, port: int, flag: str = "--port") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} on {host} is already in use: choose another with {flag}."
            ) from None
        reason = str(error.strerror).partition(" (")[0]
        raise SetupError(f"Cannot listen on {host} port {port}: {reason}.") from None


def free_port(preferred: int = 0) -> int:
    port = preferred or random.randrange(*_QUIET_PORTS)
    while port in _handed_out - {preferred} or not _is_free(port):
        port = random.randrange(*_QUIET_PORTS)
    _handed_out.add(port)
    return port


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
