"""Real nginx in front of folders, with its own ETags, dates and answers to conditional requests."""

import socket
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from crawlyard.localstack.ports import free_port
from tests.support.conda import CACHE
from tests.support.debian import unpack
from tests.support.waiting import eventually

TYPES = "text/html html; text/css css; text/javascript js; image/png png; image/svg+xml svg;"


@dataclass
class Served:
    url: str
    log: Path

    def bytes_sent(self):
        """Heads included."""
        return sum(map(int, self.log.read_text().split()))


@contextmanager
def serving(folder, index, folders, gzip=False):
    """`index` is the front page, and `folders` are by the name under which each is served."""
    unpack(root := CACHE / "nginx", "nginx")
    (folder / "index.html").write_bytes(index)
    port, log = free_port(), folder / "sent.log"
    places = "".join(f"location /{name}/ {{ alias {it}/; }}" for name, it in folders.items())
    bodies = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{"
        f"log_format sent $bytes_sent; access_log {log} sent; log_not_found off;"
        f"types {{ {TYPES} }} gzip {'on' if gzip else 'off'};"
        f"{''.join(f'{it}_temp_path {folder}/{it};' for it in bodies)}"
        f"server {{ listen 127.0.0.1:{port}; root {folder}; {places} }} }}"
    )

    def listens():
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return True

    argv = [root / "usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
    with subprocess.Popen(argv) as server:
        try:
            eventually(listens)
            yield Served(f"http://127.0.0.1:{port}/", log)
        finally:
            server.terminate()
