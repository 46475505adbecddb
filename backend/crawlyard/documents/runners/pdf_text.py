"""Reads a PDF's text layer, with no OCR."""

from typing import Any

from crawlyard.documents.child_protocol import Output, ToolRequest, tool_broken
from crawlyard.documents.engines.pdf import SAMPLE_WORDS, read_pdf, sample_page
from crawlyard.documents.engines.pdf_layout import text_of


def run(request: ToolRequest, output: Output) -> None:
    read_pdf(request, output)


def probe(_: ToolRequest) -> dict[str, Any]:
    if text_of(sample_page()) != SAMPLE_WORDS:
        raise tool_broken("PDFium does not read a sample")
    return {}
