"""Turns a request's formats into questions, checks them, and puts them to the language model."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.clients.llm import require_model
from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import Deadline
from crawlyard.content.json_schemas import schema_problem
from crawlyard.errors import Invalid, Unprocessable
from crawlyard.protocol.model_calls import ModelCall, ModelReply, Question, Usage
from crawlyard.protocol.scrape_options import Format, FormatName, ScrapeOptions
from crawlyard.protocol.scraping import Document, warn
from crawlyard.settings import Settings

_SUMMARISE = "Summarise the page in a few sentences, in its own language."


@dataclass(frozen=True)
class ModelSession:
    """Asks the model about one document, through the scraper and under one deadline."""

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
        return ModelReply.model_validate(
            await self.scraper.ask(call, sent.encode(errors="replace"))
        )

    async def value(self, question: Question, text: str) -> Any:
        """Returns the model's answer, and notes its tokens and warnings in the document."""
        reply = await self.ask(question, text)
        if reply.problem:
            raise Unprocessable("extraction_failed", reply.problem)
        metadata, warned = self.document["metadata"], self.document.get("warning", "")
        if earlier := metadata.get("llmUsage"):
            used = Usage.model_validate(earlier)
            reply.usage.add(used.input_tokens, used.output_tokens)
        metadata["llmUsage"] = reply.usage.model_dump()
        warn(self.document, *(it for it in reply.warnings if it not in warned))
        return reply.value


def why_unreadable(document: Document) -> str | None:
    """Says why the model is not to be requested: its reply to an error page would look sound."""
    if (status := document["metadata"].get("statusCode") or 200) >= 400:
        return f"The site answered with status {status}"
    return None if document.get("markdown", "").strip() else "The page has no text"


def questions_in(options: ScrapeOptions) -> dict[FormatName, Question]:
    """Returns the question for each requested format that needs the model."""
    questions: dict[FormatName, Question] = {}
    for name in ("json", "extract"):
        if requested := options.format(name):
            questions[name] = _for_json(requested)
    if requested := options.format("summary"):
        questions["summary"] = _for_text(requested, f"{_SUMMARISE} {requested.prompt or ''}")
    if requested := options.format("question"):
        questions["question"] = _for_text(requested, requested.question or requested.prompt or "")
    if (requested := options.format("changeTracking")) and "json" in requested.modes:
        has_own = requested.prompt or requested.json_schema
        questions["changeTracking"] = _for_json(
            requested if has_own else options.format("json") or requested
        )
    return questions


def _for_json(requested: Format) -> Question:
    return Question(
        prompt=requested.prompt,
        system_prompt=requested.system_prompt,
        json_schema=requested.json_schema,
    )


def _for_text(requested: Format, prompt: str) -> Question:
    return Question(prompt=prompt.strip(), system_prompt=requested.system_prompt, wants_json=False)


def check_question(settings: Settings, name: str, question: Question) -> None:
    """Refuses, before anything is fetched, a question that could not be put to the model."""
    require_model(settings)
    schema = question.json_schema
    if not (schema or (question.prompt or "").strip()):
        needed = "a `prompt` or a `schema`" if question.wants_json else "a `question`"
        raise Invalid("invalid_request", f"{name} needs {needed}.")
    if schema and (problem := schema_problem(schema)):
        raise Invalid("invalid_schema", f"The schema of {name} cannot be used: {problem}.")
    if question.wants_basis and not (schema and schema.get("properties")):
        raise Invalid("invalid_request", "basis needs a `schema` with `properties`.")
