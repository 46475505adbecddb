"""Puts ReplayWeb.page's files, from npm, into the package when it is built."""

import asyncio
import base64
import hashlib
import os
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "replaywebpage@2.5.3"
SHA512 = "nCj2PSON3BxeSJKE8AsYPyULv0XPZKJWfy4l9PyQre9SqwLZ+WKZVs/sfLqPOQ4GrH+0YkjbwOhr8cSTH08gsQ=="
FILES = ("sw.js", "ui.js", "LICENSE")
OLDEST_NODE = 20


class ReplayWebPage(BuildHookInterface):
    @property
    def _folder(self) -> Path:
        return Path(self.root) / "backend/crawlyard/replaywebpage"

    @property
    def _is_current(self) -> bool:
        mark = self._folder / "VERSION"
        return mark.exists() and mark.read_text() == PACKAGE

    def dependencies(self) -> list[str]:
        return [] if self._is_current or _has_node() else ["py-rattler>=0.30,<0.31"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self._is_current:
            return
        with TemporaryDirectory() as work:
            archive = _pack(Path(work))
            if base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode() != SHA512:
                raise RuntimeError(f"npm gave something other than the pinned {PACKAGE}.")
            self._folder.mkdir(exist_ok=True)
            with tarfile.open(archive) as tar:
                for name in FILES:
                    member = tar.extractfile(f"package/{name}")
                    assert member is not None
                    (self._folder / name).write_bytes(member.read())
        (self._folder / "VERSION").write_text(PACKAGE)


def _has_node() -> bool:
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    said = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    major = said.lstrip("v").partition(".")[0]
    return major.isdecimal() and int(major) >= OLDEST_NODE


def _pack(work: Path) -> Path:
    path = os.environ.get("PATH", os.defpath)
    if not _has_node():
        asyncio.run(_install_node(work))
        path = f"{work / 'node/bin'}{os.pathsep}{path}"
    command = [
        "npm",
        "pack",
        "--loglevel=error",
        "--no-update-notifier",
        "--ignore-scripts",
        PACKAGE,
    ]
    subprocess.run(command, cwd=work, env={**os.environ, "PATH": path}, check=True)
    return next(work.glob("*.tgz"))


async def _install_node(work: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        ["nodejs 22.*"],
        gateway=rattler.Gateway(cache_dir=work / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, work / "node", cache_dir=work / "packages", show_progress=False)
