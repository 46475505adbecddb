"""The base of every model that the public API reads or writes, and its field types."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel

from crawlyard.clock import iso_seconds
from crawlyard.urls.parse import parse_http_url

MAX_INTEGER = 2**53 - 1
"""The largest that JavaScript and Lua hold exactly; MongoDB refuses more than 64 bits."""


class WireModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        from_attributes=True,
    )


class StrictModel(WireModel):
    """For requests in which a misspelt key would otherwise go unnoticed, and lift a limit."""

    model_config = ConfigDict(extra="forbid")


Count = Annotated[int, Field(ge=0, le=MAX_INTEGER)]
Seconds = Annotated[int, Field(ge=0, le=10**9)]
Name = Annotated[str, Field(max_length=500)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
# A count inside the pattern would cost each process 50 ms to compile.
Language = Annotated[str, Field(max_length=100, pattern=r"^[A-Za-z][\w+/-]*$")]
Text = Annotated[str, Field(max_length=10_000)]
HeaderValue = Annotated[str, Field(max_length=1000, pattern=r"^[\x20-\x7e]*$")]
Email = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True,
        to_lower=True,
        max_length=254,
        pattern=r'^[^\x00-\x20\s@<>(),;:"\[\]\\]+@[\w-]+(\.[\w-]+)*$',
    ),
]
Tags = Annotated[
    list[Annotated[str, Field(max_length=200)]],
    Field(max_length=200),
    AfterValidator(lambda tags: list(dict.fromkeys(tags))),
]
Ids = Annotated[
    list[UUID], Field(max_length=100), AfterValidator(lambda ids: list(dict.fromkeys(ids)))
]
HttpUrl = Annotated[str, AfterValidator(parse_http_url)]
Timestamp = Annotated[
    datetime,
    PlainSerializer(iso_seconds, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
