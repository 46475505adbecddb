"""The documents in uploads, and the text that OCR has read, in search and as markdown."""

import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.client import ok, refusal
from tests.support.foreign_archives import DATE, html, json_lines, response, url_of
from tests.support.instance import Instance
from tests.support.made_documents import joined, line, pdf, rendered, sample, saved, scan
from tests.support.sdk import Scraping
from tests.support.site import Reply
from tests.support.waiting import eventually

PDF = "application/pdf"
PICTURE = saved(rendered(pdf(line("A kingfisher dives"))).crop((100, 150, 900, 350)), "PNG")
HOME = html("home") + b"<embed src=/embedded.pdf><img src=/logo.png>"
FILES = {
    "home": (HOME, "text/html"),
    "listed.pdf": (pdf(line("Listed voles")), PDF),
    "unlisted.pdf": (pdf(line("Unlisted badgers")), PDF),
    "embedded.pdf": (pdf(line("Embedded stoats")), PDF),
    "download?id=7": (sample("letter.docx"), "application/octet-stream"),
    "mislabelled.pdf": (pdf(line("Mislabelled weasels")), "text/html"),
    "scan.pdf": (joined(pdf(line("A typed cover")), scan("The purple heron nests here")), PDF),
    "notice.png": (PICTURE, "image/png"),
    "logo.png": (PICTURE, "image/png"),
    "font.bin": (b"wOF2 and so on", "application/octet-stream"),
    "locked.pdf": (sample("locked.pdf"), PDF),
}
WORDS = {
    "voles": "listed.pdf",
    "badgers": "unlisted.pdf",
    "stoats": "embedded.pdf",
    "otters": "download?id=7",
    "weasels": "mislabelled.pdf",
    "cover": "scan.pdf",
    "heron": "scan.pdf",
    "kingfisher": "notice.png",
}
PAGES = sorted({*WORDS.values(), "home", "locked.pdf"})


def warc_of(*names):
    kind = {"Content_Type": "application/http; msgtype=response"}
    records = (response(url_of(it), *FILES[it], **kind) for it in names or FILES)
    return b"".join(map(gzip.compress, records))


@pytest.fixture(scope="module")
def foreign_wacz(tmp_path_factory):
    """Packed by py-wacz. Its page list names few of the files, and no page's type."""
    folder = tmp_path_factory.mktemp("wacz")
    (folder / "a.warc.gz").write_bytes(warc_of())
    titles = {"home": "Home", "listed.pdf": "Annual census", "notice.png": "Notice"}
    rows = [{"url": url_of(it), "ts": DATE, "title": title} for it, title in titles.items()]
    (folder / "pages.jsonl").write_bytes(json_lines({"format": "json-pages-1.0"}, *rows))
    command = [Path(sys.executable).with_name("wacz"), "create", "a.warc.gz", "-p", "pages.jsonl"]
    subprocess.run([*command, "-o", "a.wacz"], cwd=folder, check=True, capture_output=True)
    return (folder / "a.wacz").read_bytes()


def found(org, words):
    def answered():
        return not (reply := ok(org.get("/search", params={"q": words})))["indexing"] and reply

    return [it["url"].rpartition("/")[2] for it in eventually(answered, 300, 0.2)["items"]]


def exported(org, item_id):
    rows = map(json.loads, org.get(f"/all-crawls/{item_id}/markdown.jsonl").text.splitlines())
    return {it["url"].rpartition("/")[2]: it.get("markdown", "") for it in rows}


def check_all_is_read(org, item_id):
    assert {it: found(org, it) for it in WORDS} == {it: [name] for it, name in WORDS.items()}
    texts = exported(org, item_id)
    assert [it for it, name in WORDS.items() if it not in texts[name].lower()] == []
    listed = org.items(f"/uploads/{item_id}/pages")
    assert sorted(it["url"].rpartition("/")[2] for it in listed) == PAGES
    info = ok(org.get(f"/uploads/{item_id}"))
    assert (info["pageCount"], info["uniquePageCount"]) == (len(PAGES), len(PAGES))


def test_every_document_of_a_wacz_is_read_whatever_its_page_list_says(org, foreign_wacz):
    check_all_is_read(org, ok(org.upload(foreign_wacz))["id"])
    assert (found(org, "census"), found(org, "notice")) == (["listed.pdf"], ["notice.png"])


def test_every_document_of_a_warc_is_read_and_exported_at_once(org):
    item_id = ok(org.upload(warc_of()))["id"]
    assert "heron" in exported(org, item_id)["scan.pdf"]
    check_all_is_read(org, item_id)


def test_ocr_can_be_declined_and_a_missing_language_is_refused(org):
    warc = warc_of("scan.pdf", "notice.png")
    assert refusal(org.upload(warc, ocrLanguage="xyz")) == (400, "language_unavailable")
    item_id = ok(org.upload(warc, ocr=False))["id"]
    assert [found(org, it) for it in ("cover", "heron", "kingfisher")] == [["scan.pdf"], [], []]
    assert "heron" not in exported(org, item_id)["scan.pdf"]


def test_what_a_job_or_an_archived_scrape_has_read_with_ocr_is_found(org, site):
    site.serve({"/scan.pdf": Reply(FILES["scan.pdf"][0], mime=PDF)})
    site.serve({"/notice.png": Reply(PICTURE, mime="image/png")})
    scraping = Scraping(org)
    body = {"urls": [site.url("/scan.pdf")], "parsers": [{"type": "pdf", "mode": "auto"}]}
    job_id = ok(scraping.http.post("/v2/batch/scrape", json=body))["id"]
    ok(scraping.http.post("/v2/scrape", json={"url": site.url("/notice.png"), "archive": True}))
    [document] = scraping.ended(f"/v2/batch/scrape/{job_id}")["data"]
    assert (found(org, "heron"), found(org, "kingfisher")) == (["scan.pdf"], ["notice.png"])
    assert exported(org, job_id) == {"scan.pdf": document["markdown"]}


@pytest.mark.large
def test_the_documents_of_an_earlier_releases_upload_are_read(tmp_path, foreign_wacz):
    with Instance(tmp_path) as stack:
        org = stack.admin().new_org()
        item_id = ok(org.upload(foreign_wacz, ocr=False))["id"]
        collection_id = org.collect(item_id)
        found(org, "voles")
        with stack.database() as database:  # Into the rows that the earlier release wrote.
            database.pages.delete_many({"title": None})
            database.pages.update_many({}, {"$set": {"is_file": False, "mime": None}})
            counts = ("page_count", "unique_page_count", "stats.done", "stats.found")
            database.items.update_one({}, {"$set": dict.fromkeys(counts, 3)})
            database.files.update_one({}, {"$set": {"texts": None}, "$unset": {"scans": ""}})
            database.document_texts.delete_many({})
    shutil.rmtree(stack.data_dir / "search")
    with Instance(tmp_path) as stack:
        org = stack.admin().within(org.id)
        eventually(lambda: found(org, "kingfisher"))
        check_all_is_read(org, item_id)
        assert ok(org.get(f"/collections/{collection_id}"))["pageCount"] == len(PAGES)
