"""Lets a store declare a MongoDB collection: its name, indexes, owner and secrets.

A declaration is a constant in the module of the store that uses it, which opens the collection with
`database[PAGES]`. Nothing else lists collections: building indexes and deleting what an
organisation, item, run or user owns are worked out from the declarations.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Self

VERSION = 7
"""Of the stored rows. Each migration step raises it by one, here and in the chart's `_role.tpl`."""
OwnerKind = Literal["org", "item", "run", "user", "platform"]


@dataclass(frozen=True)
class Owner:
    """Says whose deletion removes a row, and which field of the row holds that owner's id.

    An item's or a run's rows also have `org_id`. Most rows are removed by a task, some time after
    their owner. Those that are `deleted_early` go in the transaction that deletes the organisation
    or the item, or as soon as the run has ended, so they must be few.
    """

    kind: OwnerKind
    field: str
    deleted_early: bool = False

    @classmethod
    def org(cls, field: str = "org_id", *, deleted_early: bool = False) -> Self:
        return cls("org", field, deleted_early)

    @classmethod
    def item(cls, field: str = "item_id", *, deleted_early: bool = False) -> Self:
        return cls("item", field, deleted_early)

    @classmethod
    def run(cls, field: str = "run_id", *, deleted_early: bool = False) -> Self:
        return cls("run", field, deleted_early)

    @classmethod
    def user(cls, field: str = "user_id") -> Self:
        return cls("user", field)

    @classmethod
    def platform(cls) -> Self:
        """The rows outlive every tenant, so they must expire or be removed by their store."""
        return cls("platform", "")


@dataclass(frozen=True)
class Index:
    fields: tuple[str, ...]
    options: Mapping[str, Any] = field(default_factory=dict)


def index(fields: str, only: Mapping[str, Any] | None = None, **options: Any) -> Index:
    """An ascending index on the space-separated fields, of all rows or `only` those that match."""
    partial = {"partialFilterExpression": only} if only else {}
    return Index(tuple(fields.split()), options | partial)


def unique(fields: str, only: Mapping[str, Any] | None = None, **options: Any) -> Index:
    """An index that is also a rule which racing writers cannot break."""
    return index(fields, only, unique=True, **options)


EXPIRING = index("expires", expireAfterSeconds=0)
"""Has MongoDB remove a row once the time in its `expires` has passed."""


@dataclass(frozen=True, eq=False)
class CollectionSchema:
    name: str
    _: KW_ONLY
    owner: Owner
    exported: bool
    """Whether the rows belong in a copy of their owner's data. Caches and working state do not."""
    indexes: Sequence[Index] = ()
    encrypted: Sequence[str] = ()
    """The fields, as dotted paths, that hold text from `Keys.encrypt` or a mapping of such text."""
    hashed: Sequence[str] = ()
    """The fields that hold a hash of a password or a token."""


META = CollectionSchema("meta", owner=Owner.platform(), exported=False, hashed=["check"])
"""Holds a row for the schema's version, and one by which the secret key is recognised."""
