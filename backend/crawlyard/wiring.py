"""Builds each store and service once, from the types that its constructor names.

A constructor is thus the whole statement of what a class touches, and a new store or service needs
no entry in any list. Only a command's start-up holds a `Wiring`: nothing looks up a service later.
"""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any, Generic, TypeVar, get_args, get_origin, get_type_hints

Built = TypeVar("Built")


class Factory(Generic[Built]):
    """Makes objects of which there are many, such as one driver for each run."""

    def __init__(self, make: Callable[..., Built]) -> None:
        self._make = make

    def __call__(self, *leading: Any) -> Built:
        """Takes the constructor's first arguments. The others are wired."""
        return self._make(*leading)


class Wiring:
    def __init__(self, *given: object) -> None:
        """`given` is what cannot be built from types alone, such as settings and connections."""
        self._built: dict[type, Any] = {type(it): it for it in given}
        self._building: list[type] = []

    def get(self, kind: type[Built]) -> Built:
        """The one object of this class."""
        if kind not in self._built:
            if kind in self._building:
                circle = " > ".join(it.__name__ for it in [*self._building, kind])
                raise TypeError(f"These need each other: {circle}")
            self._building.append(kind)
            try:
                self._built[kind] = self.make(kind)
            finally:
                self._building.pop()
        built: Built = self._built[kind]
        return built

    def make(self, kind: type[Built], *leading: Any) -> Built:
        """A new object. Arguments after `leading` are wired, unless they have a default."""
        types = get_type_hints(kind.__init__)
        rest = list(signature(kind).parameters.values())[len(leading) :]
        wired = {
            it.name: self._argument(kind, types[it.name])
            for it in rest
            if it.default is Parameter.empty
        }
        return kind(*leading, **wired)

    def _argument(self, owner: type, wanted: Any) -> Any:
        if get_origin(wanted) is Factory:
            return Factory(lambda *leading: self.make(get_args(wanted)[0], *leading))
        if wanted not in self._built and not wanted.__module__.startswith("crawlyard."):
            raise TypeError(f"{owner.__name__} needs a {wanted}, which cannot be wired.")
        return self.get(wanted)
