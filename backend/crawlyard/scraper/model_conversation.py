"""Makes the requests that one question about a page takes, with as much of the page as fits.

Some servers, such as Ollama, cut a long prompt without a word, and the size of their context cannot
be asked for. But they count only the tokens that they kept. So a prompt was cut if the same prompt
with more words counts no higher.
"""

from typing import Any

from crawlyard.clients.llm import Completion, ContextTooSmall, LlmClient, Message
from crawlyard.clock import Deadline
from crawlyard.content.basis import with_basis
from crawlyard.errors import Unprocessable
from crawlyard.protocol.model_calls import ModelCall, Usage
from crawlyard.scraper import prompts

MIN_CHARACTERS = 500
"""A context that cannot hold this much of a page is of no use."""
_CHARACTERS_IN_TOKEN = 3
"""A little under what most text has, which leaves room for the question and the answer."""
_CUT_ADVICE = " Its server cuts long prompts: in Ollama, raise OLLAMA_CONTEXT_LENGTH."
_SMALLEST_CUT = 256
_ROUND_NUMBER, _NEAR = 512, 4
"""Contexts have round sizes, and a prompt is cut to all or half of one, give or take a token."""
_MOST_CHARACTERS_IN_TOKEN = 6
"""English has between four and five, and other text fewer."""
_LEAST_PADDING, _MOST_PADDING = 8, 100_000


class _PromptCut(ContextTooSmall):
    """The server read only a part of the prompt, and did not say so."""

    def __init__(self, tokens_kept: int) -> None:
        self.tokens_kept = tokens_kept


class Conversation:
    """One question's requests to the model, with the text that fitted and the tokens used."""

    def __init__(self, client: LlmClient, call: ModelCall, text: str) -> None:
        self.text = text
        self.advice = ""
        """A sentence to add when saying that the text did not fit."""
        self.usage = Usage(model=client.model)
        self.deadline = Deadline(call.seconds)
        self._client = client
        self._question = question = call.question
        self._most_counted = 0
        schema = question.json_schema or {}
        self._schema = with_basis(schema) if question.wants_basis else schema

    async def ask(self, *further: Message) -> Completion:
        """Asks the question, and shortens the text until it fits: no server's tokens can be counted
        from here.
        """
        schema = self._schema if self._question.wants_json else None
        # Some servers hold a model to JSON only by a schema, so a correction always has one.
        enforced = {"type": "object"} if further and schema == {} else schema
        while True:
            messages = [*prompts.opening(self._question, self.text), *further]
            length = len(self.text) // 2
            try:
                return await self.complete(messages, enforced)
            except _PromptCut as cut:
                self.advice = _CUT_ADVICE
                if not further:  # Or the count may be of a prompt without the page.
                    length = min(length, cut.tokens_kept * _CHARACTERS_IN_TOKEN)
            except ContextTooSmall:
                pass
            if len(self.text) <= MIN_CHARACTERS:
                message = "The prompt and the schema leave no room in the model's context."
                raise Unprocessable("extraction_failed", message + self.advice)
            self.text = self.text[: max(length, MIN_CHARACTERS)]

    async def complete(self, messages: list[Message], schema: dict[str, Any] | None) -> Completion:
        """Sends the messages, and raises ContextTooSmall unless the model read all of them."""
        completion = await self._request(messages, schema)
        self._most_counted = max(self._most_counted, completion.input_tokens)
        if may_be_cut(messages, completion, self._most_counted):
            try:
                with_padding = await self._request(padded(messages, completion), schema, 1)
            except ContextTooSmall:
                return completion  # A server that refuses long prompts does not cut them.
            if was_cut(completion, with_padding):
                raise _PromptCut(completion.input_tokens)
        return completion

    async def _request(
        self, messages: list[Message], schema: dict[str, Any] | None, max_tokens: int | None = None
    ) -> Completion:
        completion = await self._client.complete(messages, schema, self.deadline, max_tokens)
        self.usage.add(completion.input_tokens, completion.output_tokens)
        return completion


def may_be_cut(messages: list[Message], completion: Completion, most_counted: int) -> bool:
    """Whether the prompt may have been cut, so that a second request is worth its price."""
    counted = completion.input_tokens
    if len(messages) > 2 and 0 < counted < most_counted:
        return True  # A correction adds messages, so they must have pushed the page out.
    is_round = (counted + _NEAR) % _ROUND_NUMBER <= 2 * _NEAR
    is_few = sum(len(it["content"]) for it in messages) > counted * _MOST_CHARACTERS_IN_TOKEN
    return counted >= _SMALLEST_CUT and (completion.is_from_ollama or is_round or is_few)


def padded(messages: list[Message], completion: Completion) -> list[Message]:
    """The messages with words added to the page's, since a server may drop whole messages."""
    system, page, *further = messages
    longer = page["content"] + " word" * (_padding(completion) + _NEAR)
    return [system, {**page, "content": longer}, *further]


def was_cut(completion: Completion, with_padding: Completion) -> bool:
    return 0 < with_padding.input_tokens < completion.input_tokens + _padding(completion)


def _padding(completion: Completion) -> int:
    """How many words to add: as many as the answer has, since the server forgets the prompt's start
    to make room for that too.
    """
    answer = 0 if completion.is_cut_off else completion.output_tokens
    return min(max(answer, _LEAST_PADDING), _MOST_PADDING)
