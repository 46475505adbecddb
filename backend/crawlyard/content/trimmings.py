"""Takes out what generators add to an author's text: line numbers, and links to edit it."""

import re2
from selectolax.lexbor import LexborNode

_LINE_NUMBERS = (
    "pre :is(.linenos,.lineno,.ln,.lnt,.line-number,.linenumber,.select-none,a[data-nosnippet],"
    "[style*=user-select],[style*=padding-right]),"
    "td.linenos,td.gutter,td.rouge-gutter,.linenodiv,.src-line-numbers,"
    "td.line_numbers,pre+.line-numbers,pre+.line-numbers-wrapper,"
    ".line>.lineno"
)
# RE2 finds any of several words in one pass, which `re` and `in` do not.
_SIGN_OF_LINE_NUMBERS = re2.compile(
    rb'line[-_]?n[ou]|[="]ln|gutter|<span style|select-none|nosnippet'
)


def remove_edit_links(root: LexborNode, source: bytes) -> None:
    if b"editsection" in source:
        for node in root.css(".mw-editsection,.editsection"):
            node.decompose(recursive=False)


def remove_line_numbers(root: LexborNode, source: bytes) -> None:
    if b"<pre" in source and _SIGN_OF_LINE_NUMBERS.search(source):
        for node in root.css(_LINE_NUMBERS):
            if "".join(node.text().split()).isdecimal():
                node.decompose(recursive=False)
