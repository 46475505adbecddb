"""Installs the sites' npm packages and bundles their scripts, in the user cache."""

import fcntl
import hashlib
import shutil
from functools import cache
from pathlib import Path

from tests.support.conda import CACHE
from tools.frontend import npm

WEB = Path(__file__).with_name("web")


def cached(name, sources, make):
    """A folder that `make` has filled. It is made anew when one of the source files changes."""
    digest = hashlib.sha256(b"".join(it.name.encode() + it.read_bytes() for it in sources))
    folder = CACHE / f"fidelity-{name}-{digest.hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"fidelity-{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / ".complete").touch()
    return folder


@cache
def modules():
    sources = [WEB / it for it in ("package.json", "package-lock.json", ".npmrc")]

    def install(folder):
        for it in sources:
            shutil.copy(it, folder)
        npm("ci", "--ignore-scripts", "--silent", cwd=folder)

    return cached("npm", sources, install) / "node_modules"


@cache
def bundles():
    """Holds NAME.js for each web/NAME.jsx, and the chunks that those import."""
    sources = sorted(WEB.rglob("*.jsx"))

    def bundle(folder):
        for it in sources:
            copy = folder / "source" / it.relative_to(WEB)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(it, copy)
        (folder / "node_modules").symlink_to(modules())
        options = ["--bundle", "--splitting", "--minify", "--format=esm", "--jsx=automatic"]
        options += ["--outdir=built", "--log-level=error"]
        entries = sorted((folder / "source").glob("*.jsx"))
        npm("exec", "--no", "--", "esbuild", *entries, *options, cwd=folder)

    return cached("bundles", [WEB / "package-lock.json", *sources], bundle) / "built"
