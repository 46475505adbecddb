"""The shell examples in the docs run as they are written, and print what their pages promise."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.client import OWNER, PASSWORD, Crawl
from tests.support.instance import environment
from tests.support.made_archives import record
from tests.support.made_documents import line, pdf
from tests.support.manual import ROOT, shell_examples
from tests.support.sdk import article
from tests.support.site import Site
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(
    not (shutil.which("curl") and shutil.which("jq")), reason="The examples need curl and jq."
)

DOCS = ROOT / "docs"
# Any failed command or HTTP error ends the script. `set -a` hands its variables to the next one.
STRICT = 'set -aeuo pipefail\ncurl() { command curl --fail --noproxy "*" "$@"; }\n'
CALLS_THE_SERVER = re.compile(r"\$(AUTH|KEY)\b")

PRINTED_BY_CALLS = {
    "access.md": ['"state":"complete"', '"kept":1'],
    "accounts.md": ["/join/", "cy_", "create_api_key"],
    "collections.md": ['"name": "Elections"', '"pageCount": 2'],
    "completeness.md": ["/gone", '"started"'],
    "crawling.md": ["excluded"],
    "documents.md": ["Annual report"],
    "extract.md": ['"topic": "otters"'],
    "feed.md": ['"op":"upsert"', '"headingPath":["Rivers"]'],
    "map-and-web-search.md": ["/about"],
    "mcp.md": ['"search_archive"'],
    "recrawls.md": ['"dupeUrls": 2', '"indexState"'],
    "reliability.md": ["check.wacz is sound"],
    "replay.md": [".localhost"],
    "scraping.md": ["# Rivers", "?tab=replay"],
    "text.md": ["# Rivers"],
    "traps.md": [],
    "trial-runs.md": ["followed every link"],
    "uploads.md": ['"added":true'],
}
PRINTED_BY_OPENING_COMMANDS = {
    "commands.md": ["site.wacz is sound", "# Rivers"],
    "documents.md": ["Annual report"],
}


class Shell:
    """A reader's terminal, in a folder with the files that the examples name."""

    def __init__(self, folder, **variables):
        self.folder = folder
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.variables = {**environment(), "PATH": path, **variables}

    def run(self, *examples, **variables):
        script = "\n".join(examples).replace("https://example.com/", self.variables["SITE"])
        done = subprocess.run(
            ["bash", "-c", STRICT + script],
            cwd=self.folder,
            env=self.variables | variables,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def run_and_keep_variables(self, *examples):
        printed = self.run(*examples, "env -0 > variables")
        pairs = (self.folder / "variables").read_text().split("\0")[:-1]
        self.variables = dict(it.split("=", 1) for it in pairs)
        return printed

    def run_opening_commands(self, page):
        """They use the shared server, as one of their own would take long to start."""
        server, key = self.variables["SERVER"], self.variables["KEY"]
        return self.run(
            shell_examples(DOCS / page)[0], CRAWLYARD_SERVER=server, CRAWLYARD_TOKEN=key
        )


def calls_in(page):
    return [it for it in shell_examples(DOCS / page) if CALLS_THE_SERVER.search(it)]


@pytest.fixture(scope="module")
def rivers(model_server):
    script = model_server.new_script()
    script.answers = [{"topic": "otters"}]
    front = article("Rivers", "/about", "/gone", extra=f"A river otter in a café. {script.word}")
    with closing(Site()) as site:
        site.serve({"/": front, "/about": article("About")})
        yield site


@pytest.fixture(scope="module")
def owner(admin):
    with admin.new_org() as org, org.new_member(OWNER) as member:
        yield member


@pytest.fixture(scope="module")
def shell(tmp_path_factory, owner, rivers):
    """It has been through api.md, whose variables and first crawl the other pages build on."""
    folder = tmp_path_factory.mktemp("examples")
    (folder / "cookies.txt").write_text("a.test\tFALSE\t/\tFALSE\t0\tsession\tlogged-in\n")
    (folder / "report.pdf").write_bytes(pdf(line("Annual report of the river society")))
    for name in ("1", "2"):
        (folder / f"{name}.warc.gz").write_bytes(record(f"http://a.test/{name}"))

    yours = {"SERVER": owner.server, "EMAIL": owner.email, "PASSWORD": PASSWORD}
    yours["SITE"] = rivers.url()
    to_fill_in, *examples = shell_examples(DOCS / "api.md")
    assert re.findall(r"^\w+(?==)", to_fill_in, re.M) == list(yours)
    shell = Shell(folder, **yours)
    shell.first_output = shell.run_and_keep_variables(*examples)
    return shell


@pytest.fixture(autouse=True)
def _no_patch_is_left_running(shell, owner):
    yield
    eventually(lambda: not Crawl(owner, shell.variables["CRAWL"]).info()["activePatch"])


def test_a_first_crawl_lists_its_pages_and_the_workflows_are_saved(shell, owner, rivers):
    assert rivers.url("/about") in shell.first_output.splitlines()
    assert '"seedCount":1' in shell.first_output
    assert owner.items("/crawlconfigs", name="Daily")[0]["nextRun"]
    assert owner.info()["crawlingDefaults"]["crawlTimeout"] == 3600


@pytest.mark.parametrize(("page", "promised"), PRINTED_BY_CALLS.items(), ids=PRINTED_BY_CALLS)
def test_a_pages_calls_run(shell, page, promised):
    printed = shell.run(*calls_in(page))
    assert [it for it in promised if it not in printed] == [], printed


@pytest.mark.parametrize("page", PRINTED_BY_OPENING_COMMANDS)
def test_a_pages_opening_commands_run(shell, page):
    printed = shell.run_opening_commands(page)
    assert [it for it in PRINTED_BY_OPENING_COMMANDS[page] if it not in printed] == [], printed


def test_the_search_example_finds_the_page_once_it_is_indexed(shell):
    assert eventually(lambda: '"title":"Rivers"' in shell.run(*calls_in("search.md")))


@pytest.mark.large
def test_the_examples_that_need_chromium_run(shell, rivers):
    shell.run_opening_commands("browser.md")
    assert "is sound" in shell.run("crawlyard verify site.wacz")
    scores = [it.split() for it in shell.run(*calls_in("qa.md")).splitlines()]
    assert {url: float(text) for text, *_, url in scores if text != "null"}[rivers.url()] > 0.9


def test_no_page_has_calls_that_are_not_run():
    run_by_other_tests = {"api.md", "search.md", "qa.md"}
    with_calls = {it.name for it in DOCS.glob("*.md") if calls_in(it.name)}
    assert with_calls == run_by_other_tests | set(PRINTED_BY_CALLS)
