"""Reads markdown back with markdown-it, to see what a program that is given it would get."""

import re
from collections import Counter

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

_READER = MarkdownIt().enable(["table", "strikethrough"])
_FORMULA = re.compile(r"(?<!\\)(\$\$?)([^$]+)\1")
_TASK_BOX = re.compile(r"^(\s*[-*+] )\[[ x]\] ", re.M)


def words(text):
    """Counts whole words. Case is left out, since styles change it."""
    return Counter(re.findall(r"[^\W_]+", text.casefold()))


def sentence(text):
    """The words in their order, without punctuation."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


class Reading:
    """A page's markdown. Formulas are taken out first, as by a reader that knows `$`."""

    def __init__(self, markdown):
        self.markdown = markdown
        self.formulas = [tex for _, tex in _FORMULA.findall(markdown)]
        prose = _TASK_BOX.sub(r"\1", _FORMULA.sub(" ", markdown))
        self.fences = [it.content for it in _READER.parse(prose) if it.type == "fence"]
        self._tree = LexborHTMLParser(_READER.render(prose).replace("<br>", "\n"))
        self.text = self._tree.body.text()

    def texts(self, selector):
        """The text of each matching element of the rendered markdown."""
        return [it.text().strip() for it in self._tree.css(selector)]

    def rows(self):
        return [[cell.text().strip() for cell in it.css("th, td")] for it in self._tree.css("tr")]
