"""Runs users' regexes in threads of their own, so that a slow pattern holds up nothing else."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


class RegexPool:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(4, "regex")

    async def run(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)
