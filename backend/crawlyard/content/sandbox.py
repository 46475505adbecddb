"""Runs functions on untrusted input in child processes, within limits on CPU time and memory."""

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, Self, TypeVar

from crawlyard.content.sandbox_child import LENGTH, call_each, frame

MAX_CHILDREN = 2
BACKGROUND_NICENESS = 10
PATIENCE_SECONDS = 1
"""A second child starts only when the first has kept a call waiting this long."""

Result = TypeVar("Result")
BATCH_CALLS = 8
_Outcome = asyncio.Future[list[Any]]
"""The result alone in a list. Empty if its batch has failed."""


class TooCostly(Exception):
    """The call passed a limit, or crashed."""


class Sandbox:
    """A few child processes that each run one call at a time, and are replaced when they die."""

    def __init__(
        self, cpu_seconds: float, memory_bytes: int, preload: str, *, in_background: bool = False
    ) -> None:
        """Sets the limits. `preload` names a module that each child imports before its first call.

        Children `in_background` start only when needed, and give way to other processes.
        """
        self._in_background = in_background
        self._arguments = (str(cpu_seconds), str(memory_bytes), preload)
        self._children: set[Process] = set()
        self._places = 1
        self._idle: asyncio.Queue[Process | None] = asyncio.Queue()
        """None is a place whose child has yet to be started."""

    async def __aenter__(self) -> Self:
        self._idle.put_nowait(None if self._in_background else await self._start())
        return self

    async def __aexit__(self, *_: object) -> None:
        children = list(self._children)
        for child in children:
            self._kill(child)
        await asyncio.gather(*(child.wait() for child in children))

    async def run(self, call: Callable[[], Result]) -> Result:
        """Runs `call` in a child and returns its result, or raises TooCostly.

        Both must be picklable.
        """
        child = await self._take()
        try:
            child = child or await self._start()
            assert child.stdin is not None
            assert child.stdout is not None
            child.stdin.write(frame(call))
            (size,) = LENGTH.unpack(await child.stdout.readexactly(LENGTH.size))
            result: Result = pickle.loads(await child.stdout.readexactly(size))
        except BaseException as error:
            if child:
                self._kill(child)  # After a cancelled call, its reply would go to the next caller.
            self._idle.put_nowait(None)
            if isinstance(error, asyncio.IncompleteReadError):
                raise TooCostly from None
            raise
        self._idle.put_nowait(child)
        return result

    async def _take(self) -> Process | None:
        timer = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._add_place)
        try:
            child = await self._idle.get()
        finally:
            timer.cancel()
        if child and child.returncode is not None:  # Killed from outside, through no call's fault.
            self._children.discard(child)
            return None
        return child

    def _add_place(self) -> None:
        if self._places < MAX_CHILDREN:
            self._places += 1
            self._idle.put_nowait(None)

    async def _start(self) -> Process:
        argv = [sys.executable, "-P", "-m", "crawlyard.content.sandbox_child", *self._arguments]
        child = await asyncio.create_subprocess_exec(*argv, stdin=PIPE, stdout=PIPE)
        self._children.add(child)
        if self._in_background:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, child.pid, BACKGROUND_NICENESS)
        return child

    def _kill(self, child: Process) -> None:
        self._children.discard(child)
        with suppress(ProcessLookupError):
            child.kill()


class BatchingSandbox(Sandbox):
    """Runs the calls that are waiting at the same moment in one exchange with a child."""

    def __init__(self, cpu_seconds: float, memory_bytes: int, preload: str) -> None:
        super().__init__(cpu_seconds, memory_bytes, preload)
        self._turns = asyncio.Semaphore(MAX_CHILDREN)
        self._waiting: dict[_Outcome, Callable[[], Any]] = {}

    async def run_among_others(self, call: Callable[[], Result]) -> Result:
        """Runs a call in a batch. Only a call that is too costly on its own raises TooCostly."""
        outcome: _Outcome = asyncio.Future()
        self._waiting[outcome] = call
        try:
            async with self._turns:
                if outcome in self._waiting and len(self._waiting) > 1:
                    await self._run_batch(outcome)
                elif self._waiting.pop(outcome, None):
                    return await self.run(call)
        finally:
            self._waiting.pop(outcome, None)
        results: list[Result] = await outcome
        return results[0] if results else await self.run(call)

    async def _run_batch(self, first: _Outcome) -> None:
        batch = {first: self._waiting.pop(first)}
        batch |= {it: self._waiting.pop(it) for it in list(islice(self._waiting, BATCH_CALLS - 1))}
        results: list[Any] = []
        try:
            with suppress(TooCostly):
                results = await self.run(partial(call_each, list(batch.values())))
        finally:
            for at, outcome in enumerate(batch):
                if not outcome.cancelled():
                    outcome.set_result(results[at : at + 1])
