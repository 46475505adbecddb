"""Runs the api on sockets that are already open."""

import gc
import socket

import uvicorn

from crawlyard.api.app import create_app
from crawlyard.wiring import Wiring

KEEP_ALIVE_SECONDS = 620
"""Longer than a proxy keeps an idle connection: Traefik 90 s, Google's load balancers 600 s.
If the api closed first, a request could be sent as it does so, and get a 502."""


async def serve_api(
    wiring: Wiring,
    listener: socket.socket,
    for_replay: socket.socket | None = None,
) -> None:
    """Until SIGTERM or SIGINT."""
    config = uvicorn.Config(
        create_app(wiring, for_replay.getsockname()[1] if for_replay else None),
        http="httptools",
        ws="websockets-sansio",
        ws_max_size=2**17,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=3,
    )
    config.load()
    gc.freeze()  # Or each full collection would walk every route and schema, for 0.2 s.
    await uvicorn.Server(config).serve([listener, *filter(None, [for_replay])])
