"""Turns pages and queries into the same plain words. Raise `index.FORMAT` after a change here."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, groupby

import regex

Phrase = tuple[str, ...]
Span = tuple[int, int]
BREAK = "_"
"""Stands for punctuation in a script without spaces, so that no word is found across it."""

# Each character of these scripts counts as a word, so any run of them is found as a phrase.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ〆"
_CHARACTER = rf"[[{_UNSPACED}]--\p{{P}}]"
_INVISIBLE = r"\xad\u200c\u200d\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}{_INVISIBLE}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"{_LETTER}+|{_CHARACTER}[\p{{M}}\uff9e\uff9f]*|(?<={_CHARACTER})\p{{P}}+", regex.V1
)
_CUT = rf"(?:(?<=[ \p{{P}}])(?=\w)|(?={_CHARACTER})(?!\p{{M}})|$)"
# Each place is tried once. Matching holds the interpreter, so backtracking would stall searches.
_PASSAGE = regex.compile(rf".{{100,300}}?{_CUT}|.{{1,99}}{_CUT}|.{{300}}", regex.V1)
# Accents, and the optional vowels of Hebrew and Arabic. Other scripts spell with their marks.
_IGNORED = regex.compile(rf"[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670{_INVISIBLE}]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
)
_ASCII_WORDS = bytes(it if bytes([it]).isalnum() else ord(" ") for it in range(256)).lower()
# Putting marks in order takes quadratic time, and no writing piles up more than 30.
_PILED_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")
_QUOTES = regex.compile('["“”„«»「」『』\uff02]')


def tidy(text: str) -> str:
    """Makes text composed, safe to encode, and one line long."""
    line = " ".join(text.encode(errors="replace").decode().split())
    if line.isascii():
        return line
    return unicodedata.normalize("NFC", _PILED_MARKS.sub(r"\1", line, concurrent=False))


def passages(text: str) -> list[str]:
    """Cuts tidy text between words, into pieces of about 100 characters."""
    return _PASSAGE.findall(text, concurrent=False)


def words(text: str) -> list[str]:
    """Splits text into words without case or accents."""
    if text.isascii():
        return _ascii_words(text).split()
    # By default, `regex` gives up the interpreter for each match, which costs more than the match.
    return list(chain.from_iterable(map(_fold, _TOKEN.findall(text, concurrent=False))))


def placed_words(text: str) -> tuple[list[str], Callable[[int], Span]]:
    """Splits text as `words` does, and gives a way to find the n-th word's place in it."""
    if text.isascii():
        flat = _ascii_words(text)
        found = flat.split()

        def place(number: int) -> Span:
            start = len(flat) - len(flat.split(None, number)[-1])
            return start, start + len(found[number])

        return found, place
    tokens = list(_TOKEN.finditer(text, concurrent=False))
    folded = [_fold(it[0]) for it in tokens]
    if set(map(len, folded)) != {1}:
        tokens = [token for token, parts in zip(tokens, folded, strict=True) for _ in parts]
    return list(chain.from_iterable(folded)), lambda number: tokens[number].span()


def parse_query(query: str) -> list[Phrase]:
    """Lists the phrases that a page must contain.

    Quotes are the only syntax, and an open one runs to the end.
    """
    phrases: list[Phrase] = []
    for number, part in enumerate(_QUOTES.split(tidy(query))):
        if number % 2:
            phrases.append(tuple(" ".join(words(part)).strip(f" {BREAK}").split()))
        else:
            for typed in part.split():
                runs = groupby(words(typed), BREAK.__eq__)
                phrases += [tuple(run) for is_break, run in runs if not is_break]
    return [it for it in dict.fromkeys(phrases) if it]


def _ascii_words(text: str) -> str:
    """Does for ASCII what `_TOKEN` and `_fold` do, much faster, and leaves each word in place."""
    return text.encode().translate(_ASCII_WORDS).decode()


@lru_cache(2**16)
def _fold(token: str) -> Phrase:
    if unicodedata.category(token[0]).startswith("P"):
        return (BREAK,)
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", token).casefold())
    return tuple(unicodedata.normalize("NFC", bare.translate(_PLAIN_LETTERS)).split())
