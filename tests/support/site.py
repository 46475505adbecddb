"""A small website on loopback that can misbehave, and remembers what it was asked."""

import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.serving import start_serving, stop_serving


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    mime: str | None = "text/html"
    headers: dict = field(default_factory=dict)


@dataclass
class SeenRequest:
    host: str
    path: str
    headers: object
    body: bytes
    at: float
    port: int
    """The client's."""


def page(*links, title="A page", extra=""):
    anchors = "".join(f'<a href="{link}">link</a>' for link in links)
    return Reply(f"<!doctype html><title>{title}</title>{anchors}{extra}")


def redirect(to, status=301):
    return Reply(status=status, headers={"Location": to})


def come_back_later():
    """Keeps a run going, with no request in flight that a stop would wait for."""
    return Reply(status=503, headers={"Retry-After": 600})


def image(name="image"):
    return Reply(b"\x89PNG" + name.encode(), mime="image/png")


class Gate:
    """Keeps requests waiting until it is released."""

    def __init__(self):
        self.reached = threading.Event()
        self.opened = threading.Event()

    def wait_until_reached(self):
        assert self.reached.wait(200), "the gated URL was never requested"

    def release(self):
        self.opened.set()


class Site:
    """A route is a Reply, or a function of the handler that returns one or writes its own."""

    def __init__(self, tls=None, address="127.0.0.1", port=0):
        self.routes = {}
        self.fallback = Reply("<title>Not found</title>", 404)
        self.delay = 0
        self.requests = []
        self.most_at_once = 0
        self.closing = threading.Event()
        self._at_once = 0
        self._lock = threading.Lock()
        self._gates = {}
        self._going = threading.Event()
        self._going.set()
        self._server = _Server((address, port), _Handler)
        self._server.site = self
        self._scheme = "https" if tls else "http"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        start_serving(self._server)

    def url(self, path="/", host="a.test"):
        return f"{self._scheme}://{host}:{self.port}{path}"

    def serve(self, routes):
        """Keys are paths, or `host/path` for one host only."""
        self.routes.update(routes)
        return self.url()

    def serve_pages(self, count, images=False):
        """A front page that links to `count` more. Returns all their paths."""
        paths = [f"/page/{number:04}" for number in range(count)]
        self.routes["/"] = page(*paths)
        for path in paths:
            self.routes[path] = page(title=path, extra=f'<img src="{path}.png">' * images)
            self.routes[f"{path}.png"] = image(path)
        return ["/", *paths]

    def hold(self, path):
        return self._gates.setdefault(path, Gate())

    @contextmanager
    def paused(self, gate=None):
        """No request is answered meanwhile. Afterwards the gate is open too."""
        self._going.clear()
        try:
            yield
        finally:
            self._going.set()
            if gate:
                gate.release()

    def hits(self, path):
        return sum(asked.path == path for asked in self.requests)

    def close(self):
        self.closing.set()
        for gate in self._gates.values():
            gate.release()
        stop_serving(self._server)

    def answer(self, handler):
        host = handler.headers.get("Host", "").partition(":")[0]
        path = handler.requestline.split()[1]
        handler.body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        with self._lock:
            self.requests.append(
                SeenRequest(
                    host,
                    path,
                    handler.headers,
                    handler.body,
                    time.monotonic(),
                    handler.client_address[1],
                )
            )
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            if gate := self._gates.get(path):
                gate.reached.set()
                gate.opened.wait()
            self._going.wait()
            self.closing.wait(self.delay)
            route = self.routes.get(host + path) or self.routes.get(path) or self.fallback
            return route(handler) if callable(route) else route
        finally:
            with self._lock:
                self._at_once -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # Crawlers hang up.
            super().handle()

    def do_GET(self):
        reply = self.server.site.answer(self)
        if reply is None:
            self.close_connection = True
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.begin(reply.mime, len(body), reply.status, reply.headers)
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def begin(self, mime, length=None, status=200, headers=()):
        self.send_response(status)
        for name, value in {
            "Content-Type": mime,
            "Content-Length": length,
            **dict(headers),
        }.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
