"""Turns an office file into markdown, with anydoc."""

import zipfile
from pathlib import Path
from typing import Any

import anydoc

from crawlyard.documents.child_protocol import (
    Output,
    ToolRefused,
    ToolRequest,
    corrupt,
    encrypted,
    too_costly,
    tool_broken,
)

_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def run(request: ToolRequest, output: Output) -> None:
    data = Path(request.path).read_bytes()
    kind = anydoc.format_from_bytes(data)
    if kind is None:
        raise _why_unknown(request, data)
    output.facts(format="xls" if (request.format, kind) == ("doc", "xlsx") else kind)
    try:
        output.text(_markdown(data, kind))
    except anydoc.EncryptedError:
        raise encrypted() from None
    except anydoc.ResourceLimitError:
        raise too_costly() from None
    except anydoc.ConvertError:
        raise corrupt() from None


def probe(_: ToolRequest) -> dict[str, Any]:
    if _markdown(rb"{\rtf1 A {\b sample}}", "rtf").strip() != "A **sample**":
        raise tool_broken("anydoc does not read a sample")
    return {}


def _markdown(data: bytes, kind: anydoc.Format) -> str:
    return anydoc.to_markdown_bytes(data, kind, ocr="reject")  # Never its makers' hosted OCR.


def _why_unknown(request: ToolRequest, data: bytes) -> ToolRefused:
    if request.format == "doc":  # Any compound file, such as holds an encrypted docx or xlsx.
        return encrypted() if _ENCRYPTED_PACKAGE in data else corrupt()
    if zipfile.is_zipfile(request.path):
        return ToolRefused("unsupported_format", "The package holds no document that can be read.")
    return corrupt()
