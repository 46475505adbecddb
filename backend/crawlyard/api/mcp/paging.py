"""Cuts texts and lists into replies that fit a model's context, and says where the next begins.

A cursor holds its whole position, so any replica of the api can go on from it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from pydantic import Field

from crawlyard.api.mcp.tool import Arguments, Call, Result
from crawlyard.errors import Invalid
from crawlyard.keys import Keys
from crawlyard.storage.records import Window

MAX_CHARS = 20_000
"""Clients refuse a reply of more than about 25,000 tokens, and a character can be a token."""
MAX_LABEL_CHARS = 300
_SIGNATURE_LENGTH = 12
Entry = TypeVar("Entry", bound=Result)
Limit = Annotated[int, Field(ge=1, le=100_000, description="The most entries in this reply.")]
MaxChars = Annotated[
    int, Field(ge=100, le=100_000, description="The most characters of text in this reply.")
]


class PagedArguments(Arguments):
    cursor: Annotated[str, Field(max_length=1000)] | None = None
    """To go on, pass the last reply's `next_cursor`, with the same other arguments."""


class PagedResult(Result):
    next_cursor: str | None
    """Pass it as `cursor` to get more. Null at the end."""


@dataclass(frozen=True)
class Cursors:
    """Writes and reads the cursors of one question. Those of any other are refused."""

    _keys: Keys
    _question: str

    def write(self, *position: object) -> str:
        text = "~".join(map(str, position))
        signature = self._keys.sign("cursor", f"{self._question} {text}")
        return f"{text}~{signature[:_SIGNATURE_LENGTH]}"

    def read(self, cursor: str) -> list[str]:
        position = cursor.split("~")[:-1]
        if self.write(*position) != cursor:
            raise Invalid(
                "invalid_cursor",
                "Pass `next_cursor` as it came, to the same tool with the same other arguments.",
            )
        return position

    def offset(self, cursor: str | None) -> int:
        """Reads a cursor that is only a place in a list."""
        return int(self.read(cursor)[0]) if cursor else 0

    def unless_done(self, offset: int, total: int, *pinned: object) -> str | None:
        return self.write(offset, *pinned) if offset < total else None


@dataclass
class Paging:
    _keys: Keys

    def of(self, call: Call, *question: object) -> Cursors:
        return Cursors(self._keys, repr((call.actor.org_id, *question)))


def part_of(text: str, start: int, max_chars: int) -> str:
    """Takes text from `start`, up to a paragraph, a line or a word if one ends near the limit."""
    part = text[start : start + max_chars]
    if start + max_chars < len(text):
        for gap in ("\n\n", "\n", " "):
            if (at := part.rfind(gap, max_chars * 3 // 4)) >= 0:
                return part[: at + len(gap)]
    return part


def fitting(entries: Iterable[Entry], max_chars: int = MAX_CHARS) -> list[Entry]:
    """Takes as many entries as fit in a reply, and at least one."""
    taken: list[Entry] = []
    for entry in entries:
        max_chars -= len(entry.model_dump_json())
        if max_chars < 0 and taken:
            break
        taken.append(entry)
    return taken


def window_at(offset: int, limit: int) -> tuple[Window, int]:
    """The page of a list that holds `offset`, and how many of its entries come before that."""
    size = min(limit, 200)  # No more would fit in a reply.
    return Window(offset // size + 1, size), offset % size


def label(text: str | None) -> str | None:
    """Shortens a title or a message, whose length a site decides."""
    return f"{text[:MAX_LABEL_CHARS]}…" if text and len(text) > MAX_LABEL_CHARS else text or None
