"""Makes paragraphs of a page's lines, and puts them in reading order."""

import re
from contextlib import closing
from ctypes import byref, c_ushort
from dataclasses import dataclass

import pypdfium2 as pdfium
from pypdfium2 import raw

MAX_SORTED_BLOCKS = 300
# PDFium joins a word that was hyphenated at a line's end, and leaves one of these in it.
_MARKS = re.compile("[\x00-\x08\x0b-\x1f\xad\ufffe]")


@dataclass(slots=True)
class _Block:
    """A paragraph's lines, and the box that they fill."""

    lines: list[str]
    left: float
    right: float
    top: float
    bottom: float

    def is_above(self, other: "_Block") -> bool:
        shared = min(self.right, other.right) - max(self.left, other.left)
        narrower = min(self.right - self.left, other.right - other.left)
        return self.bottom >= other.top and shared > narrower / 2


def text_of(page: pdfium.PdfPage) -> str:
    """The text layer of a page, in paragraphs and in reading order."""
    with closing(page.get_textpage()) as layer:
        count = layer.count_chars()
        buffer = (c_ushort * (2 * count + 1))()
        length = max(raw.FPDFText_GetText(layer.raw, 0, count, buffer) - 1, 0)
        text = bytes(buffer)[: 2 * length].decode("utf-16-le", "replace")
        if text and _is_upright(layer.raw, count):
            blocks = _in_order(_blocks(layer.raw, text, is_aligned=len(text) == count))
            text = "\n\n".join("\n".join(it.lines) for it in blocks)
    return _MARKS.sub("", text).strip()


def _is_upright(layer: object, count: int) -> bool:
    """Whether the page is not turned.

    If it is, the order of drawing says more than its coordinates.
    """
    angles = [raw.FPDFText_GetCharAngle(layer, count * it // 6) for it in range(1, 6)]
    return sum(0.5 < it < 5.8 for it in angles) < 2


def _blocks(layer: object, text: str, *, is_aligned: bool) -> list[_Block]:
    """Groups lines into paragraphs.

    `is_aligned` if each character has the same number in the text and the layer.
    """
    blocks: list[_Block] = []
    first, last = raw.FS_RECTF(), raw.FS_RECTF()
    into_first, into_last = byref(first), byref(last)
    box_of, at = raw.FPDFText_GetLooseCharBox, 0
    for line in text.split("\r\n"):
        start, end = at, at + (len(line) if is_aligned else len(line.encode("utf-16-le")) // 2)
        at = end + 2
        if not (shown := line.rstrip()):
            continue
        end -= len(line) - len(shown) + 1
        if not is_aligned:
            start, end = (raw.FPDFText_GetCharIndexFromTextIndex(layer, it) for it in (start, end))
        box_of(layer, start, into_first)
        box_of(layer, end, into_last)
        if last.bottom > first.top:  # A hyphen joined it to the top of the next column.
            box_of(layer, start, into_last)
        top, left, right = first.top, min(first.left, last.left), max(first.right, last.right)
        height = top - first.bottom
        if blocks and -1.5 * height < (block := blocks[-1]).bottom - top < 0.6 * height:
            block.lines.append(shown)
            block.left, block.right = min(block.left, left), max(block.right, right)
            block.bottom = last.bottom
        else:
            blocks.append(_Block([shown], left, right, top, last.bottom))
    return blocks


def _in_order(blocks: list[_Block]) -> list[_Block]:
    """Orders the blocks as they are drawn, which keeps columns and tables whole, unless that goes
    up a column.
    """
    if len(blocks) > MAX_SORTED_BLOCKS:
        return blocks
    ordered: list[_Block] = []
    for block in blocks:
        below = (
            at for at, it in enumerate(ordered) if block.bottom >= it.top and block.is_above(it)
        )
        ordered.insert(next(below, len(ordered)), block)
    return ordered
