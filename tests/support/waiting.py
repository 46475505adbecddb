import asyncio
import time


def eventually(check, seconds=120, interval=0.05):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s: {check}"
        time.sleep(interval)
    return value


async def until(check, seconds=60):
    async with asyncio.timeout(seconds):
        while not (value := await check()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return value


def throughout(check, seconds, interval=0.05):
    """For showing that something does not happen."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert check()
        time.sleep(interval)
