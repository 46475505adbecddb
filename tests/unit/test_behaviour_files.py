import gzip
import json
import random

import pytest

from crawlyard.capture.behaviour_files.download import Downloader
from crawlyard.capture.behaviour_files.git_pack import files_in
from crawlyard.capture.behaviour_files.load import load_files
from crawlyard.capture.behaviour_files.source import NoSuchBranch, TooSlow, Unusable
from crawlyard.capture.browser.behaviour_log import CUSTOM, BehaviourLog, read_line
from crawlyard.capture.redaction.redactor import Redactor, redactor_for
from crawlyard.capture.routes import Routes
from crawlyard.egress.connector import EgressPolicy
from tests.support.git_server import Repository
from tests.support.site import Reply, Site, redirect

POLICY = EgressPolicy(["127.0.0.1/32"], host_aliases={"a.test": "127.0.0.1", "b.test": "127.0.0.1"})


async def load(entry, seconds=60):
    async with Routes(POLICY) as routes:
        return await load_files(Downloader(routes, retries=False), entry, seconds)


async def scripts(entry):
    return {it.name.partition(" in ")[0]: it.script for it in await load(entry)}


async def cause(entry):
    with pytest.raises(Unusable) as caught:
        await load(entry)
    return str(caught.value)


async def test_a_repository_gives_the_files_of_its_branch_tag_and_path(site, tmp_path):
    repository = Repository(site, tmp_path)
    recording = json.dumps({"title": "Tabs", "steps": [{"type": "click", "selectors": ["a"]}]})
    others = {"package.json": "{}", "node_modules/x/i.js": "1", ".config.js": "1", "a.md": "1"}
    (repository.folder / "link.js").symlink_to("top.js")
    repository.commit({"top.js": "class A {}", "news/tabs.json": recording, **others})
    repository.git("tag", "--annotate", "v1", "--message=First")
    repository.git("switch", "--create", "next/c++")
    repository.commit({"news/deep/more.js": "class B {}", "big.js": b" " * (2**20 + 1)})
    repository.git("switch", "main")
    repository.commit({"top.js": "class C {}"})

    url = repository.url
    assert await scripts(url) == {"news/tabs.json": None, "top.js": "class C {}"}
    assert await scripts(f"{url}?branch=v1&path=top.js") == {"top.js": "class A {}"}
    for allows_filter in ("false", "true"):
        repository.git("config", "uploadpack.allowFilter", allows_filter)
        found = await scripts(f"{url}?branch=next/c++&path=./news/deep/")
        assert found == {"news/deep/more.js": "class B {}"}
        assert await cause(f"{url}?branch=next/c++") == "big.js is larger than 1 MiB"
    assert await cause(f"{url}?path=old") == "the repository has no path old"
    with pytest.raises(NoSuchBranch, match="no branch or tag dev"):
        await load(f"{url}?branch=dev")

    refs = "/info/refs?service=git-upload-pack"
    site.serve({f"/moved{refs}": redirect(f"/repo.git{refs}"), f"/page{refs}": Reply("<p>")})
    assert "top.js" in await scripts(f"git+{site.url('/moved/')}")
    assert "does not answer as a git" in await cause(f"git+{site.url('/page')}")


@pytest.mark.parametrize("options", [[], ["--delta-base-offset"]])
def test_files_that_git_stores_as_deltas_are_read_exactly(site, tmp_path, options):
    repository, chance = Repository(site, tmp_path), random.Random(1)
    lines = [chance.randbytes(30).hex().encode() + b"\n" for _ in range(3000)]
    files = {}
    for number in range(12):
        lines[chance.randrange(len(lines))] = b"// %d\n" % number
        files[f"{number}.js"] = b"".join(lines)
    repository.commit(files)
    tip = repository.git("rev-parse", "HEAD").decode().strip()
    pack = repository.git("pack-objects", "--revs", "--stdout", *options, body=b"HEAD\n")
    assert len(pack) < 200_000
    assert files_in(pack, tip, "") == files
    assert str(files_in(pack[:-500], tip, "")) == "the git server sent damaged data"


async def test_a_file_is_read_as_editors_save_it_or_refused_with_the_cause(site):
    zipped = {"Content-Encoding": "gzip"}
    site.serve(
        {
            "/notepad.js": Reply("class Ø {}".encode("utf-16"), mime="text/plain"),
            "/latin.js": Reply("\ufeffexport default class Ø {}", mime="text/js; charset=latin1"),
            "/page.js": Reply("<!doctype html>"),
            "/empty.js": Reply("\n"),
            "/bomb.js": Reply(gzip.compress(b" " * 2**21), headers=zipped),
            "/broken.json": Reply('{\n"steps": [}'),
            "/odd.json": Reply('{"steps": [{"type": "click", "selectors": 5}]}'),
            "/loop.js": redirect("/loop.js"),
            "/local.js": redirect("file:///behaviour.js"),
        }
    )
    for path in ("/notepad.js", "/latin.js"):
        assert [it.script for it in await load(site.url(path))] == ["class Ø {}"]
    causes = {
        "/page.js": "it is a web page",
        "/empty.js": "it is empty",
        "/bomb.js": "it is larger than 1 MiB",
        "/broken.json": "it is not valid JSON (line 2",
        "/odd.json": "steps.0.selectors: ",
        "/loop.js": "it redirects too many times",
        "/local.js": "it redirects to something that is not a web address",
        "/missing.js": "HTTP status 404",
    }
    for path, start in causes.items():
        assert (await cause(site.url(path))).startswith(start)
    site.hold("/slow.js")
    with pytest.raises(TooSlow):
        await load(site.url("/slow.js"), 0.2)


async def test_no_redirect_leads_past_the_guard(site):
    private = Site(address="127.0.0.2")
    try:
        away = redirect(private.url("/x", "127.0.0.2"))
        site.serve({"/a.js": away, "/r/info/refs?service=git-upload-pack": away})
        for entry in (site.url("/a.js"), f"git+{site.url('/r')}"):
            assert "127.0.0.2 is a private address" in await cause(entry)
        assert private.requests == []
    finally:
        private.close()


def test_a_log_line_is_redacted_and_fit_to_store():
    lines = []
    log = BehaviourLog(lines.append, redactor_for(None, {"http://a.test": "me:hunter22"}, None))
    data = {"msg": "Sent hunter22", "url": "/x", "$a.b": 1, "in": [[[[1]]]], "pw": "hunter22"}
    for text in (
        json.dumps({"behavior": "B", "level": "fatal", "data": data}),
        '{"behavior":"B","level":"warn","data":{"msg":"' + "long " * 2000,
    ):
        behaviour, level, data = read_line(text)
        log.add(CUSTOM, level, "http://a.test/", behaviour, data)
    assert [(it.level, it.message) for it in lines] == [
        ("error", "Sent ********"),
        ("warn", "long " * 200),
    ]
    assert lines[0].details == {
        "url": "http://a.test/",
        "behavior": "B",
        "target": "/x",
        "pw": "********",
        "_a_b": 1,
        "in": [[["…"]]],
    }
    BehaviourLog(lines.append, Redactor()).add(CUSTOM, "info", "", "B", {"big": 2**63})
    assert lines[-1].details["big"] == "9223372036854775808"
