"""A commit says where each of its records lies, and sealing only shifts that."""

import asyncio
import hashlib
import io
from types import SimpleNamespace

import orjson
from pydantic import TypeAdapter
from warcio import ArchiveIterator

from crawlyard.archive.wacz import Description, StoredSegment, pack
from crawlyard.archive.warc import Exchange
from crawlyard.capture.response import MEMORY_BYTES, Body, Response
from crawlyard.clock import now
from crawlyard.protocol.entries import Entry, PageRecord, Settled
from crawlyard.protocol.messages import Commit, Receipt
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.visits import Visit
from tests.support.segments import HEADS

URL = "http://a.test/"


class Api:
    """Keeps what an outbox sends, as it would arrive."""

    def __init__(self):
        self.commits, self.segments = [], {}

    async def store(self, writer, commit):
        self.commits.append(TypeAdapter(Commit).validate_json(orjson.dumps(commit)))
        self.segments[writer.id] = b"".join(writer.read_part(0))
        return Receipt(len(self.commits), 0)

    def sealed(self):
        def stored(commit):
            data = self.segments[commit.segment_id]
            return StoredSegment(commit.layout, lambda start, stop: iter([data[start:stop]]))

        packed = pack([stored(it) for it in self.commits], [], Description("é-test", now()))
        return b"".join(packed), dict(zip(self.segments, packed.shifts, strict=True))


def response(folder, url, content, location=None):
    body = Body(folder)
    body.add(content)
    return Response(Exchange(url, now(), None, *HEADS), 200, "text/html", "", location, None, body)


def payload_at(data, address, shift=0):
    records = ArchiveIterator(io.BytesIO(data[shift + address.offset :][: address.length]))
    [payload] = [it.content_stream().read() for it in records]
    assert address.digest == f"sha256:{hashlib.sha256(payload).hexdigest()}"
    return payload


async def test_every_record_is_at_its_address_before_and_after_sealing(tmp_path):
    api, large = Api(), bytes(MEMORY_BYTES + 1)
    outbox = Outbox(tmp_path, api, lambda *_: asyncio.sleep(0))
    visit = Visit(SimpleNamespace(entry=Entry(URL), attempts=0), outbox.new_parcel())
    await visit.own.record(response(tmp_path, f"{URL}old", b"moved", location=URL))
    await visit.own.record(response(tmp_path, URL, b"the page"))
    for name, content in (("early", b"an image"), ("large", large), ("late", b"a font")):
        await outbox.record(resource := response(tmp_path, URL + name, content))
        entry = Entry(resource.url, "resource")
        visit.side_results.append(Settled(entry, "captured", served=resource.served))
        if name == "early":
            outbox.cut()  # So it is reported one commit after its record.
    visit.own.record_resource(f"urn:view:{URL}", now(), "image/png", b"a screenshot")
    visit.settle("captured", page=PageRecord("id", URL, now(), 3))
    outbox.add_visit(visit)
    sending = asyncio.create_task(outbox.send_forever())
    await outbox.flush()
    sending.cancel()

    *resources, page = api.commits[1].settled
    assert list(page.page.addresses) == ["response", "view"]
    addresses = [*(it.served.address for it in resources), *page.page.addresses.values()]
    expected = [b"an image", large, b"a font", b"the page", b"a screenshot"]
    assert [payload_at(api.segments[it.segment], it) for it in addresses] == expected
    wacz, shifts = api.sealed()
    assert [payload_at(wacz, it, shifts[it.segment]) for it in addresses] == expected
