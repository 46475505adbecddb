"""Takes out what generators add to an author's text: line numbers, and links to edit it."""

from selectolax.lexbor import LexborNode

_LINE_NUMBERS = (
    "pre :is(.linenos,.lineno,.ln,.lnt,.line-number,.linenumber,.select-none,a[data-nosnippet],"
    "[style*=user-select],[style*=padding-right]),"
    "td.linenos,td.gutter,td.rouge-gutter,.linenodiv,.src-line-numbers,"
    "td.line_numbers,pre+.line-numbers,pre+.line-numbers-wrapper,"
    ".line>.lineno"
)
_SIGNS_OF_LINE_NUMBERS = (
    b"lineno",
    b'"ln',
    b"=ln",
    b"line-number",
    b"line_number",
    b"gutter",
    b"<span style",
    b"select-none",
    b"nosnippet",
)


def remove_edit_links(root: LexborNode, source: bytes) -> None:
    if b"editsection" in source:
        for node in root.css(".mw-editsection,.editsection"):
            node.decompose(recursive=False)


def remove_line_numbers(root: LexborNode, source: bytes) -> None:
    if b"<pre" in source and any(it in source for it in _SIGNS_OF_LINE_NUMBERS):
        for node in root.css(_LINE_NUMBERS):
            if "".join(node.text().split()).isdecimal():
                node.decompose(recursive=False)
