"""Finds the passages of a page that have a value, for a model that cannot quote exactly."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from crawlyard.content.basis import MAX_EXCERPT, contains

MAX_FIELDS, MAX_PASSAGES = 20, 4
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s+(?=[A-Z])|(?<=\u3002)")
# It neither begins nor ends inside a word or a number, where 15 could be taken for 5.
_PIECE = re.compile(
    rf"(?<![a-z0-9.,-])\S.{{0,{MAX_EXCERPT - 1}}}(?![a-z0-9]|[.,]\d)", re.IGNORECASE
)
_STEP = MAX_EXCERPT // 4


def passages_with(values: dict[str, Any], source: str) -> dict[str, list[str]]:
    """For each field whose value is in the source, the first passages that would support it."""
    sentences = list(dict.fromkeys(it.strip() for it in _SENTENCE_END.split(source)))
    found = {
        field: list(islice(_passages(value, sentences), MAX_PASSAGES))
        for field, value in islice(values.items(), MAX_FIELDS)
    }
    return {field: passages for field, passages in found.items() if passages}


def _passages(value: Any, sentences: list[str]) -> Iterator[str]:
    for sentence in sentences:
        if contains(sentence, value):
            yield from islice((it for it in _pieces(sentence) if contains(it, value)), 1)


def _pieces(sentence: str) -> Iterator[str]:
    """They overlap, so that a value which one cuts through is whole in another."""
    if len(sentence) <= MAX_EXCERPT:
        yield sentence
        return
    start = 0
    while piece := _PIECE.search(sentence, start):
        yield piece[0].strip()
        start = piece.start() + _STEP
