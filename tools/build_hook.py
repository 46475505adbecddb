"""Puts the web UI, and the scripts that come from npm, into the package when it is built."""

import base64
import hashlib
import runpy
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Hatch loads this file by its path, so its neighbours cannot be imported.
frontend = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("frontend.py"))))
VENDORED = frontend.ROOT / "backend/crawlyard/vendored"


class Package(NamedTuple):
    name: str
    sha512: str
    files: tuple[str, ...]


PACKAGES = {
    "replaywebpage": Package(
        "replaywebpage@2.5.3",
        "nCj2PSON3BxeSJKE8AsYPyULv0XPZKJWfy4l9PyQre9SqwLZ+WKZVs/sfLqPOQ4GrH+0YkjbwOhr8cSTH08gsQ==",
        ("sw.js", "LICENSE"),
    ),
    "autoconsent": Package(
        "@duckduckgo/autoconsent@16.23.0",
        "NTmDhASFf5pUsSwg2TyT9R75GYUcuYZXPyBnRcYgJgozg6RLeXXP9uH8ADxA364yQ2gJBMu83AN/D24Y4nkPKg==",
        ("dist/autoconsent.cjs.js", "rules/rules.json", "LICENSE"),
    ),
    "hls": Package(
        "hls.js@1.7.5",
        "QeE7+eC4fQ5LoeUbfg86tf6M5Nr9LMPMtRCRN42SsKM7AAKGjNULFFlWfKlNZDtBbFBmwQ8VM/pKIcx7TvNE5g==",
        ("dist/hls.min.js", "LICENSE"),
    ),
    "behaviors": Package(
        "browsertrix-behaviors@0.8.4",
        "YkX677WR616QoLXB/LGutcYmD037bhzD04yYoSI7IxmDFOVDE0xoVBc6QH0lqeupUWiosihAR7YVmwsrqrWPfQ==",
        ("dist/behaviors.js", "LICENSE.md"),
    ),
}


class BuiltFiles(BuildHookInterface):
    def dependencies(self) -> list[str]:
        is_done = not _missing() and frontend.is_built()
        return [] if is_done or frontend.has_node() else ["py-rattler>=0.30,<0.31"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for folder in _missing():
            _fetch(PACKAGES[folder], VENDORED / folder)
        frontend.build()


def _missing() -> list[str]:
    marks = {folder: VENDORED / folder / "VERSION" for folder in PACKAGES}
    return [
        folder
        for folder, mark in marks.items()
        if not mark.exists() or mark.read_text() != PACKAGES[folder].name
    ]


def _fetch(package: Package, folder: Path) -> None:
    with TemporaryDirectory() as work:
        frontend.npm("pack", "--ignore-scripts", package.name, cwd=Path(work))
        archive = next(Path(work).glob("*.tgz"))
        digest = base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode()
        if digest != package.sha512:
            raise RuntimeError(f"npm gave something other than the pinned {package.name}.")
        folder.mkdir(parents=True, exist_ok=True)
        with tarfile.open(archive) as tar:
            for name in package.files:
                member = tar.extractfile(f"package/{name}")
                assert member is not None
                (folder / Path(name).name).write_bytes(member.read())
    (folder / "VERSION").write_text(package.name)
