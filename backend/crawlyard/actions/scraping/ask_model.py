"""Questions about a page's text, which the scraper puts to the language model."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import Deadline
from crawlyard.errors import Unprocessable
from crawlyard.protocol.model_calls import ModelCall, ModelReply, Question, Usage
from crawlyard.protocol.scraping import Document, warn
from crawlyard.settings import Settings


@dataclass(frozen=True)
class Asker:
    """Asks on behalf of one document."""

    settings: Settings
    scraper: ScraperClient
    org_id: UUID
    document: Document
    deadline: Deadline
    is_batch: bool

    async def ask(self, question: Question, text: str) -> ModelReply:
        call = ModelCall(
            org_id=self.org_id,
            seconds=self.deadline.left,
            is_batch=self.is_batch,
            url=self.document["metadata"].get("url", ""),
            question=question,
        )
        # One more, so that the scraper can tell that there was more.
        sent = text[: self.settings.llm_input_characters + 1]
        reply = await self.scraper.ask(call, sent.encode(errors="replace"))
        return ModelReply.model_validate(reply)

    async def value(self, question: Question, text: str) -> Any:
        """Notes the tokens and any warnings in the document."""
        answer = await self.ask(question, text)
        if answer.problem:
            raise Unprocessable("extraction_failed", answer.problem)
        metadata, said = self.document["metadata"], self.document.get("warning", "")
        if earlier := metadata.get("llmUsage"):
            used = Usage.model_validate(earlier)
            answer.usage.add(used.input_tokens, used.output_tokens)
        metadata["llmUsage"] = answer.usage.model_dump()
        warn(self.document, *(it for it in answer.warnings if it not in said))
        return answer.value


def why_unreadable(document: Document) -> str | None:
    """What is made of an error page, or of nothing, would look like an answer."""
    if (status := document["metadata"].get("statusCode") or 200) >= 400:
        return f"The site answered with status {status}"
    return None if document.get("markdown", "").strip() else "The page has no text"
