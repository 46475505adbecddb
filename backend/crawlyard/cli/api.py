"""Runs the api role: `crawlyard api`."""

import socket
import sys
from contextlib import suppress

import uvloop

from crawlyard.actions.accounts.bootstrap import Bootstrap
from crawlyard.actions.connect import connect
from crawlyard.api.server import serve_api
from crawlyard.localstack.ports import listen
from crawlyard.logs import configure_logging
from crawlyard.settings import load_settings


def run_api(host: str, port: int, fd: int | None, replay_fd: int | None = None) -> None:
    settings = load_settings()
    configure_logging("api", settings.log_level)
    listener = listen(host, port) if fd is None else socket.socket(fileno=fd)
    for_replay = None if replay_fd is None else socket.socket(fileno=replay_fd)

    async def main() -> None:
        async with connect(settings) as wiring:
            if password := await wiring.get(Bootstrap).bootstrap():
                print(f"Superuser: {settings.admin_email} {password}", file=sys.stderr, flush=True)
            await serve_api(wiring, listener, for_replay)

    with suppress(KeyboardInterrupt):
        uvloop.run(main())
