"""Describes stored files as the members of a multi-WACZ."""

from collections import defaultdict
from collections.abc import Mapping

from crawlyard.archive.multi_wacz import InnerWacz
from crawlyard.domain.items.files import WaczFile


def as_members(files: Mapping[str, WaczFile]) -> list[InnerWacz]:
    """Takes files by name, oldest first.

    A patched crawl's files are marked as one series, so that an upload lists each page once.
    """
    runs = defaultdict(set)
    for file in files.values():
        runs[file.item_id].add(file.run_id)
    # A download keeps its hash through an upgrade. Files of earlier releases have no such digest.
    recent = {it.item_id for it in files.values() if it.report_digest}
    patched = {item_id for item_id in recent if len(runs[item_id]) > 1}
    numbers: dict[tuple[str, int | None], int] = {}

    def series_of(file: WaczFile) -> int | None:
        if file.series is None and file.item_id not in patched:
            return None
        return numbers.setdefault((file.item_id, file.series), len(numbers))

    return [
        InnerWacz(name, it.key, it.size, it.crc, it.sha256, series_of(it))
        for name, it in files.items()
    ]
