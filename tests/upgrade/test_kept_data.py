"""What earlier commits stored, opened by this one."""

import hashlib
import json
import subprocess
import tarfile

import pytest

from tests.support.client import Client, Crawl, Org, ok
from tests.support.instance import COMMAND, Instance
from tests.support.waiting import eventually
from tests.upgrade.make_kept_data import KEPT


def assert_holds(now, then, path=""):
    """Later releases may add fields."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value, f"{path}.{name}")
    elif isinstance(then, list):
        for mine, theirs in zip(now, then, strict=True):
            assert_holds(mine, theirs, path)
    else:
        assert now == then, path


def files_of(stack):
    return [it for it in stack.data_dir.rglob("*") if it.is_file()]


@pytest.mark.parametrize("kept", sorted(KEPT.iterdir()), ids=lambda it: it.name)
def test_a_data_directory_and_an_export_open_whole(kept, tmp_path, site):
    said, stack = json.loads((kept / "said.json").read_text()), Instance(tmp_path)
    with tarfile.open(kept / "data.tar.xz") as data:
        data.extractall(stack.data_dir, filter="tar")
    before = b"".join(it.read_bytes() for it in files_of(stack))
    # The site of that day is gone, and its port may be another test's by now.
    stack.settings["host_aliases"] = "b.test=127.0.0.1,*=127.0.0.2"
    with stack:
        org = stack.admin().within(said["org"])
        for name, listed in said["lists"].items():
            assert_holds(org.items(f"/{name}"), listed, name)
        member = Client.log_in(stack.url, said["member"]).within(org.id)
        crawl = Crawl(Org(stack.url, said["key"], org.id), said["crawl"])
        assert_holds(crawl.pages(), said["pages"])
        assert hashlib.sha256(crawl.download().files[0].data).hexdigest() == said["sha256"]
        eventually(lambda: len(member.items("/search", q="otter river")) == 2)
        assert "An otter in the river" in crawl.get("/markdown.jsonl").text

        paused = Crawl(org, said["paused"])
        ok(paused.post("/resume"))
        assert paused.wait().paths() == ["/front", "/later"]
        site.serve_pages(1)
        assert len(org.crawl(site.url(host="b.test")).pages()) == 2

        subprocess.run([*COMMAND, "verify", kept / "export.wacz"], check=True)
        upload = ok(org.upload((kept / "export.wacz").read_bytes()))["id"]
        assert len(org.items(f"/uploads/{upload}/pages")) == len(said["pages"])
    assert "Traceback" not in stack.output

    # The key is the one that was there before, and not even the oplog has it any more.
    key_file = stack.data_dir / "secret.key"
    key = key_file.read_bytes().strip()
    assert key in before
    holders = {it.name for it in files_of(stack) if key in it.read_bytes()}
    # MongoDB has no way to clear the free blocks of its history store, but it soon reuses them.
    assert holders - {"WiredTigerHS.wt"} == {key_file.name}
    assert key_file.stat().st_mode & 0o777 == 0o600
