"""`make bench` runs them all; `make bench ARGS="crawl start"` runs some."""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

NAMES = (
    "crawl",
    "recrawl",
    "growth",
    "many_crawls",
    "writers",
    "browser",
    "fidelity",
    "start",
    "listing",
    "queue_match",
    "download",
    "search",
    "markdown",
    "scrape",
    "documents",
    "migration",
)

chosen = sys.argv[1:] or NAMES
if unknown := set(chosen) - set(NAMES):
    sys.exit(f"No such benchmark: {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in chosen:
    module = import_module(f"benchmarks.{name}")
    print(f"\n{name}: {module.__doc__}", flush=True)
    with TemporaryDirectory() as folder:
        module.run(Path(folder))
