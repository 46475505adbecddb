"""Makes a Document, and writes one of its formats to standard output or a file."""

import asyncio
import base64
import json
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from pathlib import Path

import uvloop

from crawlyard.cli.output import partial_file, printable
from crawlyard.cli.signals import on_stop_signal
from crawlyard.errors import SetupError
from crawlyard.protocol.scraping import Document


def write_document(
    make: Callable[[], Awaitable[Document]], name: str, output: Path | None, *, as_json: bool
) -> None:
    with partial_file(output) if output else nullcontext() as file:
        try:
            document = uvloop.run(_until_signalled(make))
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
        if name not in document:
            raise SetupError(document.get("warning") or f"The page gave no {name}.")
        for warning in filter(None, (document["metadata"].get("error"), document.get("warning"))):
            print(printable(f"crawlyard: warning: {warning}"), file=sys.stderr)
        content = _content(document, name, as_json=as_json)
        if file and output:
            file.write(content)
            file.flush()
            Path(file.name).replace(output)
        else:
            _print(content)


async def _until_signalled(make: Callable[[], Awaitable[Document]]) -> Document:
    task = asyncio.current_task()
    assert task is not None
    on_stop_signal(lambda: task.cancelling() or task.cancel())
    return await make()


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
    """Prints without control codes, also to a pipe, because that often ends at a terminal."""
    try:
        sys.stdout.buffer.write(printable(content.decode()).encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        # Or Python would try once more on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise SetupError(f"Cannot write the output: {error.strerror}.") from None
