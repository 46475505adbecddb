"""Waits with deadlines, for what other processes do."""

import asyncio
import time

WITHOUT_SIGN_SECONDS = 5


def _pause(waited):
    """Grows with the wait: a look costs the servers CPU time, which the awaited work needs."""
    return min(0.05 + waited / 8, 0.5)


def eventually(check, seconds=120, interval=None, sign=None):
    """The first true value that `check` gives. Set `interval` to catch a state that soon passes.

    `sign` is a cheaper check. While it is false, `check` is made only every few seconds.
    """
    began = checked = time.monotonic()
    value = None
    while True:
        if sign is None or sign() or time.monotonic() - checked > WITHOUT_SIGN_SECONDS:
            if value := check():
                return value
            checked = time.monotonic()
        waited = time.monotonic() - began
        assert waited < seconds, f"still {value!r} after {seconds} s: {check}"
        time.sleep(interval or _pause(waited))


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
