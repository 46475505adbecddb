"""Two WACZs that warcio and py-wacz write. The second holds only a revisit of the first."""

import io
import json

from wacz.main import main as wacz
from warcio import WARCWriter
from warcio.statusandheaders import StatusAndHeaders

FIRST_URL, REVISITED_URL = "http://a.test/first", "http://a.test/again"
BODY = b"<title>Otters</title><h1>Otters</h1><p>They hold hands while they sleep."
FIRST_DATE, LATER_DATE = "2020-01-02T03:04:05Z", "2021-01-02T03:04:05Z"


def original_and_revisit(folder):
    def head():
        return StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")

    def response(date, body):
        return maker.create_warc_record(
            FIRST_URL,
            "response",
            io.BytesIO(body),
            len(body),
            warc_headers_dict={"WARC-Date": date},
            http_headers=head(),
        )

    maker = WARCWriter(io.BytesIO())
    original = response(FIRST_DATE, BODY)
    digest = original.rec_headers["WARC-Payload-Digest"]
    revisit = maker.create_revisit_record(
        REVISITED_URL, digest, FIRST_URL, FIRST_DATE, head(), {"WARC-Date": LATER_DATE}
    )
    # The revisit's own file has a later version of the URL that it refers to.
    decoy = response(LATER_DATE, b"<h1>Herons</h1>")
    return (
        _packed(folder, "original", [original], FIRST_URL, FIRST_DATE),
        _packed(folder, "revisit", [decoy, revisit], REVISITED_URL, LATER_DATE),
    )


def _packed(folder, name, records, url, date):
    warc, pages, packed = (folder / f"{name}.{it}" for it in ("warc.gz", "jsonl", "wacz"))
    with warc.open("wb") as file:
        for record in records:
            WARCWriter(file).write_record(record)
    rows = {"format": "json-pages-1.0", "id": "pages", "title": "Pages"}, {"url": url, "ts": date}
    pages.write_text("".join(f"{json.dumps(it)}\n" for it in rows))
    assert not wacz(["create", str(warc), "--copy-pages", "--pages", str(pages), "-o", str(packed)])
    return packed.read_bytes()
