"""Runs the search role: `crawlyard search`."""

import gc
import socket
import sys
from pathlib import Path

from crawlyard.actions.connect import connect
from crawlyard.cli.signals import run_until_signalled
from crawlyard.errors import SetupError
from crawlyard.localstack.ports import listen
from crawlyard.logs import configure_logging
from crawlyard.search.indexer import Indexer
from crawlyard.search.server import Searches, serve_search
from crawlyard.settings import load_settings


def run_search(folder: Path, host: str, port: int, fd: int | None) -> None:
    settings = load_settings()
    configure_logging("search", settings.log_level)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot keep indexes in {folder}: {error.strerror}.") from None
    listener = listen(host, port) if fd is None else socket.socket(fileno=fd)
    # A search gives up the interpreter for each hit, and must soon get it back from the indexer.
    sys.setswitchinterval(0.0005)

    async def main() -> None:
        async with connect(settings) as wiring:
            gc.freeze()
            indexer = wiring.make(Indexer, folder)
            await serve_search(wiring.make(Searches, indexer), indexer, listener)

    run_until_signalled(main())
