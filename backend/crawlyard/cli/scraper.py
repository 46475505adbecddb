"""`crawlyard scraper`: runs the scraper role alone."""

import socket
import tempfile
from pathlib import Path

from crawlyard.cli.signals import run_until_signalled
from crawlyard.errors import SetupError
from crawlyard.localstack.ports import listen
from crawlyard.logs import configure_logging
from crawlyard.scraper.server import serve_scraper
from crawlyard.settings import load_settings


def run_scraper(host: str, port: int, fd: int | None) -> None:
    settings = load_settings()
    configure_logging("scraper", settings.log_level)
    if settings.scraper_token is None:
        raise SetupError("Set CRAWLYARD_SCRAPER_TOKEN, the same here as for api and controller.")
    listener = listen(host, port) if fd is None else socket.socket(fileno=fd)
    # A scraper that starts again must find its old folder, to empty it. With a socket from
    # `serve`, the parent folder is that instance's own.
    name = "crawlyard-scraper" + ("" if fd is not None else f"-{listener.getsockname()[1]}")
    scratch = Path(settings.scratch_dir or tempfile.gettempdir()) / name
    token = settings.scraper_token.get_secret_value()
    run_until_signalled(serve_scraper(settings, token, listener, scratch))
