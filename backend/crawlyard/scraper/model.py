"""Puts a question about a page to the language model, and checks the answer."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from crawlyard.capacity import Capacity
from crawlyard.clients.llm import Completion, ContextTooSmall, LlmClient, require_model
from crawlyard.content.basis import check_basis, passages_with
from crawlyard.content.model_output import ParsedOutput, without_thoughts
from crawlyard.content.sandbox import TooCostly
from crawlyard.errors import CrawlyardError, Unprocessable
from crawlyard.protocol.model_calls import ModelCall, ModelReply, Question
from crawlyard.protocol.scraping import Call
from crawlyard.scraper import prompts
from crawlyard.scraper.converter import Converter
from crawlyard.scraper.model_conversation import Conversation
from crawlyard.scraper.sandboxed_reading import read_briefly
from crawlyard.settings import Settings

_SPARE_SECONDS = 1
"""Kept back from the search for better evidence, so that the data is returned in time."""
CALLS_PER_PLACE = 4
"""A short line takes up a burst. Calls in a longer one would only time out."""


class ModelPlaces:
    """Limits the calls that the model works on at once.

    Batches take at most half of the places, and wait for them. The rest are reserved for callers
    who wait.
    """

    def __init__(self, most: int) -> None:
        self._all = asyncio.Semaphore(most)
        self._for_batches = asyncio.Semaphore(most // 2)
        self._admitted = Capacity(most * CALLS_PER_PLACE, "calls to the model")

    @asynccontextmanager
    async def place(self, call: Call) -> AsyncIterator[None]:
        if call.is_batch:
            async with self._for_batches, self._all:
                yield
        else:
            with self._admitted.place(call.org_id):
                async with self._all:
                    yield


class Model:
    """Answers calls that put a question about a page to the language model."""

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
        conversation = Conversation(
            self._client, call, whole[: self._settings.llm_input_characters]
        )
        async with self._places.place(call):
            completion = await conversation.ask()
            parsed = await self._read(call, completion)
            if parsed.problem:
                completion = await conversation.ask(
                    *prompts.correction(completion.text, parsed.problem)
                )
                parsed = await self._read(call, completion)
            digest = f"sha256:{hashlib.sha256(conversation.text.encode()).hexdigest()}"
            answer = ModelReply(usage=conversation.usage, input_hash=digest, value=parsed.value)
            if call.question.wants_basis and not parsed.problem:
                await self._add_basis(call, conversation, answer, parsed.evidence)
        if len(conversation.text) < len(whole):
            shortened = f"The model read only the first {len(conversation.text)} characters."
            answer.warnings.append(shortened + conversation.advice)
        if parsed.problem:
            answer.problem = f"The model's answer {parsed.problem}."
        elif completion.is_cut_off and not call.question.wants_json:
            answer.warnings.append("The model's answer was cut off.")
        return answer.model_dump()

    async def _add_basis(
        self, call: ModelCall, conversation: Conversation, answer: ModelReply, claims: Any
    ) -> None:
        """Checks the model's evidence, and gives it one more chance at what it misquoted."""

        async def check(claims: Any) -> list[dict[str, Any]]:
            claimed = (call.question.json_schema or {}, answer.value, claims)
            answer.basis, answer.basis_warnings = await asyncio.to_thread(
                check_basis, *claimed, conversation.text, call.url, answer.input_hash
            )
            return answer.basis

        misquoted = {it["field"]: it for it in await check(claims) if it["status"] == "unverified"}
        if not misquoted:
            return
        values = {field: it["value"] for field, it in misquoted.items()}
        with suppress(ContextTooSmall, CrawlyardError, TimeoutError):
            async with asyncio.timeout(conversation.deadline.left - _SPARE_SECONDS):
                chosen = await self._choose_excerpts(call, conversation, values)
            repaired = {
                field: {"excerpt": excerpt, "confidence": misquoted[field].get("confidence")}
                for field, excerpt in chosen.items()
            }
            await check(claims | repaired)

    async def _choose_excerpts(
        self, call: ModelCall, conversation: Conversation, values: dict[str, Any]
    ) -> dict[str, str]:
        """Has the model choose among real passages, since small models reword what they quote."""
        offered = await asyncio.to_thread(passages_with, values, conversation.text)
        if not offered:
            return {}
        completion = await conversation.complete(*prompts.choice(call.question, values, offered))
        plain = call.model_copy(update={"question": Question()})
        chosen = (await self._read(plain, completion)).value
        if not isinstance(chosen, dict):
            return {}
        return {field: chosen[field] for field in offered if chosen.get(field) in offered[field]}

    async def _read(self, call: ModelCall, completion: Completion) -> ParsedOutput:
        question = call.question
        if not question.wants_json:
            text = without_thoughts(completion.text)
            return ParsedOutput(text) if text else ParsedOutput(problem="is empty")
        if completion.is_cut_off:
            return ParsedOutput(problem="was cut off for its length")
        work = partial(read_briefly, completion.text, question.json_schema, question.wants_basis)
        try:
            return await self._converter.run(call, work)
        except TooCostly:
            message = (
                "The answer cannot be checked: a pattern or a `$ref` may never come to an end."
            )
            raise Unprocessable("extraction_failed", message) from None
