"""Narrows a scope by the paths of URLs, as Firecrawl's crawls do."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from crawlyard.urls.patterns import Pattern


@dataclass(frozen=True)
class PathFilter:
    include: Sequence[Pattern]
    exclude: Sequence[Pattern]
    on_full_url: bool
    below_seed: bool
    max_segments: int | None

    def subject(self, url: str) -> str:
        """What the patterns are matched against."""
        return url if self.on_full_url else urlsplit(url).path

    def is_placed_well(self, url: str, anchors: Sequence[str]) -> bool:
        path = urlsplit(url).path
        if (
            self.max_segments is not None
            and len(list(filter(None, path.split("/")))) > self.max_segments
        ):
            return False
        return not self.below_seed or any(f"{path}/".startswith(_folder(it)) for it in anchors)


def _folder(seed: str) -> str:
    """`/docs` is taken for a folder, and `/docs/index.html` for a file in one."""
    parent, _, last = urlsplit(seed).path.rpartition("/")
    is_file = "." in last and last.rpartition(".")[2].isalpha()
    return f"{parent}/" if is_file or not last else f"{parent}/{last}/"
