"""Says what this deployment offers: a browser, crawler channels, proxies and document tools."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from crawlyard.capture.browser.program import ADVICE, browser_spec
from crawlyard.clients.scraper import ScraperClient
from crawlyard.documents.child_protocol import not_among
from crawlyard.errors import CrawlyardError, Invalid, NotFound
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.parsing import ToolsCall, ToolState
from crawlyard.settings import Settings

WAIT_SECONDS = 120


@dataclass
class Capabilities:
    _settings: Settings
    _scraper: ScraperClient

    def __post_init__(self) -> None:
        self.browser = browser_spec(self._settings)

    def renderers(self) -> list[str]:
        return ["auto", "browser", "http"] if self.browser else ["auto", "http"]

    def lacking(
        self, renderer: str | None, channel: str | None, proxy_id: str | None
    ) -> CrawlyardError | None:
        """The error for the first of these that the deployment does not offer, if any."""
        channels, proxies = self._settings.channel_images, self._settings.proxy_pools
        if renderer and renderer not in self.renderers():
            offered = " or ".join(self.renderers())
            message = f"config.renderer: {renderer} is not available. Use {offered}, or {ADVICE}."
            return Invalid("renderer_unavailable", message)
        if channel and channel not in channels:
            return NotFound(
                "crawler_not_found", f"crawlerChannel must be one of: {', '.join(channels)}."
            )
        if proxy_id and proxy_id not in proxies:
            return NotFound(
                "proxy_not_found", f"proxyId must be one of: {', '.join(proxies) or 'none'}."
            )
        return None

    def require(
        self,
        renderer: str | None,
        channel: str | None = None,
        proxy_id: str | None = None,
    ) -> None:
        if error := self.lacking(renderer, channel, proxy_id):
            raise error

    async def tool_states(self, org_id: UUID, names: Iterable[str]) -> list[ToolState]:
        call = ToolsCall(org_id=org_id, seconds=WAIT_SECONDS, names=list(names))
        return [ToolState.model_validate(it) for it in await self._scraper.ask(call)]

    async def check_tools(self, org_id: UUID, config: CrawlConfig) -> None:
        """Refuses a config that needs a missing tool, rather than each of its documents later."""
        if config.ocr:
            state = await self._working(org_id, "pdf-ocr")
            for language in (config.ocr_language or "").split("+"):
                _check_among("language", language, state.languages or [])
        if config.transcribe:
            models = (await self._working(org_id, "transcribe")).models or {}
            _check_among("model", config.speech_model, list(models))
            languages = models[config.speech_model or next(iter(models))]
            _check_among("language", config.speech_language, languages)

    async def _working(self, org_id: UUID, name: str) -> ToolState:
        [state] = await self.tool_states(org_id, [name])
        if state.problem:
            raise Invalid("tool_unavailable", state.problem)
        return state


def _check_among(kind: str, asked: str | None, offered: list[str]) -> None:
    if asked and asked not in offered:
        refusal = not_among(kind, asked, offered)
        raise Invalid(refusal.code, str(refusal))
