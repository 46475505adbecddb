"""The text of captured files, in search and as markdown."""

import json

import numpy as np

from tests.support.client import ok, refusal
from tests.support.made_documents import line, pdf, recording, sample, scan, silence, speech
from tests.support.site import Reply, page
from tests.support.waiting import eventually

FILES = {
    "/typed.pdf": Reply(pdf(line("Typed voles"), padding=3 * 2**20), mime="text/html"),
    "/scan.pdf": Reply(scan("The purple heron nests here"), mime="application/pdf"),
    "/locked.pdf": Reply(sample("locked.pdf"), mime="application/pdf"),
    "/letter": Reply(sample("letter.docx"), mime="application/octet-stream"),
    "/talk.wav": Reply(recording(np.concatenate([silence(20), speech()])), mime="audio/wav"),
}


def hits(org, words):
    def answered():
        return not (reply := ok(org.get("/search", params={"q": words})))["indexing"] and reply

    return eventually(answered, 300, 0.2)["items"]


def exported(crawl):
    lines = map(json.loads, crawl.get("/markdown.jsonl").text.splitlines())
    return {it["metadata"]["url"].rpartition("/")[2]: it for it in lines}


def test_text_layers_and_office_files_are_read_unasked(org, site, stack):
    crawl = org.crawl(site.serve({"/": page(*FILES), **FILES}))
    assert [it["title"] for it in hits(org, "voles")] == ["typed.pdf"]
    assert [it["url"] for it in hits(org, "otters café")] == [site.url("/letter")]
    assert hits(org, "heron") == hits(org, "today") == []
    documents = exported(crawl)
    assert documents["typed.pdf"]["markdown"] == "Typed voles"
    assert "need OCR" in documents["scan.pdf"]["warning"]
    assert "password" in documents["locked.pdf"]["metadata"]["error"]
    assert "document_encrypted" in crawl.get("/logs").text
    assert sum(stack.stored_objects(org.id).values()) == crawl.info()["fileSize"]

    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
    assert hits(org, "voles") == []
    with stack.database() as database:
        eventually(lambda: not database.document_texts.find_one({"item_id": crawl.id}))


def test_scans_and_recordings_are_read_when_the_workflow_asks(org, site):
    crawl = org.crawl(site.serve({"/": page(*FILES), **FILES}), ocr=True, transcribe=True)
    [scanned], [spoken] = hits(org, '"purple heron"'), hits(org, "today")
    assert (scanned["url"], scanned["offsetMs"]) == (site.url("/scan.pdf"), None)
    assert 19_000 < spoken["offsetMs"] < 22_000
    [listed] = crawl.pages(url=scanned["url"])
    assert crawl.get(f"/pages/{listed['id']}/markdown").text == "The purple heron nests here"
    assert "today" in exported(crawl)["talk.wav"]["markdown"]


def test_a_patchs_files_are_read_and_a_workflow_can_have_none_read(org, site):
    url = site.serve({"/": page("/typed.pdf"), "/letter": FILES["/letter"]})
    crawl = org.crawl(url)
    site.serve(FILES)
    crawl.patch(retryFailed=True)
    org.crawl(site.url("/letter"), documentText=False)
    assert (len(hits(org, "voles")), hits(org, "otters")) == (1, [])


def test_a_changed_files_difference_is_that_of_its_text(org, site):
    def serve(words):
        site.serve({"/a.pdf": Reply(pdf(line(words)), mime="application/pdf")})

    serve("Two voles")
    first = org.crawl(site.url("/a.pdf"))
    serve("Three voles")
    second = org.run(first.workflow_id).wait()
    eventually(lambda: len(hits(org, "voles")) == 2)
    diff = ok(second.get("/changes/diff", params={"url": site.url("/a.pdf")}))["diff"]
    assert [(it["op"], it["lines"]) for it in diff] == [
        ("removed", ["Two voles"]),
        ("added", ["Three voles"]),
    ]


def test_a_workflow_that_cannot_be_honoured_is_refused(org, site):
    for config, code in (
        ({"ocr": True, "ocrLanguage": "eng+xyz"}, "language_unavailable"),
        ({"transcribe": True, "speechModel": "other"}, "model_unavailable"),
    ):
        assert refusal(org.add_workflow(site.url(), config=config)) == (400, code)
