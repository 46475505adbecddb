"""One answer out of those for several URLs."""

from typing import Any

from crawlyard.domain.extractions.extraction import UrlResult


def merge(results: list[UrlResult]) -> tuple[Any, dict[str, list[str]]]:
    """The data, and for each of its keys the URLs that gave that value."""
    found = [it for it in results if it.status == "completed"]
    if found and all(isinstance(it.data, list) for it in found):
        return [entry for it in found for entry in it.data], {}
    objects = [it for it in found if isinstance(it.data, dict)]
    if not objects:
        return next((it.data for it in reversed(found) if it.data is not None), None), {}
    merged: dict[str, Any] = {}
    for result in objects:
        # That a later page does not mention a thing is no reason to forget it.
        merged |= {
            key: it for key, it in result.data.items() if it is not None or key not in merged
        }
    sources = {
        key: list(dict.fromkeys(it.url for it in objects if it.data.get(key) == value))
        for key, value in merged.items()
        if value is not None
    }
    return merged, sources
