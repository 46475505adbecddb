"""The reader finds a record wherever it lies: in a segment, a sealed file or an upload."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from uuid import uuid4

import pytest

from crawlyard.archive.segment import SegmentWriter, encode_resource
from crawlyard.archive.untrusted import BadArchive
from crawlyard.archive.wacz import Description, StoredSegment, pack
from crawlyard.domain.pages.page import Page
from crawlyard.domain.runs.segments import Segment
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.retrieval.references import Reference, captured
from crawlyard.retrieval.texts import page_texts
from crawlyard.storage.objects import ObjectMissing
from tests.support import revisits
from tests.support.segments import Bucket, add_response

ORG, RUN = uuid4(), "run"
WHEN = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
URL = "http://a.test/"


class Item:
    """Stands in for the rows of one item's files and segments, and commits and seals them."""

    def __init__(self, folder):
        self.bucket, self.files, self.segments, self.unreadable = Bucket(), [], [], []
        self.reader = CaptureReader(self, self, self.bucket.archives, self._note)
        self.writer = SegmentWriter(folder)
        self._folder = folder
        self._sealed = 0

    def commit(self):
        writer, self.writer = self.writer, SegmentWriter(self._folder)
        place = {"id": writer.id, "org_id": ORG, "run_id": RUN, "sequence": len(self.segments) + 1}
        self.segments.append(
            Segment(**place, storage="default", layout=writer.close(), dropped_pages=[], freed=0)
        )
        self.bucket[self.segments[-1].parts()[0].key] = b"".join(writer.read_part(0))

    def seal(self):
        def stored(segment):
            data = self.bucket.pop(segment.parts()[0].key)
            return StoredSegment(segment.layout, lambda start, stop: iter([data[start:stop]]))

        segments, self._sealed = self.segments[self._sealed :], len(self.segments)
        packed = pack(list(map(stored, segments)), [], Description("test", WHEN))
        commits = {"first_sequence": segments[0].sequence, "last_sequence": self._sealed}
        shifts = dict(zip((it.id for it in segments), packed.shifts, strict=True))
        self.add_file(b"".join(packed), **commits, shifts=shifts)

    def add_file(self, data, first_sequence=0, last_sequence=0, **fields):
        fields |= {"first_sequence": first_sequence, "last_sequence": last_sequence}
        self.files.append(self.bucket.add_file(data, run_id=RUN, **fields))
        return self.files[-1]

    def page(self, **fields):
        """Its row, as the latest commit would write it."""
        usual = {"url": URL, "ts": WHEN, "sequence": len(self.segments), "digest": None}
        return Page.model_construct(org_id=ORG, item_id=RUN, is_error=False, **usual | fields)

    async def payload(self, page, kind="response"):
        return await self.reader.content(captured(page, kind))

    async def of_item(self, *_):
        return list(self.files)

    async def stored(self, _, segment_id):
        return next((it for it in self.segments if it.id == segment_id), None)

    async def of_commit(self, _org, _run, sequence):
        return self.segments[sequence - 1]

    async def newest_first(self, *_, after, up_to):
        for segment in reversed(self.segments[after:up_to]):
            yield segment

    async def _note(self, row, error):
        self.unreadable.append((row.id, type(error)))


@pytest.fixture
def item(tmp_path):
    yield (made := Item(tmp_path))
    made.reader.close()
    made.writer.close()


def slow_page(item, *, has_address, seal_between=False):
    """Commits a page's response, then other versions of its URL, and only then its row."""
    address = add_response(item.writer, URL, b"the page", WHEN)
    for number in range(40):
        item.commit()
        if seal_between and number == 20:
            item.seal()
        add_response(item.writer, URL, b"as a frame", WHEN + timedelta(seconds=number + 1))
    view = item.writer.add(encode_resource(f"urn:view:{URL}", WHEN, "image/png", b"a picture"))
    item.writer.add_page({"id": "1", "url": URL, "ts": WHEN, "status": 200, "text": "Its text"})
    item.commit()
    addresses = {"response": address, "view": view} if has_address else None
    return item.page(digest=address.digest, addresses=addresses)


@pytest.mark.parametrize("has_address", [True, False], ids=["addressed", "first release"])
@pytest.mark.parametrize("sealed", ["nothing", "the record", "all in one", "all in two"])
async def test_a_page_is_read_however_long_before_its_row_it_was_stored(item, has_address, sealed):
    seal_between = sealed in ("the record", "all in two")
    page = slow_page(item, has_address=has_address, seal_between=seal_between)
    if sealed.startswith("all"):
        item.seal()
    assert await item.payload(page) == b"the page"
    assert await item.payload(page, "view") == b"a picture"
    assert await item.payload(page, "markup") is None
    assert (await item.reader.text(page)).text == "Its text"
    assert item.unreadable == []


@pytest.mark.parametrize("is_sealed", [False, True])
async def test_an_address_costs_one_request_and_a_missing_kind_none(item, is_sealed):
    page = slow_page(item, has_address=True)
    if is_sealed:
        item.seal()
    await item.payload(page)
    await item.payload(page, "markup")
    assert len(item.bucket.reads) == 1


async def test_what_a_browser_did_not_make_is_sought_no_further_back_than_the_response(item):
    for _ in range(3):
        add_response(item.writer, f"{URL}other", b"another page", WHEN)
        item.commit()
    page = slow_page(item, has_address=False)
    assert await item.payload(page, "markup") is None
    assert set(item.bucket.reads) == {it.parts()[0].key for it in item.segments[3:]}


async def test_a_file_that_keeps_no_shifts_is_read_through_its_index(item):
    page = slow_page(item, has_address=True)
    item.seal()
    item.files[0].shifts = {}
    assert await item.payload(page) == b"the page"


async def test_a_resource_needs_nothing_but_its_address(item):
    address = add_response(item.writer, f"{URL}logo", b"a logo", WHEN)
    item.commit()
    reference = Reference(ORG, RUN, [f"{URL}logo"], address)
    assert await item.reader.content(reference) == b"a logo"


@pytest.mark.parametrize("has_address", [True, False], ids=["addressed", "first release"])
@pytest.mark.parametrize("keeps_rows", [True, False], ids=["run goes on", "run has ended"])
async def test_a_read_survives_a_seal_after_the_files_were_listed(item, has_address, keeps_rows):
    page = slow_page(item, has_address=has_address)

    async def list_then_seal(*_):
        del item.of_item
        item.seal()
        item.segments = item.segments if keeps_rows else []
        return []

    item.of_item = list_then_seal
    assert await item.payload(page) == b"the page"
    assert item.unreadable == []


async def test_a_lost_segment_is_reported_and_no_other_version_is_given(item):
    page = slow_page(item, has_address=True)
    del item.bucket[item.segments[0].parts()[0].key]
    assert await item.payload(page) is None
    assert item.unreadable == [(item.segments[0].id, ObjectMissing)]


async def test_another_record_at_the_address_is_refused(item):
    page = slow_page(item, has_address=True)
    page.addresses["response"] = replace(page.addresses["response"], digest="sha256:another")
    assert await item.payload(page) is None
    assert item.unreadable == [(item.segments[0].id, BadArchive)]


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    original, revisit = revisits.original_and_revisit(tmp_path_factory.mktemp("revisits"))
    return SimpleNamespace(original=original, revisit=revisit)


async def test_a_revisit_is_followed_into_another_file(item, foreign):
    file = item.add_file(foreign.revisit)
    page = item.page(url=revisits.REVISITED_URL, file_id=file.id)
    assert await item.payload(page) is None
    item.add_file(foreign.original)
    bodies = []
    capture = await item.reader.read(captured(page), 4, lambda it, _: bodies.append(b"".join(it)))
    assert (capture.url, capture.time.year) == (revisits.REVISITED_URL, 2021)
    assert (capture.payload, bodies) == (revisits.BODY[:4], [revisits.BODY])
    [text] = page_texts(item.bucket.archives, file, item.files)
    assert (text.title, "hold hands" in text.text) == ("Otters", True)
