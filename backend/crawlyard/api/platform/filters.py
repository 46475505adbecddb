"""Reads the query parameters that several lists share."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Depends, Query

from crawlyard.api.paging import split_commas
from crawlyard.domain.items.item import Rating
from crawlyard.domain.items.store import ItemFilter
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


async def _item_filter(
    described: Described,
    ids: Several = None,
    userid: UUID | None = None,
    cid: UUID | None = None,
    collection_id: Annotated[UUID | None, Query(alias="collectionId")] = None,
    state: Several = None,
    ratings: Annotated[list[Rating] | None, Query(alias="reviewStatus")] = None,
    dedupe_coll_id: Annotated[UUID | None, Query(alias="dedupeCollId")] = None,
    requires: Annotated[list[str] | None, Query(alias="requiresCrawls", max_length=1000)] = None,
    required_by: Annotated[
        list[str] | None, Query(alias="requiredByCrawls", max_length=1000)
    ] = None,
    has_requires: Annotated[bool | None, Query(alias="hasRequiresCrawls")] = None,
    has_required_by: Annotated[bool | None, Query(alias="hasRequiredByCrawls")] = None,
) -> ItemFilter:
    return ItemFilter(
        **asdict(described),
        ids=split_commas(ids),
        user_id=userid,
        workflow_id=cid,
        collection_id=collection_id,
        states=states_named(state),
        review_statuses=ratings or (),
        dedupe_coll_id=dedupe_coll_id,
        requires_crawls=split_commas(requires),
        required_by_crawls=split_commas(required_by),
        has_requires_crawls=has_requires,
        has_required_by_crawls=has_required_by,
    )


WantedItems = Annotated[ItemFilter, Depends(_item_filter)]


async def _with_dependencies(
    _: Annotated[
        bool, Query(alias="withDependencies", description="Adds nothing: every file is whole.")
    ] = False,
) -> None:
    """Declares a parameter that Browsertrix's clients send."""


WITH_DEPENDENCIES = Depends(_with_dependencies)


class TagCount(WireModel):
    tag: str
    count: int


class TagCounts(WireModel):
    tags: list[TagCount]

    @classmethod
    def of(cls, counts: dict[str, int]) -> "TagCounts":
        return cls(tags=[TagCount(tag=tag, count=count) for tag, count in counts.items()])
