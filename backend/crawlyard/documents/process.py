"""Starts a child, takes what it says as it arrives, and kills it with all that it started."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import orjson
import structlog

from crawlyard.content.sandbox import BACKGROUND_NICENESS
from crawlyard.documents.child_protocol import MAX_LINE_BYTES, ToolRefused, ToolRequest
from crawlyard.settings import PREFIX

Ending = Literal["done", "full", "deadline", "died"]
_VARIABLES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENBLAS_NUM_THREADS": "1",  # Each thread's buffers would count towards the memory cap.
}


async def run_child(
    request: ToolRequest, take: Callable[[str, Any], bool], *, in_background: bool = False
) -> Ending:
    """Runs a request in a child, and hands each piece to `take` until that returns False.

    It returns how the child ended, or raises ToolRefused.
    """
    inherited = {name: it for name, it in os.environ.items() if not name.startswith(PREFIX)}
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "crawlyard.documents.child"),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,  # Libraries quote the document there.
        env=inherited | _VARIABLES,
        limit=MAX_LINE_BYTES,
    )
    assert child.stdin is not None
    assert child.stdout is not None
    try:
        if in_background:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, child.pid, BACKGROUND_NICENESS)
        child.stdin.write(orjson.dumps(request, option=orjson.OPT_APPEND_NEWLINE))
        async with asyncio.timeout(request.seconds):
            return await _listen(request, child.stdout, take)
    except TimeoutError:
        return "deadline"
    finally:
        with suppress(ProcessLookupError):
            child.kill()  # It may not have made its group yet.
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.stdin.close()
        await child.stdout.read()  # Until its pipes are empty, a process does not count as ended.
        await child.wait()


async def _listen(
    request: ToolRequest, lines: asyncio.StreamReader, take: Callable[[str, Any], bool]
) -> Ending:
    while True:
        try:
            kind, value = orjson.loads(await lines.readline())
        except ValueError:
            return "died"
        if kind == "done":
            return "done"
        if kind == "refusal":
            raise ToolRefused(*value)
        if kind == "crash":
            structlog.get_logger().warning("a tool failed", runner=request.runner, error=value)
            return "died"
        if not take(kind, value):
            return "full"
