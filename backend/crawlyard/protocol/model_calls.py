"""What the scraper is asked to put to the language model, and what it answers."""

from typing import Any

from pydantic import BaseModel

from crawlyard.protocol.scraping import Call
from crawlyard.protocol.wire import WireModel


class Question(BaseModel):
    """What the model is to do with a page."""

    prompt: str | None = None
    system_prompt: str | None = None
    wants_json: bool = True
    json_schema: dict[str, Any] | None = None
    wants_basis: bool = False


class ModelCall(Call):
    """Asks the scraper to put a question to the model. Its bytes are the page's text."""

    path = "/model"
    url: str
    question: Question


class Usage(WireModel):
    model: str
    provider: str = "openai-compatible"
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0

    def add(self, input_tokens: int, output_tokens: int) -> None:
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        self.total_tokens += input_tokens + output_tokens


class ModelReply(BaseModel):
    """What the model answered, once it has been checked."""

    usage: Usage
    input_hash: str
    """Of as much of the text as the model was given."""
    value: Any = None
    problem: str | None = None
    """Why there is no value. It is not raised, because the tokens were used all the same."""
    warnings: list[str] = []
    basis: list[dict[str, Any]] | None = None
    basis_warnings: list[dict[str, str]] | None = None
