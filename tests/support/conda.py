"""Programs that tests need, installed from conda-forge into the user cache on first use."""

import asyncio
import fcntl
import hashlib

from crawlyard.settings import Settings

CACHE = Settings().cache / "test-data"


def installed(*specs):
    """The folder that holds their programs."""
    digest = hashlib.sha256(repr(specs).encode()).hexdigest()[:8]
    prefix = CACHE / f"{specs[0].split()[0]}-{digest}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            asyncio.run(_install(specs, prefix))
            (prefix / ".complete").touch()
    return prefix / "bin"


async def _install(specs, prefix):
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        list(specs),
        gateway=rattler.Gateway(cache_dir=CACHE.parent / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=CACHE.parent / "packages", show_progress=False)
