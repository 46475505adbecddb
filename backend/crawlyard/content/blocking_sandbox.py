"""A sandbox for code that blocks. It can also stream what a function reads from a large file.

The child asks for each range of the file, so it needs no address and no password.
"""

import io
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, TypeVar

from crawlyard.archive.untrusted import CHUNK_BYTES, BadArchive, RangeReader
from crawlyard.content.sandbox import TooCostly
from crawlyard.content.sandbox_child import LENGTH, frame

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Range:
    start: int
    length: int


@dataclass(frozen=True)
class _Yielded:
    value: Any


class BlockingSandbox:
    """Runs functions in one child process with limits, for a caller that has no event loop."""

    def __init__(self, cpu_seconds: float, memory_bytes: int) -> None:
        self._cpu_seconds = cpu_seconds
        self._arguments = (str(cpu_seconds), str(memory_bytes), __name__)
        self._child: subprocess.Popen[bytes] | None = None

    def run(self, call: Callable[[], Result]) -> Result:
        """Runs `call` in the child and returns its result. Both must be picklable."""
        result: Result = self._exchange(call)
        return result

    def stream(
        self, reader: Callable[[IO[bytes]], Iterator[Result]], file: IO[bytes]
    ) -> Iterator[Result]:
        """Runs `reader` on a file in the child, and yields what it yields.

        The limit on CPU time starts again with each range read and each value given.
        """
        size = file.seek(0, io.SEEK_END)
        reply = self._exchange(partial(_serve_stream, reader, size, self._cpu_seconds))
        while reply is not None:
            if isinstance(reply, BadArchive):
                raise reply
            if isinstance(reply, _Range):
                file.seek(reply.start)
                reply = self._exchange(file.read(reply.length))
            else:
                yield reply.value
                reply = self._exchange(None)

    def interrupt(self) -> None:
        """Ends the call in progress with TooCostly. Another thread may call this."""
        if child := self._child:
            child.kill()

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()
            with suppress(BrokenPipeError), child:
                pass

    def _exchange(self, message: object) -> Any:
        child = self._child = self._child or subprocess.Popen(
            [sys.executable, "-P", "-m", "crawlyard.content.sandbox_child", *self._arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            return _ask(message, child.stdin, child.stdout)
        except (BrokenPipeError, EOFError):
            self.close()
            raise TooCostly from None


def _ask(message: object, to: IO[bytes], replies: IO[bytes]) -> Any:
    """Sends a message to the other process and waits for its reply."""
    to.write(frame(message))
    to.flush()
    header = replies.read(LENGTH.size)
    size = LENGTH.unpack(header)[0] if len(header) == LENGTH.size else 0
    data = replies.read(size)
    if not size or len(data) < size:
        raise EOFError
    return pickle.loads(data)


def _serve_stream(
    reader: Callable[[IO[bytes]], Iterator[Any]], size: int, cpu_seconds: float
) -> BadArchive | None:
    """The child's side of `stream`. It returns damage as a value, since errors end the child."""

    def ask(message: object) -> Any:
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        try:
            return _ask(message, sys.stdout.buffer, sys.stdin.buffer)
        except EOFError:
            sys.exit()

    def read(start: int, length: int) -> bytes:
        data: bytes = ask(_Range(start, min(length, CHUNK_BYTES)))
        return data

    try:
        for value in reader(io.BufferedReader(RangeReader(read, size), CHUNK_BYTES)):
            ask(_Yielded(value))
    except BadArchive as error:
        return error
    return None
