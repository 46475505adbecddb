"""Query parameters that several lists read in the same way."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Query

from crawlyard.api.paging import split_commas
from crawlyard.errors import Invalid
from crawlyard.protocol.states import NEVER_TAKEN, State
from crawlyard.protocol.wire import WireModel

Several = Annotated[list[str] | None, Query(max_length=1000)]


def states_named(names: list[str] | None) -> list[str]:
    states = split_commas(names)
    if unknown := set(states) - set(State) - NEVER_TAKEN:
        raise Invalid("invalid_state", f"{min(unknown)!r} is none of: {', '.join(State)}.")
    return states


@dataclass(frozen=True)
class _Described:
    first_seed: str | None
    name: str | None
    description: str | None
    tags: list[str]
    any_tag: bool


async def _described(
    first_seed: Annotated[str | None, Query(alias="firstSeed")] = None,
    name: str | None = None,
    description: str | None = None,
    tag: Several = None,
    tags: Several = None,
    tag_match: Annotated[Literal["and", "or"], Query(alias="tagMatch")] = "and",
) -> _Described:
    return _Described(
        first_seed, name, description, [*(tag or ()), *(tags or ())], tag_match == "or"
    )


Described = Annotated[_Described, Depends(_described)]


class TagCount(WireModel):
    tag: str
    count: int


class TagCounts(WireModel):
    tags: list[TagCount]

    @classmethod
    def of(cls, counts: dict[str, int]) -> "TagCounts":
        return cls(tags=[TagCount(tag=tag, count=count) for tag, count in counts.items()])
