"""Gathers what children say about a file, up to a limit, and makes a Document of it."""

from typing import Any

from crawlyard.documents.child_protocol import PageSource
from crawlyard.protocol.scrape_options import Parser
from crawlyard.protocol.scraping import Document, warn


class DocumentBuilder:
    """Collects the pieces that tools send about one file."""

    def __init__(self, most_bytes: int, last_page: int) -> None:
        self.facts: dict[str, Any] = {"truncated": False, "deadline": False}
        self.warnings: list[str] = []
        self.last_page = last_page
        self.page = 0
        """The latest to arrive. Text that has no pages is all on page 0."""
        self._room = most_bytes
        self._texts: dict[int, list[str]] = {}
        self._sources: dict[int, PageSource] = {}

    def take(self, kind: str, value: Any) -> bool:
        """Takes one piece, and returns False once there is no room for more."""
        if kind == "facts":
            self.facts |= value
        elif kind == "page":
            self.page, self._sources[value[0]] = value
            self._texts[self.page] = []
        elif kind == "frame":
            self.facts.setdefault("frames", []).append(value)
        elif kind == "segment":
            if not self._add(f"[{_clock(value['startMs'])}] {value['text']}\n\n"):
                return False
            self.facts.setdefault("segments", []).append(value)
            self.facts["transcribedMs"] = value["endMs"]
        else:
            return self._add(value)
        return True

    @property
    def is_empty(self) -> bool:
        has_text = any(piece.strip() for it in self._texts.values() for piece in it)
        return not (has_text or self.facts.get("frames"))

    @property
    def unread(self) -> int:
        """How many of the pages within the limit have not been read."""
        within_cap: int = min(self.facts.get("totalPages", 0), self.last_page)
        return within_cap - sum(it != "unread" for it in self._sources.values())

    def document(self, parser: Parser) -> Document:
        texts = {number: "".join(it).strip() for number, it in self._texts.items()}
        is_whole = not (self.facts["truncated"] or self.facts["deadline"] or self.unread)
        metadata = self.facts | self._page_counts() | {"blank": self.is_empty and is_whole}
        document: Document = {"markdown": _joined(texts, parser.page_markers), "metadata": metadata}
        if parser.pages:
            document["pages"] = [{"pageNumber": at, "markdown": it} for at, it in texts.items()]
        warn(document, *self.warnings, *_shortcomings(metadata))
        return document

    def _add(self, text: str) -> bool:
        data = text.encode()
        self._texts.setdefault(self.page, []).append(data[: self._room].decode(errors="ignore"))
        fits, self._room = len(data) <= self._room, max(self._room - len(data), 0)
        return fits

    def _page_counts(self) -> dict[str, int]:
        if (total := self.facts.get("totalPages")) is None:
            return {}
        read = min(total, self.last_page) - self.unread
        return {
            "numPages": read,
            "pagesRead": read,
            "pagesOcred": sum(it == "ocr" for it in self._sources.values()),
            "pagesUnread": self.unread,
            "pagesBeyondCap": max(total - self.last_page, 0),
        }


def _joined(texts: dict[int, str], with_markers: bool) -> str:
    if not with_markers:
        return "\n\n".join(filter(None, texts.values()))
    return "".join(
        f"\n\n---\n\n<!-- page {number} -->\n\n{text}" if at else text
        for at, (number, text) in enumerate(texts.items())
    )


def _shortcomings(metadata: dict[str, Any]) -> list[str]:
    said = {
        "truncated": "The text is cut short at a limit on its size.",
        "deadline": "The time ran out, so this is the text that was read until then.",
        "pagesUnread": "Pages that were not read: {}.",
        "pagesBeyondCap": "Pages beyond the limit: {}.",
        "blank": "The file has no text.",
    }
    return [words.format(it) for name, words in said.items() if (it := metadata.get(name))]


def _clock(milliseconds: int) -> str:
    minutes, seconds = divmod(milliseconds // 1000, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
