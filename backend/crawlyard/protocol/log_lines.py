"""A line of a crawl's own log, which users read and which travels in the WACZ."""

from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from crawlyard.clock import iso_millis, now

Level = Literal["debug", "info", "warn", "error", "fatal"]


@dataclass(slots=True)
class LogLine:
    """One entry of a crawl's log."""

    level: Level
    context: str
    message: str
    details: dict[str, Any] = field(default_factory=dict)
    timestamp: str = field(default_factory=lambda: iso_millis(now()))

    def on_the_wire(self) -> dict[str, Any]:
        return {
            "timestamp": self.timestamp,
            "logLevel": self.level,
            "context": self.context,
            "message": self.message,
            "details": self.details,
        }

    def as_json_line(self) -> bytes:
        return orjson.dumps(self.on_the_wire(), option=orjson.OPT_APPEND_NEWLINE)
