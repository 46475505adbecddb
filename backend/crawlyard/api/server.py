import gc
import socket

import uvicorn

from crawlyard.actions.platform import Platform
from crawlyard.api.app import create_app


async def serve_api(
    platform: Platform, listener: socket.socket, for_replay: socket.socket | None = None
) -> None:
    """Until SIGTERM or SIGINT."""
    config = uvicorn.Config(
        create_app(platform, for_replay.getsockname()[1] if for_replay else None),
        http="httptools",
        ws="websockets-sansio",
        ws_max_size=2**17,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    config.load()
    gc.freeze()  # Or each full collection would walk every route and schema, for 0.2 s.
    await uvicorn.Server(config).serve([listener, *filter(None, [for_replay])])
