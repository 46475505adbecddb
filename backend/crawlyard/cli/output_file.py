import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from crawlyard.errors import SetupError


@contextmanager
def replacing(output: Path) -> Iterator[IO[bytes]]:
    """A file beside the output. It is opened first, so that a bad path costs no fetch."""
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
