"""Documents through the scrape API."""

import gzip
import hashlib
import json
import socket
from datetime import timedelta
from urllib.parse import urlsplit

import brotli
import httpx
import pytest
from firecrawl.v2.types import ParseOptions, PDFParser

from crawlyard.clock import now
from tests.support.client import VIEWER, ok
from tests.support.made_documents import SPEECH_MODEL, joined, line, pdf, sample, scan
from tests.support.sdk import Scraping, article, failure
from tests.support.site import Reply

LETTER = pdf(line("Dear otters"), line("Yours, a heron"))
LARGE = pdf(line("A heavy report"), padding=20 * 2**20)


def parse(scraping, data, name="upload", **options):
    form = {"data": {"options": json.dumps(options)}, "files": {"file": (name, data)}}
    return scraping.http.post("/v2/parse", **form)


def test_a_file_is_known_by_its_bytes(sdk):
    document = sdk.parse(LETTER, options=ParseOptions(parsers=[PDFParser(pages=True)]))
    assert document.markdown == "Dear otters\n\nYours, a heron"
    assert [(it.page_number, it.markdown) for it in document.pages][1] == (2, "Yours, a heron")
    about = document.metadata
    assert (about.num_pages, about.content_type, document.warning) == (2, "application/pdf", None)
    misnamed = sdk.parse(sample("letter.docx"), filename="ré sumé.pdf")
    assert "# River survey" in misnamed.markdown
    assert misnamed.metadata.extras["sourceFilename"] == "ré sumé.pdf"
    assert sdk.parse(article("Otters").body.encode()).markdown.startswith("# Otters")


@pytest.mark.parametrize("name", ["plain.txt", "page.html"])
def test_a_budget_for_text_holds_for_files_that_need_no_tool(scraping, name):
    document = ok(parse(scraping, "é".encode() * 50, name, maxTextBytes=9))["data"]
    assert (len(document["markdown"].encode()) <= 9, document["metadata"]["truncated"]) == (
        True,
        True,
    )


def test_formats_and_tools_are_listed(sdk, scraping):
    formats = {it.format: it for it in sdk.get_parse_formats()}
    assert all(formats[it].available for it in ("pdf", "docx", "ods", "png", "mp3", "mp4"))
    tools = {it["name"]: it for it in ok(scraping.http.get("/v2/parse/formats"))["data"]["tools"]}
    assert all(it["available"] and it["maxSeconds"] for it in tools.values())
    assert "eng" in tools["ocr"]["languages"]
    assert "de" in tools["transcribe"]["models"][SPEECH_MODEL]


def test_a_recording_and_a_question_about_a_document(scraping, model):
    about = ok(parse(scraping, sample("speech.opus"), timeout=120_000))["data"]["metadata"]
    assert "today" in about["segments"][0]["text"]
    model.answers = [{"to": "otters"}]
    data = ok(parse(scraping, LETTER, formats=[{"type": "json", "prompt": model.word}]))["data"]
    assert (data["json"], "markdown" in data) == ({"to": "otters"}, False)
    assert "Dear otters" in str(model.asked)


def test_refusals(scraping, org):
    for data, options, expected in (
        (sample("locked.pdf"), {}, (422, "document_encrypted")),
        (b"%PDF-1.4 no more", {}, (422, "document_corrupt")),
        (b"", {}, (400, "document_empty")),
        (b"\0\1\2", {}, (400, "unsupported_format")),
        (LETTER, {"maxFileBytes": 100}, (413, "document_too_large")),
        (LETTER, {"formats": ["screenshot"]}, (400, "not_supported")),
        (LETTER, {"parsers": [{"type": "pdf", "maxPages": 0}]}, (400, "invalid_request")),
    ):
        assert failure(parse(scraping, data, **options)) == expected
    for form in ({"files": {"other": b"a"}}, {"files": {"file": LETTER}, "data": {"options": "{"}}):
        assert failure(scraping.http.post("/v2/parse", **form)) == (400, "invalid_request")
    assert failure(parse(Scraping(org, VIEWER), LETTER))[0] == 403


def test_a_file_that_is_too_large_is_refused_before_it_is_sent(scraping, org):
    head = (
        f"POST /v2/parse HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {scraping.key}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 900000000\r\n\r\n"
        '--b\r\nContent-Disposition: form-data; name="options"\r\n\r\n{"maxFileBytes": 9000000000}'
        '\r\n--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n%PDF-1.4'
    )
    with socket.create_connection(("127.0.0.1", urlsplit(org.server).port), 60) as connection:
        connection.sendall(head.encode())
        reply = b""
        while b"}" not in reply:
            reply += connection.recv(4096)
    assert reply.startswith(b"HTTP/1.1 413")
    assert b"about 899999972 bytes, and the limit is 33554432" in reply


def test_a_large_file_is_pulled_once_and_leaves_nothing(scraping, org, stack):
    assert ok(parse(scraping, LARGE))["data"]["markdown"] == "A heavy report"
    assert (stack.stored_objects(org.id), list(stack.folder.rglob("document-*"))) == ({}, [])
    with stack.database() as database:
        check_tickets(stack, org, database.tickets)


def check_tickets(stack, org, tickets):
    [ticket] = [it for it in tickets.find() if str(it["org_id"]) == org.id]
    assert (ticket["size"], ticket["is_spent"]) == (len(LARGE), True)

    stack.s3().put_object(Bucket="crawlyard", Key=ticket["location"]["key"], Body=b"12345")
    for secret, minutes, expected in (("fresh", 2, [200, 403]), ("stale", -1, [403, 403])):
        fields = {"size": 5, "is_spent": False, "expires": now() + timedelta(minutes=minutes)}
        tickets.insert_one(ticket | fields | {"_id": hashlib.sha256(secret.encode()).digest()})
        asked = {"headers": {"Authorization": f"Bearer {secret}"}, "trust_env": False}
        replies = [httpx.post(f"{stack.url}/internal/document", **asked) for _ in range(2)]
        assert [it.status_code for it in replies] == expected


@pytest.mark.parametrize(
    ("coding", "pack"), [("gzip", gzip.compress), ("br", lambda it: brotli.compress(it, quality=1))]
)
def test_a_scrape_reads_a_large_encoded_file_whatever_its_type(scraping, site, coding, pack):
    url = site.serve({"/": Reply(pack(LARGE), headers={"Content-Encoding": coding})})
    assert scraping.sync.scrape(url).markdown == "A heavy report"
    reply = scraping.http.post("/v2/scrape", json={"url": url, "maxFileBytes": 2**20})
    assert failure(reply) == (413, "document_too_large")


def test_a_scrape_refuses_a_file_by_its_declared_size(scraping, site):
    url = site.serve({"/": Reply(LARGE, mime="application/pdf")})
    reply = scraping.http.post("/v2/scrape", json={"url": url, "maxFileBytes": 1000})
    assert reply.json()["error"] == f"The file has {len(LARGE)} bytes, and the limit is 1000."


def test_a_scrape_ocrs_unasked_and_a_job_only_if_asked(scraping, site):
    url = site.serve({"/": Reply(joined(LETTER, scan("Scanned herons")), mime="application/pdf")})
    locked = site.url("/locked")
    site.serve({"/locked": Reply(sample("locked.pdf"), mime="application/pdf")})
    assert scraping.sync.scrape(url).markdown.endswith("Scanned herons")
    off = ok(scraping.http.post("/v2/scrape", json={"url": url, "parsers": []}))["data"]
    assert ("markdown" in off, "not turned into text" in off["warning"]) == (False, True)

    job = scraping.sync.batch_scrape([url, locked], poll_interval=1)
    by_url = {it.metadata.url: it for it in job.data}
    assert by_url[url].metadata.extras["pagesUnread"] == 1
    assert "password" in by_url[locked].metadata.error
    job = scraping.sync.batch_scrape([url], parsers=[PDFParser(mode="auto")], poll_interval=1)
    assert job.data[0].markdown.endswith("Scanned herons")
