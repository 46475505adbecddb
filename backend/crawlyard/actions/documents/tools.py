"""What the scraper's tools can do, as it finds by trying them."""

from collections.abc import Iterable
from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.documents.orders import not_among
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.parsing import ToolsCall, ToolState

WAIT_SECONDS = 120


async def tool_states(platform: Platform, org_id: UUID, names: Iterable[str]) -> list[ToolState]:
    call = ToolsCall(org_id=org_id, seconds=WAIT_SECONDS, names=list(names))
    return [ToolState.model_validate(it) for it in await platform.scraper.ask(call)]


async def check_tools(platform: Platform, org_id: UUID, config: CrawlConfig) -> None:
    """Refuses a workflow now, and not each of its documents later."""
    if config.ocr:
        state = await _working(platform, org_id, "pdf-ocr")
        for language in (config.ocr_language or "").split("+"):
            _check_among("language", language, state.languages or [])
    if config.transcribe:
        models = (await _working(platform, org_id, "transcribe")).models or {}
        _check_among("model", config.speech_model, list(models))
        languages = models[config.speech_model or next(iter(models))]
        _check_among("language", config.speech_language, languages)


async def _working(platform: Platform, org_id: UUID, name: str) -> ToolState:
    [state] = await tool_states(platform, org_id, [name])
    if state.problem:
        raise Invalid("tool_unavailable", state.problem)
    return state


def _check_among(kind: str, asked: str | None, offered: list[str]) -> None:
    if asked and asked not in offered:
        refusal = not_among(kind, asked, offered)
        raise Invalid(refusal.code, str(refusal))
