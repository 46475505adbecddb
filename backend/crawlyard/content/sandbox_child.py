"""The child of a `Sandbox`. It ends with its standard input, so it never outlives its parent."""

import os
import pickle
import resource
import signal
import struct
import sys
from collections.abc import Callable
from importlib import import_module

LENGTH = struct.Struct("<Q")


def frame(value: object) -> bytes:
    """A value as it crosses the pipe: its length, then its pickle."""
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def call_each(calls: list[Callable[[], object]]) -> list[object]:
    return [call() for call in calls]


def _serve(cpu_seconds: float, memory_bytes: int) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    calls, replies = sys.stdin.buffer, sys.stdout.buffer
    while len(header := calls.read(LENGTH.size)) == LENGTH.size:
        # Unhandled, this signal ends the process even inside a C library. It counts CPU time, so
        # a busy machine does not set it off.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        try:
            reply = frame(pickle.loads(calls.read(*LENGTH.unpack(header)))())
        except Exception as error:
            sys.exit(f"A sandboxed call failed: {error!r:.200}")
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    # Out of Ctrl-C's reach. Not a session, since Linux weighs priorities only within one.
    os.setpgrp()
    import_module(sys.argv[3])
    _serve(float(sys.argv[1]), int(sys.argv[2]))
