"""Finds each route's role and the use cases behind it, so that no test has to list them."""

import inspect
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from types import CodeType, FunctionType

from fastapi import APIRouter
from fastapi.routing import APIRoute

import crawlyard.api
from crawlyard.actions.actor import Actor
from crawlyard.actions.idempotency import Idempotency
from crawlyard.domain.orgs.members import Role


@dataclass(frozen=True)
class UseCase:
    """A method of a service whose first argument is the actor."""

    service: type
    name: str

    def __repr__(self):
        return f"{self.service.__name__}.{self.name}"

    async def begin(self, wiring, actor):
        """Calls it with arguments that are of no use, so it gets no further than its checks."""
        method = getattr(wiring.get(self.service), self.name)
        _, *rest = inspect.signature(method).parameters.values()
        required = [it for it in rest if it.default is it.empty and it.kind != it.VAR_KEYWORD]
        called = method(actor, **{it.name: object() for it in required})
        if inspect.isawaitable(called):
            await called
        elif inspect.isasyncgen(called):
            await anext(called)
        elif hasattr(called, "__aenter__"):
            await called.__aenter__()


@dataclass(frozen=True)
class Route:
    name: str
    method: str
    path: str
    role: Role
    use_cases: frozenset[UseCase]


@cache
def routes_with_a_role():
    modules = walk_packages(crawlyard.api.__path__, "crawlyard.api.")
    values = [it for module in modules for it in vars(import_module(module.name)).values()]
    routes = [it for router in values if isinstance(router, APIRouter) for it in router.routes]
    found = {it.endpoint: _describe(it) for it in routes if isinstance(it, APIRoute)}
    return [it for it in found.values() if it]


def _describe(route):
    calls = list(_calls(route.dependant))
    # `Use[Service]` and `Crawler` are closures over the service's class and over the role.
    enclosed = [it for call in calls for it in inspect.getclosurevars(call).nonlocals.values()]
    roles = [it for it in enclosed if isinstance(it, Role)]
    if not roles:
        return None
    names = {name for call in calls for name in _names_used(call, set())}
    use_cases = frozenset(
        UseCase(service, name)
        for service in enclosed
        for name in names
        if isinstance(service, type)
        and service is not Idempotency
        and _takes_actor(getattr(service, name, None))
    )
    return Route(route.name, min(route.methods), route.path, max(roles), use_cases)


def _calls(dependant):
    if isinstance(dependant.call, FunctionType):
        yield dependant.call
    for it in dependant.dependencies:
        yield from _calls(it)


def _names_used(function, seen):
    """The names in a function's code, and in that of the api's functions that it calls."""
    seen.add(function)
    names = set(_names_in(function.__code__))
    for helper in map(function.__globals__.get, list(names)):
        is_of_api = isinstance(helper, FunctionType) and ".api." in helper.__module__
        if is_of_api and helper not in seen:
            names |= _names_used(helper, seen)
    return names


def _names_in(code):
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _takes_actor(method):
    if not isinstance(method, FunctionType):
        return False
    return [it.annotation for it in inspect.signature(method).parameters.values()][1:2] == [Actor]
