"""The kinds of run, one module each. To add a kind, add a module with a `RunKind` in it."""

from importlib import import_module
from pkgutil import iter_modules

from crawlyard.actions.runs.kind import RunKind


def find_kinds() -> list[type[RunKind]]:
    """Returns each class that this package defines with a `details_model` of its own."""
    modules = [import_module(it.name) for it in iter_modules(__path__, f"{__name__}.")]
    return [
        it
        for module in modules
        for it in vars(module).values()
        if isinstance(it, type) and it.__module__ == module.__name__ and "details_model" in vars(it)
    ]
