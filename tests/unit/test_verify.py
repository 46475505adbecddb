import base64
import gzip
import hashlib
import io
import json
import random
import tracemalloc
import zipfile

import pytest
from typer.testing import CliRunner

from crawlyard.archive.verify import verify
from crawlyard.cli.main import app
from tests.support.made_archives import (
    DATE,
    Draft,
    record,
    sha256,
    with_manifest,
    zipped,
)

URL = "http://a.test/1"
WRONG = sha256(b"something else")
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
FRAMED = b"2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"
SHA1 = f"sha1:{base64.b32encode(hashlib.sha1(b'hello').digest()).decode()}"
both_forms = pytest.mark.parametrize("compressed", [True, False])


def faults(data):
    return [str(it) for it in verify(io.BytesIO(data)).faults]


def sealed(members):
    return zipped(with_manifest(members))


def multi(**files):
    inner = {f"{name}.wacz": data for name, data in files.items()}
    return zipped(with_manifest(inner, profile="multi-wacz-package"))


def without(members, name):
    return {key: value for key, value in members.items() if key != name}


@both_forms
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_sound_file_is_checked_in_full(compressed, method):
    members = with_manifest(Draft(compressed=compressed).members())
    report = verify(io.BytesIO(zipped(members, method)))
    assert report.is_sound
    assert (report.records, report.digests, report.index_lines, report.pages) == (3, 6, 3, 3)
    assert bool(report.notes) == (method == zipfile.ZIP_DEFLATED)


def test_a_file_can_be_named_by_a_string(tmp_path):
    (tmp_path / "site.wacz").write_bytes(sealed(Draft().members()))
    assert verify(str(tmp_path / "site.wacz")).records == 3


@both_forms
@pytest.mark.parametrize(
    "second",
    [
        record(URL, fields={"WARC-Block-Digest": None, "WARC-Payload-Digest": None}),
        record(URL, fields={"WARC-Payload-Digest": SHA1}),
        record(URL, fields={"WARC-Block-Digest": "blake3:00ff"}),
        record(URL, FRAMED, CHUNKED),
        record(URL, FRAMED, CHUNKED, {"WARC-Payload-Digest": SHA1}),
        record(URL, head=CHUNKED),
        record(URL, head=b"ICY 200 OK\r\n\r\n"),
        record(URL, b"", fields={"WARC-Type": "revisit", "WARC-Payload-Digest": SHA1}),
        record(URL, b"he", fields={"WARC-Truncated": "length", "WARC-Payload-Digest": SHA1}),
        record(URL, b"he", fields={"WARC-Segment-Number": 1, "WARC-Payload-Digest": SHA1}),
        record(URL, record("http://inner.test/"), b"", {"WARC-Type": "resource"}),
        record(f"<{URL}>"),
    ],
    ids=lambda it: sha256(it)[-6:],
)
def test_records_that_the_standard_allows_are_no_fault(second, compressed):
    assert faults(Draft(second, compressed=compressed).wacz()) == []


def test_lists_that_other_tools_write_are_no_fault():
    draft = Draft(compressed=False)
    draft.entries[0]["length"] -= 4
    draft.entries[1] |= {"ts": "20260102030405678", "digest": sha256(b"hello")[7:], "status": "200"}
    draft.pages += [
        {"url": "https://WWW.a.test/1#part", "ts": DATE, "text": "cut \ud83d"},
        {"url": "http://a.test/failed", "ts": DATE, "loadState": 0},
    ]
    assert faults(draft.wacz()) == []
    assert faults(sealed(without(draft.members(), "pages/pages.jsonl"))) == []


@both_forms
@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"WARC-Block-Digest": WRONG}, "does not match its WARC-Block-Digest"),
        ({"WARC-Payload-Digest": WRONG}, "does not match its WARC-Payload-Digest"),
        ({"WARC-Payload-Digest": "sha256:12"}, "is not a valid digest"),
        ({"WARC-Record-ID": None}, "has no WARC-Record-ID"),
        ({"WARC-Date": "soon"}, "is not a date"),
    ],
)
def test_a_wrong_record_is_named_by_member_offset_and_url(fields, said, compressed):
    draft = Draft(record(URL, fields=fields), compressed=compressed)
    (fault,) = faults(draft.wacz())
    assert fault.startswith(f"{draft.warc_name}, offset {draft.entries[1]['offset']}, {URL}: ")
    assert said in fault


@both_forms
@pytest.mark.parametrize("damage", ["start", "length"])
def test_the_check_goes_on_after_a_record_that_cannot_be_read(damage, compressed):
    second = record(URL, fields={"Content-Length": 10**6} if damage == "length" else {})
    draft = Draft(second, compressed=compressed)
    offset = draft.entries[1]["offset"]
    if damage == "start":
        draft.warc[offset] ^= 0xFF
    found = verify(io.BytesIO(draft.wacz())).faults
    assert (found[0].member, found[0].offset) == (draft.warc_name, offset)
    assert [(it.url, it.message[-20:]) for it in found[1:]] == [
        (URL, "adable record starts"),
        (URL, " page has no capture"),
    ]


def test_a_warc_that_is_cut_short_or_gzipped_as_a_whole():
    draft = Draft()
    del draft.warc[-5:]
    assert "cut short" in faults(draft.wacz())[0]
    draft.warc = gzip.compress(Draft(compressed=False).warc)
    report = verify(io.BytesIO(draft.wacz()))
    assert (report.is_sound, report.records) == (False, 3)
    assert "share a gzip member" in report.notes[0].message


@both_forms
@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"offset": 0}, "which is the response record http://a.test/0"),
        ({"offset": 7}, "where no readable record starts"),
        ({"length": 7}, "bytes, not 7"),
        ({"ts": "20200101000000"}, "not 20200101000000"),
        ({"status": 404}, "has the status 200, not 404"),
        ({"digest": WRONG}, "has another payload digest"),
        ({"recordDigest": WRONG}, "recordDigest"),
        ({"filename": "b.warc"}, "archive/b.warc, which is missing"),
        ({"offset": None}, "lacks its url, filename, offset or length"),
    ],
)
def test_a_wrong_index_line_is_named(change, said, compressed):
    draft = Draft(compressed=compressed)
    draft.entries[1] |= change
    line, page = faults(draft.wacz())
    assert line.startswith(f"indexes/index.cdx{'.gz' if compressed else 'j'}, line 2")
    assert said in line
    assert page == f"pages/pages.jsonl, line 3, {URL}: no index line leads to the page's capture"


@both_forms
def test_an_index_must_be_sorted(compressed):
    draft = Draft(compressed=compressed)
    draft.entries.reverse()
    assert ["not sorted" in it for it in faults(draft.wacz())] == [True] * (1 + compressed)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda it: it[1].update(digest=WRONG), "does not match its digest in indexes/index.idx"),
        (lambda it: it[1].update(key="test,a)/11"), "does not start with test,a)/11"),
        (lambda it: it[2].update(length=9999), "runs past the end"),
        (lambda it: it[1].update(digest=None, length=30), "cut short"),
        (lambda it: it[1].update(offset="x"), "lacks a usable offset"),
        (lambda it: it[1].update(filename="b.gz"), "indexes/b.gz, which is missing"),
        (lambda it: it.pop(1), "no line of indexes/index.idx points at this block"),
        (lambda it: it.pop(), "no line of indexes/index.idx points at this block"),
        (lambda it: it.clear(), "no line of an .idx file points into it"),
    ],
)
def test_a_wrong_idx_line_is_named(edit, said):
    assert said in "\n".join(faults(sealed(Draft().members(edit))))


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"url": "http://a.test/3", "ts": DATE}, ", http://a.test/3: the page has no capture"),
        ({"url": "x\x1b[2J\ud83d", "ts": DATE}, r", x\x1b[2J?: the page has no capture"),
        ({"url": URL}, f", {URL}: the page has no valid ts"),
        ({"ts": DATE}, ": the page has no url"),
        ([], ": it is not a JSON object"),
    ],
)
def test_a_wrong_page_is_named(row, said):
    draft = Draft()
    draft.pages.append(row)
    assert faults(draft.wacz()) == [f"pages/pages.jsonl, line 5{said}"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("logs/a.log", b"abcd", "logs/a.log: it has 4 bytes, but datapackage.json says 3"),
        ("logs/a.log", b"abd", "logs/a.log: its hash is not the one in datapackage.json"),
        ("logs/a.log", None, "logs/a.log: it is listed in datapackage.json, but is missing"),
        ("extra", b"", "extra: it is not listed in datapackage.json"),
        ("datapackage.json", None, "datapackage.json: it is missing"),
        ("datapackage.json", b"{", "datapackage.json: it is not a JSON object"),
        ("datapackage-digest.json", b"{}", "datapackage-digest.json: it has no hash"),
        (
            "datapackage-digest.json",
            json.dumps({"hash": WRONG}),
            "datapackage.json: its hash is not the one in datapackage-digest.json",
        ),
    ],
)
def test_a_member_that_changed_after_packing_is_named(name, content, said):
    members = with_manifest(Draft().members() | {"logs/a.log": b"abc"}) | {name: content}
    assert faults(zipped(without(members, name if content is None else ""))) == [said]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("archive/a.warc", "it has no WARC in archive/"),
        ("indexes/index.cdxj", "it has no index in indexes/"),
    ],
)
def test_a_warc_and_an_index_are_required(name, said):
    assert faults(sealed(without(Draft(compressed=False).members(), name)))[0] == said


def test_a_multi_wacz_is_checked_as_one_archive():
    first, second = Draft(), Draft(record("http://a.test/other"))
    del second.entries[1]
    assert faults(second.wacz()) == [f"pages/pages.jsonl, line 3, {URL}: the page has no capture"]
    assert faults(multi(a=second.wacz(), b=first.wacz())) == []

    wrong = Draft(record(URL, fields={"WARC-Block-Digest": WRONG})).wacz()
    found = verify(io.BytesIO(multi(a=b"junk", b=wrong))).faults
    assert [it.member for it in found] == ["a.wacz", "b.wacz/archive/a.warc.gz"]
    assert "nested" in faults(multi(a=multi(a=multi(a=multi(a=wrong)))))[0]
    assert faults(multi()) == ["it says that it is a multi-WACZ, but it holds no WACZ"]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "it is empty"),
        (record(URL), "it is not a WACZ"),
        (Draft().wacz()[:-30], "it is cut short"),
        (zipped({"a.txt": b""}), "it is a ZIP file but not a WACZ"),
        (zipped({"a/datapackage.json": b"{}"}), "at its top, only a/datapackage.json"),
    ],
    ids=["empty", "warc", "cut", "zip", "folder"],
)
def test_what_is_not_a_wacz_gets_one_sentence(data, said):
    (fault,) = faults(data)
    assert said in fault


@both_forms
def test_no_changed_byte_raises_and_none_in_a_member_goes_unseen(compressed):
    members, chance = with_manifest(Draft(compressed=compressed).members()), random.Random(1)

    def changed(data):
        data = bytearray(data)
        data[chance.randrange(len(data))] ^= chance.randrange(1, 256)
        return bytes(data)

    for _ in range(50):
        name = chance.choice(list(Draft(compressed=compressed).members()))
        assert faults(zipped(members | {name: changed(members[name])}))
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            faults(changed(zipped(members, method)))


def test_a_large_record_is_never_held_whole():
    # Reading an .idx reserves memory that it never touches, which tracemalloc would count.
    data = sealed(without(Draft(record(URL, bytes(32 * 2**20))).members(), "indexes/index.idx"))
    tracemalloc.start()
    try:
        assert faults(data) == []
        assert tracemalloc.get_traced_memory()[1] < 24 * 2**20
    finally:
        tracemalloc.stop()


def test_the_command_says_its_verdict_in_its_exit_status(tmp_path):
    def run(data):
        path = tmp_path / ("a.wacz" if data else "absent.wacz")
        if data:
            path.write_bytes(data)
        result = CliRunner().invoke(app, ["verify", str(path)], catch_exceptions=False)
        return result.exit_code, result.output.replace(f"{tmp_path}/", "")

    extent = "Checked 6 members, 3 records with 6 digests, 3 index lines and 3 pages.\n"
    assert run(Draft().wacz()) == (0, f"a.wacz is sound. {extent}")
    status, said = run(Draft(record(URL, fields={"WARC-Block-Digest": WRONG})).wacz())
    assert status == 1
    assert said.startswith("fault  archive/a.warc.gz, offset ")
    assert said.endswith(f"a.wacz has 1 fault. {extent}")
    assert run(None) == (
        2,
        "crawlyard: absent.wacz could not be checked: No such file or directory.\n",
    )
