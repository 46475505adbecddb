"""Reads the README and the pages under docs/ as a Markdown renderer does."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def _blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def _spans(page, *types):
    return [it for block in _blocks(page) for it in block.children or () if it.type in types]


def shell_examples(page):
    return [it.content for it in _blocks(page) if it.type == "fence" and it.info == "sh"]


def code_spans(page):
    return [it.content for it in _spans(page, "code_inline")]


def link_targets(page):
    return [it.attrs.get("href") or it.attrs["src"] for it in _spans(page, "link_open", "image")]


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    blocks = _blocks(page)
    titles = (blocks[at + 1].content for at, it in enumerate(blocks) if it.type == "heading_open")
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in titles}
