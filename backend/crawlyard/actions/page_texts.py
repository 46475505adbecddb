"""The text of the pages in a stored WACZ."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import orjson

from crawlyard.actions.platform import Platform
from crawlyard.domain.items.files import WaczFile


@dataclass(frozen=True, slots=True)
class PageText:
    url: str
    title: str
    ts: datetime
    status: int
    text: str


def page_texts(platform: Platform, file: WaczFile) -> Iterator[PageText]:
    """Blocks. Raises ObjectMissing if the file is deleted meanwhile."""
    with platform.objects.open(file.key, file.size) as stored, zipfile.ZipFile(stored) as wacz:
        for name in ("pages/pages.jsonl", "pages/extraPages.jsonl"):
            for row in map(orjson.loads, wacz.open(name)):
                if "url" in row:
                    yield PageText(
                        row["url"],
                        row.get("title") or "",
                        datetime.fromisoformat(row["ts"]),
                        row.get("status") or 200,
                        row.get("text") or "",
                    )
