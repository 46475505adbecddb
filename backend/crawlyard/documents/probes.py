"""Finds out whether a tool works, by having it read a sample whose text is known."""

import asyncio
from time import monotonic
from typing import Any

from crawlyard.documents.child_protocol import ToolRefused, ToolRequest
from crawlyard.documents.process import run_child
from crawlyard.documents.registry import Tool
from crawlyard.protocol.parsing import ToolState
from crawlyard.settings import Settings

KEPT_SECONDS, SPEED_KEPT_SECONDS = 60, 3600
PROBE_SECONDS, DOWNLOAD_SECONDS = 120, 3600


def request_for(tool: Tool, settings: Settings) -> ToolRequest:
    """A request for the tool that has no file yet, and so asks it to probe itself."""
    return ToolRequest(
        tool.runner,
        memory_bytes=tool.memory_bytes,
        models=settings.speech_models,
        model_dir=str(settings.models),
    )


class Probes:
    """Remembers for a while whether each tool works."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._latest: dict[str, asyncio.Task[ToolState]] = {}
        self._expiries: dict[str, float] = {}

    async def aclose(self) -> None:
        for task in self._latest.values():
            task.cancel()
        await asyncio.gather(*self._latest.values(), return_exceptions=True)

    def forget(self, tool: Tool) -> None:
        self._expiries.pop(tool.name, None)

    async def state(self, tool: Tool) -> ToolState:
        task = self._latest.get(tool.name)
        if not task or (task.done() and self._expiries.get(tool.name, 0) < monotonic()):
            task = self._latest[tool.name] = asyncio.create_task(self._probe(tool))
        # A caller's deadline is not to end a model's download.
        return await asyncio.shield(task)

    async def _probe(self, tool: Tool) -> ToolState:
        facts: dict[str, Any] = {}

        def take(_: str, value: dict[str, Any]) -> bool:
            facts.update(value)
            return True

        request = request_for(tool, self._settings)
        request.seconds = PROBE_SECONDS if tool.seconds else DOWNLOAD_SECONDS
        try:
            why = None if await run_child(request, take) == "done" else "it fails on a sample"
        except ToolRefused as refusal:
            why = str(refusal) if refusal.code == "tool_unavailable" else "it fails on a sample"
        kept = SPEED_KEPT_SECONDS if "speed" in facts else KEPT_SECONDS
        self._expiries[tool.name] = monotonic() + kept
        return ToolState(
            name=tool.name,
            available=why is None,
            problem=why and unavailable(tool, why),
            max_seconds=tool.ceiling(facts.get("speed")),
            **facts,
        )


def unavailable(tool: Tool, why: str) -> str:
    """The message that says why a tool does not work, and what to do about it."""
    return f"{tool.name} does not work here: {why}. To mend that, {tool.remedy}."
