"""Three Debian documentation packages as one site, and wget to compare with.

Run as a module, it serves the site and prints its URL.
"""

import asyncio
import mimetypes
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from aiohttp import web

from tests.support.conda import CACHE, installed
from tests.support.debian import unpack

PACKAGES = {
    "python": "python3.11-doc",
    "postgresql": "postgresql-doc-15",
    "django": "python-django-doc",
}
INDEX = "".join(f'<a href="/{name}/index.html">{name}</a>\n' for name in PACKAGES).encode()


@cache
def folders():
    """The installed packages, or else copies unpacked into the cache, which needs no root."""
    for root in (Path("/"), CACHE / "debian"):
        found = {name: root / "usr/share/doc" / it / "html" for name, it in PACKAGES.items()}
        if all((folder / "index.html").exists() for folder in found.values()):
            return found
    unpack(CACHE / "debian", *PACKAGES.values())
    return found


def long_manual():
    """A PDF of 261 pages."""
    unpack(root := CACHE / "debian-reference", "debian-reference-en")
    return root / "usr/share/debian-reference/debian-reference.en.pdf"


def wget(site_url):
    """The start of a command. To wget any port is the same host, and Django's manual links to
    127.0.0.1:8000, so it is held to the site's own URL."""
    program = shutil.which("wget") or installed("wget 1.*") / "wget"
    options = ["--no-config", "--no-proxy", "--no-hsts", "--quiet", "-e", "robots=off"]
    return [str(program), *options, f"--accept-regex=^{site_url}"]


def served_bytes(path):
    """None where the site answers 404."""
    if path == "/":
        return INDEX
    _, name, rest = f"{path}/".split("/", 2)
    if name not in PACKAGES or ".." in rest:
        return None
    file = folders()[name] / rest
    file = file / "index.html" if file.is_dir() else file
    return file.read_bytes() if file.is_file() else None


@contextmanager
def serving(delay=0):
    folders()
    with subprocess.Popen(
        [sys.executable, "-m", __name__, str(delay)], stdout=subprocess.PIPE, text=True
    ) as site:
        try:
            yield site.stdout.readline().strip()
        finally:
            site.terminate()


def _serve(delay):
    cached = cache(served_bytes)

    async def answer(request):
        if delay:
            await asyncio.sleep(delay)
        body = cached(request.path)
        if body is None:
            return web.Response(status=404, text="Not found")
        mime = "text/html" if request.path.endswith("/") else mimetypes.guess_type(request.path)[0]
        return web.Response(body=body, content_type=mime or "application/octet-stream")

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
