"""Checks the rows of the page lists, and that each page has a capture."""

import json
from dataclasses import replace
from typing import IO

from crawlyard.archive.load_state import LoadState
from crawlyard.archive.page_lists import MAX_ROW_BYTES, parse_time
from crawlyard.archive.untrusted import inflated, lines_of
from crawlyard.archive.verify.catalogue import Catalogue
from crawlyard.archive.verify.report import Place


def check_page_list(file: IO[bytes], catalogue: Catalogue, place: Place) -> None:
    for number, line in enumerate(lines_of(inflated(file), MAX_ROW_BYTES, None), 1):
        if not line:
            continue
        try:
            # Not orjson, which refuses the half surrogate pair where JavaScript has cut a text.
            row = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            place.at(line=number).fault("it is not a JSON object")
        elif isinstance(url := row.get("url"), str) and url:
            place.report.pages += 1
            if not parse_time(row.get("ts") or row.get("timestamp")):
                place.at(line=number, url=url).fault("the page has no valid ts")
            # Browsertrix also lists the pages that it failed to get.
            if row.get("loadState") != LoadState.FAILED:
                catalogue.add_page(place.member, number, url)
        elif "format" not in row:
            place.at(line=number).fault("the page has no url")


def check_captures(catalogue: Catalogue, place: Place) -> None:
    """Comes last, when every file of a multi-WACZ is in the catalogue."""
    for member, line, url, is_held in catalogue.pages_out_of_reach():
        replace(place, member=member).at(line=line, url=url).fault(
            "no index line leads to the page's capture" if is_held else "the page has no capture"
        )
