"""Checks a model's answer in a converter process, since a caller's schema can be costly."""

import signal
from typing import Any

from crawlyard.content.model_output import ParsedOutput, read_json

CPU_SECONDS = 2


def read_briefly(text: str, schema: dict[str, Any] | None, with_basis: bool) -> ParsedOutput:
    """Runs `read_json` under a shorter limit on CPU time than a page gets."""
    # Less than the sandbox allows a page: no honest schema needs it, and conversions are waiting.
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    return read_json(text, schema, with_basis)
