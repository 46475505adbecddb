"""Measures what a page says that the pages before it have not."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

MAX_CHARACTERS = 100_000
REMEMBERED = 400_000
_WORD = re.compile(r"[^\W_]+")
_DIGIT = re.compile(r"\d")
_PERIOD = re.compile(r"\b(?:day|week|month)\b")
_DAYS_OF_A_GRID = 5
_VOLATILE = re.compile(
    r"\d+(?::\d\d){2}(?:\.\d+)?|\d+[.,]\d+ ?(?:ms|s|secs?|seconds)\b|page \d+(?: of \d+)?"
)
_DATES = re.compile(
    r"(?<!\d)(?:\d\d?[-/.]){0,2}(?:1[5-9]|2\d)\d\d(?:[-/.]\d\d?){0,2}(?!\d)|(?:\b\d\d?\W+){5,}\d*"
    r"|\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)\b"
)


@dataclass(frozen=True, slots=True)
class News:
    """How much of a page is new."""

    words: int
    """In its new lines."""
    numbers: int
    """In lines that are otherwise known."""


def steady(text: str) -> str:
    """A text without what changes by itself, such as a clock or the time taken to make it."""
    return _VOLATILE.sub(" ", text.lower())


def readings(text: str) -> frozenset[str]:
    """The lines of a calendar's page that give figures, such as "High 17 C", and not its date."""
    lines = [
        it
        for it in steady(text[:MAX_CHARACTERS]).split("\n")
        if _DIGIT.search(it) and not _DATES.search(it) and not _PERIOD.search(it)
    ]
    bare = [it for it in lines if it.strip().isdecimal()]
    return frozenset(lines).difference(bare if len(bare) >= _DAYS_OF_A_GRID else ())


class Novelty:
    """Remembers the latest words, phrases and links of each group of pages, as hashes."""

    def __init__(self) -> None:
        self._young: set[int] = set()
        self._old: set[int] = set()

    def count_new(self, group: str, things: Iterable[Hashable]) -> int:
        """Notes some things, and returns how many of them the group had not shown."""
        if len(self._young) > REMEMBERED:
            self._old, self._young = self._young, set()
        unseen = {hash((group, it)) for it in things} - self._young
        self._young |= unseen
        return len(unseen - self._old)

    def read(self, group: str, text: str, echoed: frozenset[str], *, is_dated: bool) -> News:
        """Notes a page's text. It overlooks the `echoed` words, and dates if it `is_dated`."""
        start = max(0, len(text) - MAX_CHARACTERS) // 2  # Menus are at the ends.
        text = steady(text[start : start + MAX_CHARACTERS])
        in_new_lines = numbers = 0
        for line in text.split("\n"):
            if not self.count_new(group, [(line,)]):
                continue
            found = _WORD.findall(_DATES.sub(" ", line) if is_dated else line)
            found = [it for it in found if it not in echoed]
            words = [it for it in found if it.isalpha()]
            figures = [it for it in found if not it.isalpha()]
            if is_dated and not words:  # The days of a month's grid.
                figures = [it for it in figures if len(it) > 2] if len(figures) != 2 else figures
            phrases = set(zip(words, words[1:], words[2:], strict=False)) or {(*words, "")}
            new_words, new_phrases = self.count_new(group, words), self.count_new(group, phrases)
            # A list in another order has new phrases where its entries meet, but no new words.
            if new_words or new_phrases > 0.7 * len(phrases):
                in_new_lines += len(words)
            numbers += self.count_new(group, [(*words[:2], "#", it) for it in figures])
        return News(in_new_lines, numbers)
