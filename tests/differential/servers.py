"""Serves a case's bytes exactly as they are written, which no HTTP library would."""

import json
import os
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

from tests.differential.cases import CLOSE, PAGE, response
from tests.support.serving import start_serving, stop_serving
from tools.frontend import path_with_node

NOT_FOUND = response(b"Not found", status=b"HTTP/1.1 404 Not Found")
PIECE_SECONDS = 0.02
"""Long enough for a piece to arrive by itself, as a rule. No result depends on that."""


@dataclass
class Asked:
    method: str
    path: str
    headers: dict[str, bytes]
    """By lower-case name."""
    earlier: int
    """How many requests the connection has carried before."""


class OddServer(ThreadingTCPServer):
    daemon_threads, block_on_close, request_queue_size = True, False, 64

    def __init__(self, answers, tls=None, address="127.0.0.1"):
        super().__init__((address, 0), _Handler)
        self.answers = answers if isinstance(answers, dict) else {"/": answers}
        self.tls = tls
        self.port = self.server_address[1]
        self.requests = []
        start_serving(self)

    def close(self):
        stop_serving(self)


class Http2Server:
    """Node's server. `http1` is its answer to HTTP/1.1; with none, it fails the handshake."""

    def __init__(self, certificates, http1=None, issue=lambda it: it.leaf()):
        leaf = issue(certificates)
        pems = {"key": leaf.key_pem.decode(), "cert": leaf.pem.decode()}
        self._process = subprocess.Popen(
            ["node", Path(__file__).with_name("http2_server.cjs")],
            env=os.environ | {"PATH": path_with_node()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        with self._process.stdin as settings:
            json.dump({**pems, "page": PAGE.decode(), "http1": http1}, settings)
        self.port = int(self._process.stdout.readline())

    def close(self):
        with self._process:
            self._process.kill()


class _Handler(BaseRequestHandler):
    def handle(self):
        connection, tls = self.request, self.server.tls
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError, ValueError):  # Clients hang up, or speak another protocol.
            connection = tls.wrap_socket(connection, server_side=True) if tls else connection
            with connection, connection.makefile("rb") as incoming:
                earlier = 0
                while self._answer(connection, _read(incoming, earlier)):
                    earlier += 1

    def _answer(self, connection, asked):
        """Answers one request, and says whether the connection stays open."""
        self.server.requests.append(asked)
        answer = self.server.answers.get(asked.path, NOT_FOUND)
        answer = answer(asked) if callable(answer) else answer
        for number, piece in enumerate(answer if isinstance(answer, list) else [answer]):
            time.sleep(PIECE_SECONDS if number else 0)
            if piece is CLOSE:
                return False
            connection.sendall(piece)
        return True


def _read(incoming, earlier):
    first, *lines = iter(lambda: incoming.readline().rstrip(b"\r\n"), b"")
    method, path, _ = first.decode("latin-1").split(" ")
    fields = (line.partition(b":") for line in lines)
    headers = {name.decode().lower(): value.strip() for name, _, value in fields}
    incoming.read(int(headers.get("content-length", 0)))
    return Asked(method, path, headers, earlier)
