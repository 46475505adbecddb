"""What a converter process runs on a model's answer."""

import signal
from typing import Any

from crawlyard.content.model_output import ParsedOutput, read_json

CPU_SECONDS = 2


def read_briefly(text: str, schema: dict[str, Any] | None, with_basis: bool) -> ParsedOutput:
    # Less than the sandbox allows a page: no honest schema needs it, and conversions are waiting.
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    return read_json(text, schema, with_basis)
