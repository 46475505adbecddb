"""Chooses the part of a page to show for a query, and marks the query's words in it."""

from collections.abc import Sequence

from crawlyard.search.words import Phrase, Span, placed_words

LENGTH = 240
LEAD = 60
"""How much is shown before the match."""
_PLACES_TRIED = 8


def best_line(words: str, phrases: Sequence[Phrase]) -> int:
    """Chooses the passage that shows a query best.

    A page's text has a passage on each line, and `words` has its words on the same line. So a match
    is found by a plain search, and only a few lines are taken apart, however long the page is.
    """
    return words.count("\n", 0, _best_place(words, phrases))


def snippet(text: str, line: int, phrases: Sequence[Phrase]) -> tuple[str, list[Span]]:
    """Cuts out the text around a passage, and finds the matches in it."""
    first = max(line - 1, 0)
    lines = text.split("\n", line + 3)[first : line + 3]
    shown = "".join(lines)
    spans = _matches(shown, phrases)
    line_start = len(lines[0]) if line else 0
    anchor = next((start for start, _ in spans if start >= line_start), line_start)
    start = max(anchor - LEAD, 0)
    if start and (space := shown.find(" ", start - 1, anchor)) >= 0:
        start = space + 1
    end = start + LENGTH
    if end < len(shown) and (space := shown.rfind(" ", end - LEAD, end + 1)) >= 0:
        end = space
    shown = shown[start:end].rstrip()
    end = start + len(shown)
    return shown, [
        (max(a, start) - start, min(b, end) - start) for a, b in spans if a < end and b > start
    ]


def _best_place(words: str, phrases: Sequence[Phrase]) -> int:
    """Finds an early match with as many of the other phrases near it as can be had."""
    flat = " " + words.replace("\n", " ") + " "
    sought = [f" {' '.join(it)} " for it in phrases]
    firsts = {it: at for it in sought if (at := flat.find(it)) >= 0}
    if not firsts:
        return 0
    places = sorted(firsts.values(), reverse=True)[:_PLACES_TRIED]

    def company(place: int) -> int:
        near = flat[max(place - LEAD, 0) : place + LENGTH - LEAD]
        return sum(it in near for it in firsts)

    # The phrase that first comes last is likely the rarest, so it wins a tie.
    return max(places, key=company)


def _matches(text: str, phrases: Sequence[Phrase]) -> list[Span]:
    """Lists where the phrases occur, in order, and joined where they overlap."""
    found, place_of = placed_words(text)
    words = tuple(found)
    openers = {it[0] for it in phrases}
    spans: list[Span] = []
    for at in (at for at, word in enumerate(words) if word in openers):
        if length := max((len(it) for it in phrases if words[at : at + len(it)] == it), default=0):
            start, end = place_of(at)[0], place_of(at + length - 1)[1]
            if spans and start <= spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
    return spans
