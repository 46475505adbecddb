"""Writes a command's results safely: whole files only, and no control codes to a terminal."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from crawlyard.errors import SetupError

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Removes the characters by which a site could steer a terminal. Tabs and newlines stay."""
    return _CONTROLS.sub("", text)


@contextmanager
def partial_file(output: Path) -> Iterator[IO[bytes]]:
    """Opens a file beside the output, which the caller renames once it is whole.

    Open it before the work begins, so that a bad path costs no fetch.
    """
    if output.exists() and not output.is_file():
        raise SetupError(f"Cannot write {output}: it is a directory or a device, not a file.")
    partial = output.with_name(f".{output.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with partial.open("wb") as file:
            yield file
    except OSError as error:
        raise SetupError(f"Cannot write {output}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()
