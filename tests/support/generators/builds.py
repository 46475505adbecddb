"""Installs real site generators, and builds the sources in this folder with them.

Installs and builds are kept in the user cache until one of their files changes. Each function
that builds returns the folder to serve.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.fidelity.packages import cached
from tests.support.conda import installed
from tools.frontend import npm, path_with_node

HERE = Path(__file__).parent
HUGO = "hugo ==0.162.1"
_NO_CALLS_HOME = {"NO_UPDATE_NOTIFIER": "1", "CI": "true"}


def sphinx(theme, mathjax=None, line_numbers="inline"):
    """`mathjax` is a script among the npm packages. Without it, formulas stay as TeX."""
    programs, modules = python_programs(), _node_modules("mathjax") if mathjax else None

    def build(folder):
        settings = {
            "html_theme": theme,
            "html_codeblock_linenos_style": line_numbers,
            "mathjax_path": mathjax or "absent.js",
        }
        options = [f"-D{name}={value}" for name, value in settings.items()]
        _run(folder, programs / "sphinx-build", *options, ".", "site")
        if modules:
            for package in modules.iterdir():
                (folder / "site/_static" / package.name).symlink_to(package)

    variant = re.sub(r"\W", "-", f"{theme} {mathjax} {line_numbers}")
    return _built("sphinx", variant, build, also=["python", "mathjax"])


def mkdocs(theme):
    programs = python_programs()

    def build(folder):
        _run(folder, programs / "mkdocs", "build", "--strict", "--config-file", f"{theme}.yml")

    return _built("mkdocs", theme, build, also=["python"])


def docusaurus():
    modules = _node_modules("docusaurus")

    def build(folder):
        (folder / "node_modules").symlink_to(modules)
        _run(folder, modules / ".bin/docusaurus", "build", "--out-dir", "site")

    return _built("docusaurus", "classic", build)


def hugo(*configurations):
    programs = installed(HUGO)

    def build(folder):
        options = ["--config", ",".join(configurations), "--cacheDir", folder / "cache"]
        _run(folder, programs / "hugo", "build", *options, "--destination", "site")

    return _built("hugo", Path(configurations[-1]).stem, build)


def react(library):
    modules = _node_modules("react")

    def build(folder):
        (folder / "node_modules").symlink_to(modules)
        bundle = [modules / ".bin/esbuild", "--bundle", "--minify", "--jsx=automatic"]
        _run(folder, *bundle, "client.jsx", "--outdir=site")
        _run(folder, *bundle, "server.jsx", "--outfile=server.js", "--platform=node")
        _run(folder, "node", "server.js", library)

    return _built("react", library, build)


def python_programs():
    pins, uv = HERE / "python/requirements.txt", Path(sys.executable).with_name("uv")

    def install(folder):
        _run(folder, uv, "venv", "--python", Path(sys.executable).resolve(), "venv")
        _run(folder, uv, "pip", "install", "--python", "venv", "--requirement", pins)

    return cached("generators-python", [pins], install) / "venv/bin"


def _node_modules(name):
    sources = [HERE / name / it for it in ("package.json", "package-lock.json", ".npmrc")]

    def install(folder):
        for it in sources:
            shutil.copy(it, folder)
        npm("ci", "--ignore-scripts", "--silent", cwd=folder)

    return cached(f"generators-npm-{name}", sources, install) / "node_modules"


def _built(generator, variant, build, also=()):
    """Builds in a copy of the generator's folder. `also` names the folders that pin its tools."""
    found = (it for name in (generator, *also) for it in (HERE / name).rglob("*"))
    sources = [Path(__file__), *sorted(it for it in found if it.is_file())]

    def make(folder):
        shutil.copytree(HERE / generator, folder, dirs_exist_ok=True)
        build(folder)

    return cached(f"generators-{generator}-{variant}", sources, make) / "site"


def _run(folder, *argv):
    variables = os.environ | _NO_CALLS_HOME | {"PATH": path_with_node()}
    done = subprocess.run(
        argv, cwd=folder, env=variables, capture_output=True, text=True, timeout=500
    )
    assert done.returncode == 0, done.stdout + done.stderr
