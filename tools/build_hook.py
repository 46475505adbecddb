"""Puts the web UI, and ReplayWeb.page's files from npm, into the package when it is built."""

import base64
import hashlib
import runpy
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "replaywebpage@2.5.3"
SHA512 = "nCj2PSON3BxeSJKE8AsYPyULv0XPZKJWfy4l9PyQre9SqwLZ+WKZVs/sfLqPOQ4GrH+0YkjbwOhr8cSTH08gsQ=="
FILES = ("sw.js", "LICENSE")

# Hatch loads this file by its path, so its neighbours cannot be imported.
frontend = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("frontend.py"))))
PLAYER = frontend.ROOT / "backend/crawlyard/replaywebpage"


class BuiltFiles(BuildHookInterface):
    def dependencies(self) -> list[str]:
        is_done = _has_player() and frontend.is_built()
        return [] if is_done or frontend.has_node() else ["py-rattler>=0.30,<0.31"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not _has_player():
            _fetch_player()
        frontend.build()


def _has_player() -> bool:
    mark = PLAYER / "VERSION"
    return mark.exists() and mark.read_text() == PACKAGE


def _fetch_player() -> None:
    with TemporaryDirectory() as work:
        frontend.npm("pack", "--ignore-scripts", PACKAGE, cwd=Path(work))
        archive = next(Path(work).glob("*.tgz"))
        if base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode() != SHA512:
            raise RuntimeError(f"npm gave something other than the pinned {PACKAGE}.")
        PLAYER.mkdir(exist_ok=True)
        with tarfile.open(archive) as tar:
            for name in FILES:
                member = tar.extractfile(f"package/{name}")
                assert member is not None
                (PLAYER / name).write_bytes(member.read())
    (PLAYER / "VERSION").write_text(PACKAGE)
