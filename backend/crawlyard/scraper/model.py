"""Puts a question about a page to the language model, and checks the answer."""

import asyncio
import hashlib
from functools import partial
from typing import Any

from crawlyard.clients.llm import Completion, ContextTooSmall, LlmClient, Message, require_model
from crawlyard.clock import Deadline
from crawlyard.content.basis import check_basis, with_basis
from crawlyard.content.model_output import Reading, without_thoughts
from crawlyard.content.sandbox import TooCostly
from crawlyard.errors import Unprocessable
from crawlyard.protocol.model_calls import Answer, ModelCall, Usage
from crawlyard.scraper import prompts
from crawlyard.scraper.converter import Converter
from crawlyard.scraper.model_places import ModelPlaces
from crawlyard.scraper.sandboxed_reading import read_briefly
from crawlyard.settings import Settings

MIN_CHARACTERS = 500
"""A context that cannot hold this much of a page is of no use."""


class _Conversation:
    def __init__(self, client: LlmClient, call: ModelCall, text: str) -> None:
        self.text = text
        self.usage = Usage(model=client.model)
        self._client = client
        self._question = question = call.question
        self._deadline = Deadline(call.seconds)
        schema = question.json_schema or {}
        self._schema = with_basis(schema) if question.wants_basis else schema

    async def ask(self, *further: Message) -> Completion:
        """Halves the text until it fits: no server's tokens can be counted from here."""
        schema = self._schema if self._question.wants_json else None
        # Some servers hold a model to JSON only by a schema, so a correction always has one.
        enforced = {"type": "object"} if further and schema == {} else schema
        while True:
            messages = [*prompts.opening(self._question, schema, self.text), *further]
            try:
                completion = await self._client.complete(messages, enforced, self._deadline)
            except ContextTooSmall:
                if len(self.text) <= MIN_CHARACTERS:
                    message = "The prompt and the schema leave no room in the model's context."
                    raise Unprocessable("extraction_failed", message) from None
                self.text = self.text[: max(len(self.text) // 2, MIN_CHARACTERS)]
            else:
                self.usage.add(completion.input_tokens, completion.output_tokens)
                return completion


class Model:
    def __init__(self, settings: Settings, converter: Converter) -> None:
        self._settings = settings
        self._converter = converter
        self._client = LlmClient(settings)
        self._places = ModelPlaces(settings.llm_concurrency)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def answer(self, call: ModelCall, data: bytes) -> dict[str, Any]:
        require_model(self._settings)
        whole = data.decode()
        talk = _Conversation(self._client, call, whole[: self._settings.llm_input_characters])
        async with self._places.place(call):
            completion = await talk.ask()
            reading = await self._read(call, completion)
            if reading.problem:
                completion = await talk.ask(*prompts.correction(completion.text, reading.problem))
                reading = await self._read(call, completion)
        digest = f"sha256:{hashlib.sha256(talk.text.encode()).hexdigest()}"
        answer = Answer(usage=talk.usage, input_hash=digest, value=reading.value)
        if len(talk.text) < len(whole):
            answer.warnings.append(f"The model read only the first {len(talk.text)} characters.")
        if reading.problem:
            answer.problem = f"The model's answer {reading.problem}."
        elif completion.is_cut_off and not call.question.wants_json:
            answer.warnings.append("The model's answer was cut off.")
        elif call.question.wants_basis:
            claimed = (call.question.json_schema or {}, reading.value, reading.evidence)
            answer.basis, answer.basis_warnings = await asyncio.to_thread(
                check_basis, *claimed, talk.text, call.url, digest
            )
        return answer.model_dump()

    async def _read(self, call: ModelCall, completion: Completion) -> Reading:
        question = call.question
        if not question.wants_json:
            text = without_thoughts(completion.text)
            return Reading(text) if text else Reading(problem="is empty")
        if completion.is_cut_off:
            return Reading(problem="was cut off for its length")
        work = partial(read_briefly, completion.text, question.json_schema, question.wants_basis)
        try:
            return await self._converter.run(call, work)
        except TooCostly:
            message = (
                "The answer cannot be checked: a pattern or a `$ref` may never come to an end."
            )
            raise Unprocessable("extraction_failed", message) from None
