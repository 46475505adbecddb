"""HTML to markdown: main content beside trafilatura, code and tables kept, and CPU time"""

# MAIN_CONTENT_SAMPLE names a gzipped JSON Lines file of `url`, `type`, `html` and `main_content`.
# Ours is drawn from WCXB (Murrough Foley, 2026, CC-BY-4.0), and the score is that benchmark's.

import gzip
import json
import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.measuring import report
from crawlyard.content.markdown.conversion import Conversion
from crawlyard.content.markdown.convert import convert_html
from tests.support import debian_docs

SAMPLE_VARIABLE = "MAIN_CONTENT_SAMPLE"
_TARGET = re.compile(r"(?<!\\)\]\((?:https?:|mailto:|tel:|<Base64)(?:\\.|[^\s)\\])*\)")
_IMAGE = re.compile(r"!\[(?:\\.|[^\]\\])*\]")
_READER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")


def run(_: Path) -> None:
    if path := os.environ.get(SAMPLE_VARIABLE):
        with gzip.open(path, "rt") as file:
            _sample([json.loads(line) for line in file])
    else:
        print(f"  Main content is not scored: set {SAMPLE_VARIABLE} to a file of labelled pages.")
    pages = [
        (f"http://docs.test/{name}/{file.relative_to(folder)}", file.read_bytes())
        for name, folder in debian_docs.folders().items()
        for file in sorted(folder.rglob("*.html"))
    ]
    outputs = _convert(f"Debian manuals, {len(pages)} pages", pages)
    _report_kept("Debian manuals", [html for _, html in pages], outputs)


def _sample(rows: list[dict[str, str]]) -> None:
    import trafilatura

    pages = [(row["url"], row["html"].encode()) for row in rows]
    ours = _convert(f"sample, {len(rows)} pages", pages)
    started = time.process_time()
    theirs = [trafilatura.extract(row["html"], url=row["url"]) or "" for row in rows]
    report("trafilatura: CPU", f"mean {(time.process_time() - started) / len(rows) * 1000:.1f} ms")
    without_targets = [_TARGET.sub("]", it) for it in ours]
    outputs = {
        "F1, our markdown without link targets": without_targets,
        "F1, the same without images' alt text": [_IMAGE.sub("", it) for it in without_targets],
        "F1, our markdown as it is": ours,
        "F1, trafilatura's text": theirs,
        "F1, trafilatura's text without comments": [
            trafilatura.extract(row["html"], url=row["url"], include_comments=False) or ""
            for row in rows
        ],
    }
    for label, texts in outputs.items():
        scores = [_f1(text, row["main_content"]) for text, row in zip(texts, rows, strict=True)]
        halves = f"even rows {mean(scores[::2]):.3f}, odd rows {mean(scores[1::2]):.3f}"
        report(label, f"{mean(scores):.3f} ({halves})")
    manuals = [n for n, row in enumerate(rows) if row["type"] == "documentation"]
    _report_kept("sample's manuals", [pages[n][1] for n in manuals], [ours[n] for n in manuals])


def _convert(label: str, pages: Sequence[tuple[str, bytes]]) -> list[str]:
    how = Conversion(frozenset({"markdown"}))
    outputs, times = [], []
    for url, html in pages:
        started = time.process_time()
        outputs.append(convert_html(html, url, "text/html; charset=utf-8", how).fields["markdown"])
        times.append((time.process_time() - started) * 1000)
    figures = f"mean {mean(times):.1f} ms, median {median(times):.1f}, most {max(times):.0f}"
    report(f"{label}: CPU", figures)
    return outputs


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))


def _f1(text: str, label: str) -> float:
    found, wanted = _words(text), _words(label)
    return 2 * (found & wanted).total() / ((found.total() + wanted.total()) or 1)


def _report_kept(label: str, pages: Sequence[bytes], outputs: Sequence[str]) -> None:
    """Kept means that a markdown reader finds the same characters in the same kind of block."""
    kept, total = Counter[str](), Counter[str]()
    for html, markdown in zip(pages, outputs, strict=True):
        source, result = LexborHTMLParser(html), LexborHTMLParser(_READER.render(markdown))
        for tag in ("pre", "table"):
            wanted = Counter(filter(None, map(_characters, filter(_counts, source.tags(tag)))))
            total[tag] += wanted.total()
            kept[tag] += (wanted & Counter(map(_characters, result.tags(tag)))).total()
    for tag, name in (("pre", "code blocks"), ("table", "tables")):
        share = kept[tag] / (total[tag] or 1)
        report(f"{label}: {name} kept", f"{kept[tag]} of {total[tag]} ({share:.1%})")


def _counts(node: LexborNode) -> bool:
    """Not DocBook's navigation bars, nor a single row or cell, which only arranges things."""
    if node.tag == "pre":
        return True
    is_navigation = "Navigation" in (node.attributes.get("summary") or "")
    return not is_navigation and len(node.css("tr")) > 1


def _characters(node: LexborNode) -> str:
    if node.tag == "pre":
        return "".join(node.text().split())
    return re.sub(r"\W+", "", "".join(row.text() for row in node.css("tr")))
