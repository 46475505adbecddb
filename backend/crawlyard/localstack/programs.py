"""Installs MongoDB, Valkey and Garage from conda-forge, into a cache that all instances share."""

import asyncio
import fcntl
import shutil
import sys
from pathlib import Path

from crawlyard.errors import SetupError

# A data directory depends on these series: raising one needs an upgrade path.
PACKAGES = {
    "mongod": "mongodb 8.0.*",
    "valkey-server": "valkey-server 9.1.*",
    "garage": "garage 2.2.*",
}


class Programs:
    """Finds each server's program in the cache, and installs it at its first use."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache

    def path(self, program: str) -> Path:
        return self._prefix(program) / "bin" / program

    def is_installed(self, program: str) -> bool:
        return (self._prefix(program) / ".complete").exists() and self.path(program).exists()

    async def install(self, *programs: str) -> None:
        if all(map(self.is_installed, programs)):
            return
        if sys.platform != "linux":
            raise SetupError("Crawlyard's servers run on Linux only.")
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
            with (self.cache / "install.lock").open("w") as lock:
                await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
                for program in programs:
                    if not self.is_installed(program):
                        await self._install(program)
        except OSError as error:
            raise SetupError(
                f"Cannot write to {self.cache} ({error.strerror}): set CRAWLYARD_CACHE_DIR."
            ) from None

    def _prefix(self, program: str) -> Path:
        return self.cache / "servers" / PACKAGES[program].removesuffix(".*").replace(" ", "-")

    async def _install(self, program: str) -> None:
        import rattler  # Slow to import, and needed once in a machine's life.

        prefix, package = self._prefix(program), PACKAGES[program]
        shutil.rmtree(prefix, ignore_errors=True)
        _say(f"Looking up {package} on conda-forge (first use only)")
        try:
            records = await rattler.solve(
                ["conda-forge"],
                [package],
                gateway=rattler.Gateway(cache_dir=self.cache / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            megabytes = sum(record.size or 0 for record in records) / 1e6
            _say(f"Downloading {package} and what it needs: {megabytes:.0f} MB")
            await rattler.install(records, prefix, cache_dir=self.cache / "packages")
        except Exception as error:
            reason = " ".join(str(error).split())[:200].rstrip(".")
            raise SetupError(f"Could not install {package} from conda-forge: {reason}.") from None
        (prefix / ".complete").touch()


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
