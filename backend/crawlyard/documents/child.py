"""Runs one tool on one file. It ends with its standard input, so it never outlives its parent."""

import math
import os
import resource
import signal
import sys
import threading
from importlib import import_module

import orjson

from crawlyard.documents.child_protocol import Output, ToolRefused, ToolRequest, tool_broken


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _carry_out(request: ToolRequest, output: Output) -> None:
    try:
        runner = import_module(request.runner)
    except (ImportError, OSError) as error:
        raise tool_broken(f"{getattr(error, 'name', None) or 'a library'} is missing") from None
    if request.path:
        runner.run(request, output)
    else:
        output.facts(**runner.probe(request))


def _main() -> None:
    os.setpgrp()  # Not a session, since Linux weighs priorities only within one.
    output = Output(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # What a library prints is no answer.
    request = ToolRequest(**orjson.loads(sys.stdin.buffer.readline()))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.alarm(math.ceil(request.seconds) + 5)  # For a library that lets no other thread run.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _, most = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (request.memory_bytes, most))
    try:
        _carry_out(request, output)
    except ToolRefused as refusal:
        output.send("refusal", (refusal.code, str(refusal)))
    except Exception as error:
        output.send("crash", type(error).__name__)
    else:
        output.send("done")


if __name__ == "__main__":
    _main()
