"""`crawlyard scrape`: one page, to standard output or a file."""

import asyncio
import base64
import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import uvloop

from crawlyard.cli.allow_private import SERVER_DECIDES, allowing
from crawlyard.cli.output_file import replacing
from crawlyard.cli.remote import Login, logged_in
from crawlyard.cli.signals import on_stop_signal
from crawlyard.cli.terminal import printable
from crawlyard.errors import SetupError
from crawlyard.logs import configure_logging
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document
from crawlyard.settings import load_settings


def run_scrape(
    url: str,
    options: ScrapeOptions,
    output: Path | None,
    login: Login | None,
    allow_private: list[str],
    *,
    as_json: bool,
) -> None:
    name = options.formats[0].type
    if login and allow_private:
        raise SetupError(SERVER_DECIDES)
    if name == "screenshot" and options.lane == "http":
        raise SetupError("A screenshot needs the browser, which --renderer http rules out.")
    if name == "screenshot" and not (output or as_json):
        raise SetupError("A screenshot is a PNG file: name it with -o.")
    configure_logging("scrape", "error")
    with replacing(output) if output else nullcontext() as file:
        try:
            document = uvloop.run(_fetch(url, options, login, allow_private))
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
        _check(document, name)
        content = _content(document, name, as_json=as_json)
        if file and output:
            file.write(content)
            file.flush()
            Path(file.name).replace(output)
        else:
            _print(content)


async def _fetch(
    url: str, options: ScrapeOptions, login: Login | None, allow_private: list[str]
) -> Document:
    task = asyncio.current_task()
    assert task is not None
    on_stop_signal(lambda: task.cancelling() or task.cancel())
    if login:
        asked = {"url": url, **options.model_dump(exclude_unset=True)}
        async with logged_in(login) as remote:
            return dict(await remote.post("/scrape", asked))
    from crawlyard.cli.scrape_here import scrape_here  # Slow to import, and --server needs none.

    return await scrape_here(url, options, load_settings(**allowing(allow_private)))


def _check(document: Document, name: str) -> None:
    metadata = document["metadata"]
    if metadata["statusCode"] >= 400:
        raise SetupError(f"{metadata['url']} answered with status {metadata['statusCode']}.")
    if name not in document:
        raise SetupError(document.get("warning") or f"The page gave no {name}.")
    for warning in filter(None, (metadata.get("error"), document.get("warning"))):
        print(printable(f"crawlyard: warning: {warning}"), file=sys.stderr)


def _content(document: Document, name: str, *, as_json: bool) -> bytes:
    if as_json:
        text = json.dumps(document, indent=2)
    elif name == "screenshot":
        return base64.b64decode(document[name].partition(",")[2])
    else:
        text = document[name] if isinstance(document[name], str) else "\n".join(document[name])
    ending = "\n" if text and not text.endswith("\n") else ""
    return (text + ending).encode(errors="replace")


def _print(content: bytes) -> None:
    """A pipe is filtered too, because it often ends at a terminal."""
    try:
        sys.stdout.buffer.write(printable(content.decode()).encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        # Or Python would try once more on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise SetupError(f"Cannot write the output: {error.strerror}.") from None
