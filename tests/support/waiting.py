"""Waits with deadlines, for what other processes do."""

import asyncio
import time


def _pause(waited):
    """Grows with the wait: a look costs the servers CPU time, which the awaited work needs."""
    return min(0.05 + waited / 8, 0.5)


def eventually(check, seconds=120, interval=None):
    """The first true value that `check` gives. Set `interval` to catch a state that soon passes."""
    began = time.monotonic()
    while not (value := check()):
        waited = time.monotonic() - began
        assert waited < seconds, f"still {value!r} after {seconds} s: {check}"
        time.sleep(interval or _pause(waited))
    return value


async def until(check, seconds=60):
    """The first true value that awaiting `check` gives."""
    began = time.monotonic()
    async with asyncio.timeout(seconds):
        while not (value := await check()):  # noqa: ASYNC110
            await asyncio.sleep(_pause(time.monotonic() - began))
    return value


def throughout(check, seconds, interval=0.1):
    """Asserts that `check` stays true, to show that something does not happen."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert check()
        time.sleep(interval)
