"""full-text search through the API, over 100,000 pages of one organisation"""

import io
import random
import time
import zipfile
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from uuid import uuid4

import orjson
from selectolax.lexbor import LexborHTMLParser

from benchmarks.measuring import Usage, report, timed
from tests.support import debian_docs
from tests.support.client import Org, ok
from tests.support.instance import Instance
from tests.support.site import Site, page
from tests.support.waiting import eventually

CRAWLS, PAGES_EACH = 200, 500
CHINESE_SHARE = 0.05
COMMON = ["the", "of", "a", "is", "to", "and", "in", "for", "the of and", "if you can use this"]
PHRASES = ["of the", "in the", "to the", "is a", "can be used", "for example", "if the value is"]
HAN = [chr(0x4E00 + it) for it in range(3000)]


def run(folder: Path) -> None:
    pick, paragraphs = random.Random(1), _paragraphs()
    with Instance(folder, log_level="warning") as stack:
        org = stack.admin().new_org()
        crawl_ids, text_bytes = _fill(stack, org, pick, paragraphs)
        sentences = [it.split() for it in pick.sample(paragraphs, 60)]
        kinds = {
            "the commonest words": [{"q": it} for it in COMMON * 4],
            "the commonest phrases": [{"q": f'"{it}"'} for it in PHRASES * 6],
            "two words from a page": [{"q": " ".join(pick.sample(it, 2))} for it in sentences],
            "a phrase from a page": [{"q": '"' + " ".join(it[2:6]) + '"'} for it in sentences],
            "1 to 3 Chinese characters": [{"q": _chinese(pick, 1 + it % 3)} for it in range(40)],
            "a common word in one crawl": [{"q": "the", "crawlId": it} for it in crawl_ids[:40]],
        }
        assert _ask(org, q="the")["total"] > 0.9 * CRAWLS * PAGES_EACH
        everything = []
        for label, queries in kinds.items():
            times = [timed(partial(_ask, org, **it)) for it in queries]
            report(f"{label}: median, p95", _figures(times))
            everything += times
        report("all of these (target: p95 of 100 ms)", _figures(everything))
        longer = [
            timed(partial(_ask, org, pageSize=100, **it)) for some in kinds.values() for it in some
        ]
        report("the same with 100 hits to a page", _figures(longer))
        on_disk = sum(it.stat().st_size for it in (stack.data_dir / "search").glob("*/*"))
        report("text; index", f"{text_bytes / 1e6:.0f} MB; {on_disk / 1e6:.0f} MB")


def _ask(org: Org, **query: object) -> dict[str, object]:
    return ok(org.get("/search", params=query))


def _figures(times: list[float]) -> str:
    return f"{median(times) * 1000:.0f} ms, {quantiles(times, n=20)[-1] * 1000:.0f} ms"


def _paragraphs() -> list[str]:
    files = sorted(it for folder in debian_docs.folders().values() for it in folder.rglob("*.html"))
    nodes = (it for file in files for it in LexborHTMLParser(file.read_bytes()).css("p"))
    return sorted({" ".join(words) for it in nodes if len(words := it.text().split()) >= 12})


def _chinese(pick: random.Random, length: int) -> str:
    """Not a language, but its characters are as unevenly used as in one."""
    return "".join([HAN[int(len(HAN) ** pick.random()) - 1] for _ in range(length)])


def _fill(
    stack: Instance, org: Org, pick: random.Random, paragraphs: list[str]
) -> tuple[list[str], int]:
    """Copies of one real crawl's rows, whose pages are paragraphs of Debian's manuals."""
    site = Site()
    crawl = org.crawl(site.serve({"/": page()}))
    site.close()
    chinese = [_chinese(pick, 40) + "。" for _ in range(5000)]
    items, files, text_bytes, s3 = [], [], 0, stack.s3()
    with stack.database() as database:
        item = database.items.find_one({"_id": crawl.id})
        file = database.files.find_one({"item_id": crawl.id})
        for number in range(CRAWLS):
            rows = []
            for at in range(PAGES_EACH):
                source = chinese if pick.random() < CHINESE_SHARE else paragraphs
                text = "\n".join(pick.choices(source, k=1 + int(pick.expovariate(1 / 12))))
                text_bytes += len(text.encode())
                row = {"url": f"https://site-{number}.test/{at}", "ts": "2025-01-01T00:00:00Z"}
                rows.append(orjson.dumps({**row, "title": text[:50], "text": text}))
            with zipfile.ZipFile(content := io.BytesIO(), "w") as wacz:
                wacz.writestr("pages/pages.jsonl", b"\n".join(rows))
                wacz.writestr("datapackage.json", b'{"profile": "data-package", "resources": []}')
            stored = {"key": f"{file['key']}.{number}", "size": len(content.getvalue())}
            s3.put_object(Bucket="crawlyard", Key=stored["key"], Body=content.getvalue())
            items.append(item | {"_id": f"copy-{number}"})
            files.append(file | stored | {"_id": uuid4(), "item_id": f"copy-{number}"})
        database.items.insert_many(items)
        role, started = stack.role("search"), time.perf_counter()
        with Usage(lambda: [role]) as usage:
            database.files.insert_many(files)
            eventually(lambda: not _ask(org, q="")["indexing"], 900, 0.5)
    seconds = time.perf_counter() - started
    report("indexing them; peak memory", f"{seconds:.0f} s; {usage.peak_bytes / 1e6:.0f} MB")
    return [it["_id"] for it in items], text_bytes
