"""Makes log lines of what behaviours say.

A page's own scripts can say things too, so nothing about a line's size or shape is trusted.
"""

import re
from collections.abc import Callable
from typing import Any

import orjson

from crawlyard.capture.redaction.redactor import Redactor
from crawlyard.protocol.log_lines import Level, LogLine
from crawlyard.urls.parse import hide_logins

LINES_PER_PAGE = 200
LINES_PER_WORKER = 20_000
MAX_MESSAGE, MAX_DETAILS = 1000, 2000
MAX_DEPTH = 4
BUILT_IN, CUSTOM = "behaviorScript", "behaviorScriptCustom"
_LEVELS: dict[str, Level] = {"debug": "debug", "warn": "warn", "error": "error", "fatal": "error"}


class BehaviourLog:
    """Redacts and shortens a worker's behaviour lines, and stops when there have been too many."""

    def __init__(self, write: Callable[[LogLine], None], redactor: Redactor) -> None:
        self._write = write
        self._redactor = redactor
        self._lines = 0

    def note(self, level: Level, message: str, url: str, behaviour: str) -> None:
        """Logs what the crawler itself has to say of a page's behaviour."""
        details = {"url": url, "behavior": behaviour[:200]}
        self._write(LogLine(level, "behavior", message, details))

    def add(self, context: str, level: str, url: str, behaviour: str, data: dict[str, Any]) -> None:
        """Logs what a behaviour has said. `msg` is the message, and the rest of `data` details."""
        self._lines += 1
        if self._lines == LINES_PER_WORKER + 1:
            notice = f"Behaviours have logged {LINES_PER_WORKER} lines, so no more are kept"
            self.note("warn", notice, url, behaviour)
        if self._lines > LINES_PER_WORKER:
            return
        message = self.redacted(str(data.pop("msg", "Behaviour step")))[:MAX_MESSAGE]
        details = self._details(data) | {"url": url, "behavior": behaviour[:200]}
        self._write(LogLine(_LEVELS.get(level, "info"), context, message, details))

    def redacted(self, text: str) -> str:
        hidden = self._redactor.body("text/plain", hide_logins(text).encode(errors="replace"))
        return hidden.decode(errors="replace")

    def _details(self, data: dict[str, Any]) -> dict[str, Any]:
        if "url" in data:  # In a line's details, that name is the page's.
            data["target"] = data.pop("url")
        text = self.redacted(orjson.dumps(_storable(data, MAX_DEPTH)).decode())
        try:
            return dict(orjson.loads(text[:MAX_DETAILS]))
        except (ValueError, TypeError):
            return {"data": text[:MAX_DETAILS]}


def read_line(text: str) -> tuple[str, str, dict[str, Any]]:
    """The behaviour's id, the level and the data of a line as the page sends it."""
    try:
        match orjson.loads(text):
            case {"behavior": str(behaviour), "data": dict(data), **rest}:
                return behaviour, str(rest.get("level")), data
    except orjson.JSONDecodeError:
        # It was too long, and has been cut.
        if start := re.match(r'\{"behavior":"(.*?)",(?:"level":"(\w*)",)?"data":', text):
            return start[1], start[2] or "", {"msg": text[start.end() :].removeprefix('{"msg":"')}
    return "", "", {"msg": text}


def _storable(value: Any, depth: int) -> Any:
    """A value without the keys, the numbers and the nesting that the database would refuse."""
    if isinstance(value, dict | list) and not depth:
        return "…"
    if isinstance(value, dict):
        return {re.sub(r"[$.\0]", "_", k): _storable(v, depth - 1) for k, v in value.items()}
    if isinstance(value, list):
        return [_storable(it, depth - 1) for it in value]
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value
