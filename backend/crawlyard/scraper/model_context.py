"""Notices a model server that cuts a long prompt without a word, as Ollama does.

Its reply looks like any other, and the size of its context cannot be asked for. But it counts only
the tokens that it kept. So a prompt was cut if the same prompt with more words counts no higher.
"""

from crawlyard.clients.llm import Completion, Message

_SMALLEST_CUT = 256
_ROUND_NUMBER, _NEAR = 512, 4
"""Contexts have round sizes, and a prompt is cut to all or half of one, give or take a token."""
_MOST_CHARACTERS_IN_TOKEN = 6
"""English has between four and five, and other text fewer."""
_LEAST_PADDING, _MOST_PADDING = 8, 100_000


def may_be_cut(messages: list[Message], completion: Completion, most_counted: int) -> bool:
    """Whether a second request is worth its price. A proxy can hide that the server is Ollama."""
    counted = completion.input_tokens
    if len(messages) > 2 and 0 < counted < most_counted:
        return True  # A correction adds messages, so they must have pushed the page out.
    is_round = (counted + _NEAR) % _ROUND_NUMBER <= 2 * _NEAR
    is_few = sum(len(it["content"]) for it in messages) > counted * _MOST_CHARACTERS_IN_TOKEN
    return counted >= _SMALLEST_CUT and (completion.is_from_ollama or is_round or is_few)


def padded(messages: list[Message], completion: Completion) -> list[Message]:
    """The page's message is made longer, because a server may also drop whole messages."""
    system, page, *further = messages
    longer = page["content"] + " word" * (_padding(completion) + _NEAR)
    return [system, {**page, "content": longer}, *further]


def was_cut(completion: Completion, with_padding: Completion) -> bool:
    return 0 < with_padding.input_tokens < completion.input_tokens + _padding(completion)


def _padding(completion: Completion) -> int:
    """As long as the answer: to make room for that too, the server forgets the prompt's start."""
    answer = 0 if completion.is_cut_off else completion.output_tokens
    return min(max(answer, _LEAST_PADDING), _MOST_PADDING)
