from typing import Any

import pypdfium2 as pdfium
from PIL import Image

from crawlyard.documents.engines import tesseract
from crawlyard.documents.engines.pdf import read_pdf, sample_page
from crawlyard.documents.orders import Order, Output, broken

PIXELS_PER_POINT = 250 / 72


def run(order: Order, output: Output) -> None:
    def recognise(page: pdfium.PdfPage) -> str:
        language = tesseract.language_for(order.language)
        text = tesseract.recognise(_rendered(page), language)
        output.facts(language=language)
        return text

    if order.language:
        tesseract.language_for(order.language)  # Refused even if no page turns out to need it.
    read_pdf(order, output, recognise)


def probe(_: Order) -> dict[str, Any]:
    if not tesseract.recognise(_rendered(sample_page()), tesseract.language_for(None)):
        raise broken("PDFium does not draw a sample")
    return {"languages": tesseract.languages()}


def _rendered(page: pdfium.PdfPage) -> Image.Image:
    scale = min(PIXELS_PER_POINT, tesseract.scale_to_fit(*page.get_size()))
    image: Image.Image = page.render(scale, grayscale=True).to_pil()
    return image
