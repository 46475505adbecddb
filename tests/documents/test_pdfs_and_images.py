import asyncio
import os
import pkgutil
import shutil
import zlib
from contextlib import suppress
from importlib import import_module

import psutil
import pytest
from PIL import Image, ImageOps

from crawlyard.content.file_formats import FORMATS, sniff
from crawlyard.documents import runners
from crawlyard.documents.registry import MAX_TEXT_BYTES, TOOLS
from crawlyard.errors import TimedOut
from tests.support.debian_docs import long_manual
from tests.support.instance import all_gone
from tests.support.made_documents import (
    FONT,
    joined,
    line,
    page_with,
    pdf,
    rendered,
    sample,
    saved,
    scan,
    stream,
)
from tests.support.refusals import refusal
from tests.support.waiting import until

COUNTS = ("totalPages", "pagesRead", "pagesOcred", "pagesUnread", "pagesBeyondCap")
FAST = {"type": "pdf", "mode": "fast"}


def counts(document):
    return tuple(document["metadata"][it] for it in COUNTS)


def test_each_tool_has_a_runner_and_each_runner_a_tool():
    modules = {f"{runners.__name__}.{it.name}" for it in pkgutil.iter_modules(runners.__path__)}
    assert {it.runner for it in TOOLS.values()} == modules
    assert all(callable(it.run) and callable(it.probe) for it in map(import_module, modules))
    assert {it.family for it in FORMATS} == {it for tool in TOOLS.values() for it in tool.reads}


@pytest.mark.parametrize(
    "text",
    [b"<p>\n%PDF-1.7", b"It starts with %PDF-1.7", b"BMW cars", b"ID3 tags", b"\xff\xfeH\0", b""],
)
def test_text_is_not_taken_for_a_document(text):
    assert sniff(text) is None


async def test_a_real_manual(read):
    document = await read(long_manual().read_bytes(), {**FAST, "pages": True})
    total, pages_read, _, unread, _ = counts(document)
    assert (total, pages_read + unread, unread < 3) == (261, 261, True)
    assert document["metadata"]["title"] == "Debian Reference"
    page = document["pages"][40]["markdown"]
    assert page.index("1.2.7 Links") < page.index("$ umask 002\n$ echo") < page.index("Caution")


async def test_reading_order_follows_columns_and_not_a_heading_that_is_drawn_last(read):
    columns = [
        line(f"{side} {row}", x, 600 - 16 * row)
        for side, x in (("Left", 60), ("Right", 320))
        for row in (1, 2)
    ]
    content = "".join([line("Foot of the page", y=40), *columns, line("The heading")])
    text = (await read(pdf(content)))["markdown"]
    assert text.startswith("The heading\n\nLeft 1\nLeft 2\n\n")
    assert "Right 1\nRight 2" in text


async def test_a_word_that_is_split_between_columns_keeps_their_order(read):
    left = line("One") + line("Two", y=400) + line("Three is inter-", y=100)
    right = line("national", 320) + line("Five", 320, 500)
    text = (await read(pdf(left + right)))["markdown"]
    assert text.split() == ["One", "Two", "Three", "is", "international", "Five"]


async def test_what_was_filled_into_a_form_is_read(read):
    field = b"<</Subtype /Widget /FT /Tx /T (n) /V (Otterby) /F 4 /Rect [60 600 260 620] "
    look = stream(
        line("Otterby", 2, 5).encode(),
        f"/Subtype /Form /BBox [0 0 200 20] /Resources <<{FONT}>>".encode(),
    )
    entries = {"page": "/Annots [5 0 R]", "catalog": "/AcroForm <</Fields [5 0 R]>>"}
    form = page_with(
        line("Name of the applicant:"), field + b"/AP <</N 6 0 R>> >>", look, **entries
    )
    assert (await read(form, FAST))["markdown"] == "Name of the applicant:\n\nOtterby"


@pytest.mark.parametrize(("drawn", "stamp_lines"), [("/A", 1), ("/B", 1), ("/A", 4)])
async def test_a_stamp_does_not_pass_for_a_scans_text(read, drawn, stamp_lines):
    image = rendered(pdf(line("Scanned herons")))
    picture = stream(
        zlib.compress(image.tobytes()),
        b"/Subtype /Image /Width %d /Height %d /ColorSpace /DeviceGray /BitsPerComponent 8 "
        b"/Filter /FlateDecode" % image.size,
    )
    group = stream(b"/A Do", b"/Subtype /Form /BBox [0 0 1 1]")
    words = "Downloaded from the library, and all use of it is subject to its terms"
    stamp = "".join(line(words, y=20 + 16 * it) for it in range(stamp_lines))
    document = await read(page_with(f"q 612 0 0 792 0 0 cm {drawn} Do Q {stamp}", picture, group))
    assert document["markdown"].startswith("Scanned herons")


@pytest.mark.parametrize("degrees", [90, 180])
async def test_a_page_that_was_scanned_the_wrong_way_up(read, degrees):
    words = "The grey heron waits by the river for a fish to pass"
    page = rendered(pdf("".join(line(words, y=700 - 20 * it) for it in range(6))))
    assert words in (await read(saved(page.rotate(degrees, expand=True), "PNG")))["markdown"]


async def test_only_pages_with_a_thin_layer_are_ocred(read):
    mixed = joined(pdf(line("Typed first page")), scan("Scanned herons", "Beyond it"), pdf(""))
    document = await read(mixed, {"type": "pdf", "maxPages": 2, "pageMarkers": True})
    assert document["markdown"] == "Typed first page\n\n---\n\n<!-- page 2 -->\n\nScanned herons"
    assert counts(document) == (4, 2, 1, 0, 2)
    assert (document["metadata"]["tool"], document["metadata"]["language"]) == ("pdf-ocr", "eng")
    quick = await read(mixed, FAST)
    assert (quick["markdown"], counts(quick)) == ("Typed first page", (4, 2, 0, 2, 0))
    assert "need OCR" in quick["warning"]
    forced = await read(pdf(line("Typed first page")), {"type": "pdf", "mode": "ocr"})
    assert (forced["markdown"], counts(forced)) == ("Typed first page", (1, 1, 1, 0, 0))


async def test_images_as_people_save_them(read):
    picture = rendered(pdf(line("Scanned herons"))).crop((100, 150, 700, 350))
    on_nothing = Image.new("RGBA", picture.size, "black")
    on_nothing.putalpha(ImageOps.invert(picture))
    (turned := Image.Exif())[0x0112] = 6
    for data in (
        *(saved(picture, it) for it in ("GIF", "BMP", "WEBP", "AVIF", "JPEG2000")),
        saved(on_nothing, "PNG"),
        saved(picture.convert("I").point(lambda it: it * 200 + 9000).convert("I;16"), "PNG"),
        saved(picture.rotate(90, expand=True).convert("CMYK"), "JPEG", exif=turned),
    ):
        assert (await read(data))["markdown"] == "Scanned herons", data[:20]
    fax = await read(saved(picture, "TIFF", save_all=True, append_images=[picture]))
    assert counts(fax) == (2, 2, 2, 0, 0)


async def test_locked_corrupt_blank_and_late_are_four_answers(read):
    assert (await refusal(read(sample("locked.pdf"))))[0] == "document_encrypted"
    for data in (b"%PDF-1.7 confidential", saved(rendered(pdf("")), "PNG")[:200]):
        code, message = await refusal(read(data))
        assert (code, "confidential" in message) == ("document_corrupt", False)
    blank = await read(pdf(""))
    assert (blank["markdown"], blank["metadata"]["blank"]) == ("", True)
    assert not (await read(scan("Words"), FAST))["metadata"]["blank"]
    assert (await refusal(read(pdf(line("Words")), seconds=0.001)))[0] == "SCRAPE_TIMEOUT"


async def test_at_the_deadline_the_text_so_far_is_given(read):
    endless = pdf(*[line("Many herons")] * 5000)
    for seconds in (3, 9, 27):  # A busy machine needs longer for the first page.
        with suppress(TimedOut):
            document = await read(endless, {"type": "pdf", "mode": "ocr"}, seconds=seconds)
            break
    total, pages_read, _, unread, _ = counts(document)
    assert (document["metadata"]["deadline"], total, 0 < pages_read < total) == (True, 5000, True)
    assert (document["markdown"].count("Many herons"), unread) == (pages_read, total - pages_read)


@pytest.mark.parametrize("pages", [1, 800])
async def test_a_small_pdf_with_80_mb_of_text_is_truncated(read, pages):
    rows = "T* (" + "otters and herons " * 55 + ") Tj\n"
    content = f"BT /F 1 Tf 1 TL 10 780 Td\n{rows * (80_000 // pages)}ET"
    bomb = pdf(*[content] * pages)
    assert len(bomb) < 10**6
    reading, peak = asyncio.create_task(read(bomb, FAST, max_text_bytes=10**9)), 0
    while not (await asyncio.wait([reading], timeout=0.05))[0]:
        peak = max([peak, *memory_of_readers()])
    document = reading.result()
    assert document["metadata"]["truncated"]
    assert 500_000 < len(document["markdown"]) <= MAX_TEXT_BYTES + 2 * pages
    assert 0 < peak < TOOLS["pdf-text"].memory_bytes * 1.1


def memory_of_readers():
    """The resident bytes of each living child that reads a document."""
    sizes = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "crawlyard.documents.child" in child.cmdline():
                sizes.append(child.memory_info().rss)
    return sizes


async def test_a_caller_can_lower_the_limit_on_text(read):
    document = await read(pdf(line("One two three"), line("Four")), max_text_bytes=7)
    assert (document["markdown"], document["metadata"]["truncated"]) == ("One two", True)


async def test_an_absent_language_is_refused_with_the_list(read):
    code, message = await refusal(read(pdf(line("Words")), {"type": "pdf", "language": "eng+xyz"}))
    assert (code, "'xyz'" in message, "eng" in message) == ("language_unavailable", True, True)


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    """Puts a script in its place, which still lists the languages."""
    real = shutil.which("tesseract")

    def replace(script):
        program = tmp_path / "tesseract"
        program.write_text(f'#!/bin/sh\n[ "$1" = --list-langs ] && exec {real} "$1"\n{script}\n')
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    return replace


@pytest.mark.parametrize("script", ["exit 0", "exit 1", "kill -SEGV $$"])
async def test_a_tool_that_stops_working_gives_no_empty_text(read, reader, tesseract, script):
    assert (await reader.probes.state(TOOLS["pdf-ocr"])).available
    tesseract(script)
    for data in (scan("Herons"), saved(rendered(pdf(line("Herons"))), "PNG")):
        code, message = await refusal(read(data))
        assert (code, "apt-get install tesseract-ocr" in message) == ("tool_unavailable", True)
    assert not (await reader.probes.state(TOOLS["pdf-ocr"])).available
    partly = await read(joined(pdf(line("Typed first page")), scan("Herons")))
    assert (partly["markdown"], counts(partly)) == ("Typed first page", (2, 1, 0, 1, 0))
    assert "apt-get install tesseract-ocr" in partly["warning"]


async def test_a_cancelled_reading_leaves_no_process(read, tesseract, tmp_path):
    tesseract(f"echo $$ >{tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; exec sleep 300")
    reading = asyncio.create_task(read(scan("Herons")))
    await until(lambda: asyncio.to_thread((tmp_path / "pid").exists))
    stuck = psutil.Process(int((tmp_path / "pid").read_text()))
    reading.cancel()
    await asyncio.wait([reading])
    assert memory_of_readers() == []
    await until(lambda: asyncio.to_thread(all_gone, [stuck]))
