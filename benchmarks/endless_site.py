"""A site of any size, in a process of its own. `/COUNT/0` leads to so many pages of 2 kB."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvloop
from aiohttp import web

LINKS = 10


@contextmanager
def serving() -> Iterator[str]:
    argv = [sys.executable, "-m", __name__]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as site:
        try:
            yield site.stdout.readline().strip()
        finally:
            site.terminate()


async def _page(request: web.Request) -> web.Response:
    count, number = (int(request.match_info[it]) for it in ("count", "number"))
    children = range(number * LINKS + 1, min(number * LINKS + LINKS + 1, count))
    others = (number * 7919 * it % (number + 1) for it in range(LINKS))
    links = "".join(f'<a href="{it}">Page {it}</a> ' for it in (*children, *others))
    words = " ".join(f"word{number * it % 9973}" for it in range(200))
    text = f"<!doctype html><title>Page {number}</title><p>{words}<p>{links}"
    return web.Response(text=text, content_type="text/html")


if __name__ == "__main__":
    app = web.Application()
    app.router.add_get("/{count}/{number}", _page)
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None, loop=uvloop.new_event_loop())
