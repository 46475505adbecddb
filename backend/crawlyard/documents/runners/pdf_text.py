from typing import Any

from crawlyard.documents.engines.pdf import SAMPLE_WORDS, read_pdf, sample_page
from crawlyard.documents.engines.pdf_layout import text_of
from crawlyard.documents.orders import Order, Output, broken


def run(order: Order, output: Output) -> None:
    read_pdf(order, output)


def probe(_: Order) -> dict[str, Any]:
    if text_of(sample_page()) != SAMPLE_WORDS:
        raise broken("PDFium does not read a sample")
    return {}
