"""Opens a PDF with PDFium, and goes through its pages."""

import io
import mmap
import re
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

from crawlyard.documents.child_protocol import Output, ToolRequest, corrupt, encrypted
from crawlyard.documents.engines.pdf_layout import text_of

FEW_CHARACTERS, A_STAMPS_CHARACTERS, A_FOOTERS_CHARACTERS = 16, 200, 500
CAUTIOUS_BYTES = 2**20
SAMPLE_WORDS = "Crawlyard reads this"
_UNREADABLE = re.compile("[\ue000-\uf8ff\ufffd]")
_STREAM = re.compile(rb">>\s*stream\r?\n(.*?)endstream", re.DOTALL)
Recogniser = Callable[[pdfium.PdfPage], str]


def read_pdf(request: ToolRequest, output: Output, recognise: Recogniser | None = None) -> None:
    """Sends each page's text, from its text layer or, where that is thin, from `recognise`."""
    try:
        pdf = pdfium.PdfDocument(_shortened(request.path) if request.is_cautious else request.path)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise encrypted() if is_locked else corrupt() from None
    output.facts(totalPages=len(pdf))
    with suppress(pdfium.PdfiumError):
        pdf.init_forms()
    with suppress(UnicodeError):
        if title := pdf.get_metadata_value("Title").strip():
            output.facts(title=title[:1000])
    numbers, damaged = range(request.first_page, min(len(pdf), request.last_page) + 1), 0
    for number in numbers:
        try:
            with closing(_with_form_values(pdf, number - 1)) as page:
                text = text_of(page)
                if not (request.forces_ocr or _is_thin(page, text)):
                    output.page(number, "layer", text)
                elif recognise is None:
                    output.page(number, "unread", text)
                else:
                    seen = recognise(page)
                    output.page(number, "ocr", seen if request.forces_ocr else _better(seen, text))
        except pdfium.PdfiumError:
            damaged += 1
            output.page(number, "unread", "")
    if damaged == len(pdf):
        raise corrupt()


def _with_form_values(pdf: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """A page with its form's values drawn into it, since they are in no text layer until then."""
    if pdf.formenv:
        with closing(pdf[index]) as page:
            raw.FPDFPage_Flatten(page.raw, raw.FLAT_NORMALDISPLAY)
    return pdf[index]


def _is_thin(page: pdfium.PdfPage, text: str) -> bool:
    """Whether the page shows more than its text layer says."""
    if _is_garbled(text):
        return True
    if len(text) >= A_FOOTERS_CHARACTERS:
        return False
    drawn = [it for it in page.get_objects() if it.type != raw.FPDF_PAGEOBJ_TEXT]
    if len(text) < FEW_CHARACTERS:
        return bool(drawn)
    covered = sum(_area(it) for it in drawn if it.type == raw.FPDF_PAGEOBJ_IMAGE)
    share = 1 / 3 if len(text) < A_STAMPS_CHARACTERS else 3 / 4
    return bool(covered > page.get_width() * page.get_height() * share)


def _area(picture: pdfium.PdfObject) -> float:
    """The area that a picture covers on the page. Its own bounds are in the units of its group."""
    bounds, group = picture.get_bounds(), picture
    while group := group.container:
        bounds = group.get_matrix().on_rect(*bounds)
    left, bottom, right, top = bounds
    return float((right - left) * (top - bottom))


def _is_garbled(text: str) -> bool:
    """Whether the text is from a font that does not say which characters its glyphs are."""
    return len(_UNREADABLE.findall(text, 0, 2000)) > min(len(text), 2000) / 3


def _better(seen: str, layer: str) -> str:
    return seen if len(seen) > len(layer) or _is_garbled(layer) else layer


def _shortened(path: str) -> io.BytesIO:
    """A copy of the PDF in which each huge stream of text is replaced by its beginning.

    PDFium takes a page whole or not at all. The streams are padded to their old length, so that
    every offset in the file still holds.
    """
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        copy = io.BytesIO(data)
        for stream in _STREAM.finditer(data):
            with suppress(zlib.error):
                start = zlib.decompressobj().decompress(stream[1], CAUTIOUS_BYTES)
                if len(start) == CAUTIOUS_BYTES and re.search(rb"\bBT\b", start[:4096]):
                    # The cut may fall inside a string, which is then shown as far as it goes.
                    packed = zlib.compress(start + b") Tj ET", 9)
                    if len(packed) < len(stream[1]):
                        copy.seek(stream.start(1))
                        copy.write(packed.ljust(len(stream[1]), b"\n"))
    return copy


def sample_page() -> pdfium.PdfPage:
    content = f"BT /F 24 Tf 20 40 Td ({SAMPLE_WORDS}) Tj ET"
    source = f"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 300 100] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length {len(content)}>> stream
{content}
endstream endobj
trailer <</Root 1 0 R>>"""
    return pdfium.PdfDocument(source.encode())[0]
