"""Says what a tool is. Docstrings of arguments and results are what a model reads of them."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import core_schema

from crawlyard.actions.actor import Actor
from crawlyard.actions.capture_links import capture_link
from crawlyard.domain.orgs.members import Role

Url = Annotated[str, Field(min_length=1, max_length=10_000)]
CrawlId = Annotated[str, Field(min_length=1, max_length=200)]
Effect = Literal["reads_archive", "fetches", "adds", "stops"]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Models often fill in null or an empty string for what they mean to leave out."""
        return {name: it for name, it in given.items() if it not in (None, "")}


class Result(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


@dataclass(frozen=True)
class Call:
    """Who is calling a tool, and at which address they reach the web UI."""

    actor: Actor
    origin: str

    def citation(self, item_id: str, url: str, captured: datetime) -> str:
        """A link that replays one capture."""
        return capture_link(self.origin, self.actor, item_id, url, captured)


class Tool:
    """A method as a tool. Its name, docstring and annotations say the rest."""

    def __init__(
        self, run: Callable[[Call, Any], Awaitable[Result]], title: str, effect: Effect
    ) -> None:
        types = get_type_hints(run)
        self.run = run
        self.name = run.__name__
        self.title = title
        self.effect = effect
        self.role = Role.VIEWER if effect == "reads_archive" else Role.CRAWLER
        self.description = " ".join((inspect.getdoc(run) or "").split())
        self.arguments: type[Arguments] = types["asked"]
        self.input_schema = self.arguments.model_json_schema(schema_generator=_InputSchema)
        self.output_schema = types["return"].model_json_schema(
            mode="serialization", schema_generator=_ShortSchema
        )


class _ShortSchema(GenerateJsonSchema):
    """Leaves out titles, which repeat the names and cost a model tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def generate(
        self, schema: core_schema.CoreSchema, mode: JsonSchemaMode = "validation"
    ) -> JsonSchemaValue:
        made = super().generate(schema, mode)
        made.pop("title", None)
        return made


class _InputSchema(_ShortSchema):
    """Gives each argument one plain type, since some models' APIs refuse a union with null."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        made = super().default_schema(schema)
        return {name: it for name, it in made.items() if it is not None}
