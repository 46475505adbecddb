"""HTTP and SOCKS5 proxies that want a password, and lead every name to loopback."""

import base64
import select
import socket
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import quote, urlsplit

from tests.support.serving import start_serving, stop_serving

USER, PASSWORD = "crawler", "pr0xy/p@ss,word"


def _url(scheme, port):
    return f"{scheme}://{USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"


class Proxy(ThreadingTCPServer):
    daemon_threads, block_on_close = True, False

    def __init__(self, scheme):
        super().__init__(("127.0.0.1", 0), _Socks if scheme == "socks5" else _Http)
        self.url = _url(scheme, self.server_address[1])
        self.targets = []
        self.sources = set()
        """The ports from which it has connected, by which a site can tell its requests."""
        start_serving(self)

    def close(self):
        stop_serving(self)


class Proxies:
    """One proxy of each kind. `setting` names them, and pools with dead ones and wrong logins."""

    def __init__(self):
        self.live = live = {name: Proxy(name) for name in ("http", "socks5")}
        # Bound but not listening, so that no other server gets its port while the tests run.
        self._dead = socket.socket()
        self._dead.bind(("127.0.0.1", 0))
        dead = {name: _url(name, self._dead.getsockname()[1]) for name in live}
        entries = [f"{pool}={it.url}" for name, it in live.items() for pool in (name, "both")]
        entries += [f"dead-{name}={url}" for name, url in dead.items()]
        entries += [f"wrong-{name}={it.url.replace(USER, 'other')}" for name, it in live.items()]
        entries += [f"half-dead={url}" for url in (dead["socks5"], live["http"].url)]
        self.setting = ",".join(entries)

    def close(self):
        self._dead.close()
        for proxy in self.live.values():
            proxy.close()


class _Tunnel(StreamRequestHandler):
    rbufsize = 0

    def join(self, host, port, greeting=b"", first=b""):
        self.server.targets.append(host)
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as site:
            self.server.sources.add(site.getsockname()[1])
            self.wfile.write(greeting)
            site.sendall(first)
            other = {site: self.request, self.request: site}
            while data := (ready := select.select(other, [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)


class _Http(_Tunnel):
    def handle(self):
        first, *lines = iter(lambda: self.rfile.readline().rstrip(b"\r\n"), b"")
        login = b"Proxy-Authorization: Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode())
        method, target, _ = first.decode().split()
        if login not in lines:
            self.wfile.write(b"HTTP/1.1 407 Who are you\r\nContent-Length: 0\r\n\r\n")
        elif method == "CONNECT":
            host, _, port = target.rpartition(":")
            self.join(host, int(port), greeting=b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            url = urlsplit(target)
            kept = [it for it in lines if not it.startswith((b"Proxy-", b"Connection"))]
            head = [f"{method} {url.path} HTTP/1.1".encode(), *kept, b"Connection: close", b"", b""]
            self.join(url.hostname, url.port, first=b"\r\n".join(head))


class _Socks(_Tunnel):
    def handle(self):
        def counted(skip=0):
            return self.rfile.read(self.rfile.read(skip + 1)[-1])

        counted(1)
        self.wfile.write(b"\x05\x02")
        known = (counted(1), counted()) == (USER.encode(), PASSWORD.encode())
        self.wfile.write(b"\x01\x00" if known else b"\x01\x01")
        if known:
            host, port = counted(4).decode(), int.from_bytes(self.rfile.read(2))
            self.join(host, port, greeting=b"\x05\x00\x00\x01" + bytes(6))
