"""Outside the checkout, `crawlyard` must have everything that it needs."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.archives import Wacz
from tests.support.instance import environment
from tests.support.site import page

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*argv, **options):
    result = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a commit would have it, so that ignored files cannot help."""
    copy = tmp_path / "source"
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = (
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=0",
    )
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
        run("git", *step, cwd=copy)
    return copy


@pytest.mark.large
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_crawlyard_does_the_main_job(origin, repository, site, tmp_path):
    requirement = f"crawlyard @ git+file://{repository}"
    if origin == "wheel":
        run(UV, "build", "--out-dir", tmp_path / "dist", repository)
        requirement = next((tmp_path / "dist").glob("*.whl"))
    venv = tmp_path / "venv"
    run(UV, "venv", "--python", sys.executable, venv)
    pins = ROOT / "requirements/runtime.txt"
    run(UV, "pip", "install", "--python", venv, "--constraint", pins, requirement)
    shutil.rmtree(repository)
    for built in ("vendored/replaywebpage/sw.js", "webui/index.html", "webui/replay/index.html"):
        assert list(venv.glob(f"lib/*/site-packages/crawlyard/{built}"))

    paths = site.serve_pages(3)
    site.serve({paths[1]: page(extra="<script>document.write(6 * 7)</script>")})
    seed = site.url(host="127.0.0.1")
    command = (venv / "bin/crawlyard", "crawl", seed, "-o", "site.wacz")
    compiling_once = {**environment(), "PYTHONDONTWRITEBYTECODE": ""}
    said = run(*command, "--allow-private", "127.0.0.1", cwd=tmp_path, env=compiling_once)

    wacz = Wacz((tmp_path / "site.wacz").read_bytes())
    assert len(wacz.pages) == len(paths)
    assert [it["text"] for it in wacz.pages if it["lane"] == "browser"] == ["42"]
    assert "4 pages captured" in said
    wacz.validate(tmp_path)
