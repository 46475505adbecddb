"""Builds and checks the web UI, with the machine's Node or with one from conda-forge.

frontend.py install | build | lint | format | client
"""

import asyncio
import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "frontend"
BUILT = ROOT / "backend/crawlyard/webui"
CLIENT = SOURCE / "src/api/schema.d.ts"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crawlyard/build"
OLDEST_NODE, OLDEST_NPM = (22, 12), (11,)
OLDEST_NODE_20 = (20, 19)
BUILDS_KEPT = 10


def npm(*arguments: str | Path, cwd: Path = SOURCE) -> None:
    environment = {**os.environ, "PATH": path_with_node()}
    command = ["npm", "--loglevel=error", "--no-update-notifier", *arguments]
    subprocess.run(command, cwd=cwd, env=environment, check=True)


def has_node() -> bool:
    node = _version("node")
    return (node >= OLDEST_NODE or OLDEST_NODE_20 <= node < (21,)) and _version("npm") >= OLDEST_NPM


def is_built() -> bool:
    mark = BUILT / "DIGEST"
    return mark.exists() and mark.read_text() == _digest()


def build() -> None:
    """Builds the UI into the package, or copies a cached build of the same sources."""
    if is_built():
        return
    digest = _digest()
    kept = CACHE / f"ui-{digest[:24]}"
    if not kept.exists():
        _install(for_checks=False)
        npm("run", "--silent", "build")
        (SOURCE / "dist/DIGEST").write_text(digest)
    with _cache_lock():
        if not kept.exists():
            shutil.copytree(SOURCE / "dist", CACHE / "new", dirs_exist_ok=True)
            (CACHE / "new").rename(kept)
        kept.touch()
        shutil.rmtree(BUILT, ignore_errors=True)
        shutil.copytree(kept, BUILT)
        for old in sorted(CACHE.glob("ui-*"), key=lambda it: -it.stat().st_mtime)[BUILDS_KEPT:]:
            shutil.rmtree(old)


def lint() -> None:
    """Checks that the API client is current, then the style, import layers and types."""
    if _generated_client() != CLIENT.read_text():
        sys.exit(f"{CLIENT.relative_to(ROOT)} is out of date. Run `make client`.")
    npm("run", "--silent", "lint")


def reformat() -> None:
    _install(for_checks=True)
    npm("run", "--silent", "format")


def write_client() -> None:
    CLIENT.write_text(_generated_client())


def _generated_client() -> str:
    from crawlyard.api.app import describe_api

    _install(for_checks=True)
    with TemporaryDirectory() as folder:
        document, client = Path(folder, "openapi.json"), Path(folder, "schema.d.ts")
        document.write_text(json.dumps(describe_api()))
        npm("run", "--silent", "client", "--", document, "--output", client)
        return client.read_text()


def _install(for_checks: bool) -> None:
    mark = SOURCE / "node_modules/.installed"
    lock = hashlib.sha256((SOURCE / "package-lock.json").read_bytes()).hexdigest()
    wanted = f"{lock} all" if for_checks else lock
    if not (mark.exists() and mark.read_text().startswith(wanted)):
        npm("ci", "--include=dev" if for_checks else "--omit=dev")
        mark.write_text(wanted)


@contextmanager
def _cache_lock() -> Iterator[None]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _digest() -> str:
    """Hashes the UI's sources, to tell whether a build was made from them."""
    digest = hashlib.sha256()
    nested = (file for it in ("src", "player") for file in (SOURCE / it).rglob("*"))
    for file in sorted(it for it in (*SOURCE.iterdir(), *nested) if it.is_file()):
        digest.update(f"{file.relative_to(SOURCE)} {file.stat().st_size} ".encode())
        digest.update(file.read_bytes())
    return digest.hexdigest()


@cache
def _version(program: str) -> tuple[int, ...]:
    if not shutil.which(program):
        return ()
    output = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", output)[:2]))


def path_with_node() -> str:
    """Gives a PATH with a recent enough Node on it, installing one if the machine has none."""
    path, own = os.environ.get("PATH", os.defpath), CACHE / "node-24"
    if has_node():
        return path
    with _cache_lock():
        if not (own / "installed").exists():
            asyncio.run(_install_node(own))
            (own / "installed").touch()
    return f"{own / 'bin'}{os.pathsep}{path}"


async def _install_node(folder: Path) -> None:
    import rattler

    with TemporaryDirectory() as work:
        records = await rattler.solve(
            ["conda-forge"],
            ["nodejs 24.*"],
            gateway=rattler.Gateway(cache_dir=Path(work, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, folder, cache_dir=Path(work, "packages"), show_progress=False
        )


if __name__ == "__main__":
    commands = {
        "install": lambda: _install(for_checks=True),
        "build": build,
        "lint": lint,
        "format": reformat,
        "client": write_client,
    }
    try:
        commands[sys.argv[1]]()
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
