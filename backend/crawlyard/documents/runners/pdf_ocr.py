"""Reads a PDF, and uses tesseract on the pages whose text layer is missing or thin."""

from typing import Any

import pypdfium2 as pdfium
from PIL import Image

from crawlyard.documents.child_protocol import Output, ToolRequest, tool_broken
from crawlyard.documents.engines import tesseract
from crawlyard.documents.engines.pdf import read_pdf, sample_page

PIXELS_PER_POINT = 250 / 72


def run(request: ToolRequest, output: Output) -> None:
    def recognise(page: pdfium.PdfPage) -> str:
        language = tesseract.language_for(request.language)
        text = tesseract.recognise(_rendered(page), language)
        output.facts(language=language)
        return text

    if request.language:
        tesseract.language_for(request.language)  # Refused even if no page turns out to need it.
    read_pdf(request, output, recognise)


def probe(_: ToolRequest) -> dict[str, Any]:
    if not tesseract.recognise(_rendered(sample_page()), tesseract.language_for(None)):
        raise tool_broken("PDFium does not draw a sample")
    return {"languages": tesseract.languages()}


def _rendered(page: pdfium.PdfPage) -> Image.Image:
    scale = min(PIXELS_PER_POINT, tesseract.scale_to_fit(*page.get_size()))
    image: Image.Image = page.render(scale, grayscale=True).to_pil()
    return image
