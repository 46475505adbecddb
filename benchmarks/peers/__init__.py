"""Other crawlers, in an environment of their own. Each prints its pages and their seconds."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


class Peers:
    def __init__(self, venv: Path) -> None:
        uv, self._python = Path(sys.executable).with_name("uv"), venv / "bin/python"
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
        options = ["--quiet", "--compile-bytecode", "--python", self._python]
        pins = HERE.parents[1] / "requirements/peers.txt"
        subprocess.run([uv, "pip", "install", *options, "-r", pins], check=True)

    def run(self, script: str, *arguments: object) -> tuple[int, float]:
        argv = [self._python, HERE / f"{script}.py", *map(str, arguments)]
        said = subprocess.check_output(argv, text=True, cwd=self._python.parent)
        pages, seconds = said.split()[-2:]
        return int(pages), float(seconds)
