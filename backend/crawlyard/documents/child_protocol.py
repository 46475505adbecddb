"""What a tool's child process is asked, and how it answers: a line of JSON for each piece."""

from dataclasses import dataclass, field
from typing import IO, Any, Literal

import orjson

PIECE_LENGTH = 2**16
MAX_LINE_BYTES = 2**20
PageSource = Literal["layer", "ocr", "unread"]


@dataclass
class ToolRequest:
    """Tells a child which tool to run on which file, and within which limits."""

    runner: str
    path: str = ""
    """Without one, the runner is to probe itself."""
    format: str = ""
    seconds: float = 0
    memory_bytes: int = 0

    first_page: int = 1
    last_page: int = 1
    is_cautious: bool = False
    """A page has killed an earlier child."""
    forces_ocr: bool = False
    language: str | None = None
    frames: int = 0
    model: str | None = None
    models: list[str] = field(default_factory=list)
    model_dir: str = ""


class ToolRefused(Exception):
    """A tool will not or cannot read a file.

    Its message is shown to the caller, so it never has a word of the document or a library.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def tool_broken(why: str) -> ToolRefused:
    return ToolRefused("tool_unavailable", why)


def corrupt() -> ToolRefused:
    return ToolRefused("document_corrupt", "The file is damaged or cut short, and cannot be read.")


def encrypted() -> ToolRefused:
    return ToolRefused("document_encrypted", "The file is protected by a password.")


def too_costly() -> ToolRefused:
    return ToolRefused("document_too_costly", "The file needs more memory than a document may use.")


def not_among(kind: str, asked: str, offered: list[str]) -> ToolRefused:
    """The refusal of a language or a model that is not installed."""
    message = f"The {kind} {asked!r} is not available. Use one of: {', '.join(offered)}."
    return ToolRefused(f"{kind}_unavailable", message)


class Output:
    """The child's end of the pipe, on which it sends each piece as soon as it has it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def send(self, kind: str, value: Any = None) -> None:
        self._stream.write(orjson.dumps((kind, value), option=orjson.OPT_APPEND_NEWLINE))
        self._stream.flush()

    def facts(self, **facts: Any) -> None:
        self.send("facts", facts)

    def text(self, text: str) -> None:
        for start in range(0, len(text), PIECE_LENGTH):
            self.send("text", text[start : start + PIECE_LENGTH])

    def page(self, number: int, source: PageSource, text: str) -> None:
        self.send("page", (number, source))
        self.text(text)
