"""Users' regular expressions, in JavaScript's dialect, with a bound on what they can cost.

RE2 runs in linear time. Only a pattern that needs look-around or a back-reference goes to a
backtracking engine: with a time limit, and only for the URLs that RE2 cannot rule out.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from time import monotonic
from typing import Any

import re2
import regex

MAX_PATTERN_LENGTH = 2000
MATCH_SECONDS = 0.05
BATCH_SECONDS = 3
_TOKEN = re.compile(r"\\u[0-9a-fA-F]{4}|\\k<\w+>|\\.|\[\^\]|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]", re.S)
_UNICODE_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\.", re.S)


class PatternTooSlow(Exception):
    """A regex that needs backtracking has passed its time limit."""


class Pattern:
    """A user's regex, compiled so that matching it cannot hold up a process."""

    def __init__(self, source: str) -> None:
        """Compiles the regex, or raises a ValueError that says what is wrong with it."""
        if len(source) > MAX_PATTERN_LENGTH:
            raise ValueError(f"a regex may have at most {MAX_PATTERN_LENGTH} characters")
        if "\n" in source or "\0" in source:
            raise ValueError("a regex must be one line of text")
        self.source = source
        self._needs_backtracking = False
        # RE2 also vets the patterns that it will not run: it refuses huge repetition counts,
        # on which the backtracking engine would use unbounded memory just to compile.
        self._linear = _compile_linear(_TOKEN.sub(self._for_re2, source))
        self._backtracking = None
        if self._needs_backtracking:
            self._backtracking = _compile_backtracking(source)
            self._linear = _compile_linear(self._loosened(source))

    def __reduce__(self) -> tuple[Any, ...]:
        """Sends only the source to another process, which compiles it once."""
        return compile_pattern, (self.source,)

    def _loosened(self, source: str) -> str:
        """The regex without look-around and back-references, which matches no fewer URLs."""
        is_look_around: list[bool] = []

        def loosen(token: re.Match[str]) -> str:
            text = token.group()
            if text[0] == "(":
                is_look_around.append(len(text) > 1)
                return "(?:(?:" if len(text) > 1 else text
            if text == ")":
                return "){0})" if is_look_around and is_look_around.pop() else text
            return "(?:.*)" if _is_back_reference(text) else self._for_re2(token)

        return re.sub(rf"{_TOKEN.pattern}|[()]", loosen, source, flags=re.S)

    def _for_re2(self, token: re.Match[str]) -> str:
        text = token.group()
        if text.startswith("(?"):
            self._needs_backtracking = True
            return "(?:"
        if _is_back_reference(text):
            self._needs_backtracking = True
            return "x"
        if text == "[^]":
            return "."
        return _UNICODE_ESCAPE.sub(lambda it: rf"\x{{{it[1]}}}" if it[1] else it[0], text)

    def matches(self, url: str) -> bool:
        return self._linear.search(url.encode()) is not None and self._confirms(url)

    def _confirms(self, url: str) -> bool:
        if self._backtracking is None:
            return True
        try:
            return (
                self._backtracking.search(url, timeout=MATCH_SECONDS, concurrent=True) is not None
            )
        except TimeoutError:
            raise PatternTooSlow(
                f"The regex {self.source!r} took more than {MATCH_SECONDS} s on one URL."
            ) from None

    def matching(self, urls: Sequence[str]) -> Iterator[int]:
        """The positions of the URLs that match. Far faster than one call for each."""
        text, give_up = "\n".join(urls).encode(), monotonic() + BATCH_SECONDS
        start = line = 0
        while line < len(urls) and (found := self._linear.search(text, start)):
            line += text.count(b"\n", start, found.start())
            if self._backtracking is not None and monotonic() > give_up:
                raise PatternTooSlow(f"The regex took more than {BATCH_SECONDS} s on {line} URLs.")
            if self._confirms(urls[line]):
                yield line
            line += 1
            start = text.find(b"\n", found.start()) + 1


@lru_cache(maxsize=2048)
def compile_pattern(source: str) -> Pattern:
    return Pattern(source)


def _is_back_reference(token: str) -> bool:
    return token.startswith("\\k<") or (token[0] == "\\" and token[1] in "123456789")


def _compile_linear(source: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    options.never_capture = True
    options.max_mem = 2**21
    try:
        return re2.compile(f"(?m){source}".encode(), options)
    except UnicodeEncodeError:
        raise ValueError("a regex must be valid Unicode") from None
    except re2.error as error:
        reason = error.args[0]
        text = reason.decode(errors="replace") if isinstance(reason, bytes) else str(reason)
        raise ValueError(text.replace("(?m)", "")) from None


def _compile_backtracking(source: str) -> "regex.Pattern[str]":
    def translate(token: re.Match[str]) -> str:
        text = token.group()
        if text.startswith("\\k<"):
            return f"(?P={text[3:-1]})"
        return "." if text == "[^]" else text

    try:
        return regex.compile(_TOKEN.sub(translate, source), regex.ASCII, cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise ValueError(str(error)) from None
