"""Turns the options of `crawlyard crawl` into a workflow, and checks it before anything starts."""

import sys
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from crawlyard.content.seed_file import read_seed_file
from crawlyard.domain.workflows.validation import check_config
from crawlyard.errors import SetupError
from crawlyard.protocol.config import CrawlConfig
from crawlyard.urls.parse import hide_logins, parse_http_url, split_login


def workflow_for(urls: list[str], seed_file: Path | None, config: dict[str, Any]) -> dict[str, Any]:
    seeds = [_parse(url) for url in urls] + (_read(seed_file) if seed_file else [])
    if not seeds:
        raise SetupError("Give a URL to crawl, or a file of them with --seeds.")
    try:
        check_config(CrawlConfig.model_validate(config), [])
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        raise SetupError(f"{problem['loc'][0]}: {problem['msg']}.") from None
    # A null would keep out the organisation's default for that setting.
    given = {name: value for name, value in config.items() if value is not None}
    return {
        "name": split_login(seeds[0])[0][:200],
        "runNow": True,
        "config": {**given, "seeds": [{"url": url} for url in seeds]},
    }


def _parse(url: str) -> str:
    try:
        return parse_http_url(url)
    except ValueError as error:
        raise SetupError(f"Cannot crawl the URL {hide_logins(url)[:200]!r}: {error}.") from None


def _read(path: Path) -> list[str]:
    try:
        seeds = read_seed_file(path.read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read the seed file {path}: {error.strerror}.") from None
    for note in seeds.notes:
        text = f" {note.text!r}" if note.text else ""
        print(f"{path}, line {note.line}: {note.verdict}{text}: {note.reason}", file=sys.stderr)
    return seeds.urls
