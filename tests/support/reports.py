"""Checks that a crawl's report, its list of URLs and its own counts agree."""

from tests.support.client import ok

OUTCOMES = ("captured", "failed", "skipped", "queued")


def groups(report, name):
    return {it["key"]: it for it in report[name]}


def assert_adds_up(report):
    total = report["total"]
    assert sum(total[it] for it in OUTCOMES) == total["count"] > 0
    for name in (it for it in report if it.startswith("by")):
        assert {field: sum(it[field] for it in report[name]) for field in total} == total, name


def urls_of(crawl, **query):
    """By path."""
    rows = ok(crawl.get("/urls", params={"pageSize": 10_000, **query}))["items"]
    return {"/" + row["url"].split("/", 3)[3]: row for row in rows}


def checked_report(crawl):
    """Of a crawl that is at rest."""
    report, info, listed = ok(crawl.get("/report")), crawl.info(), crawl.pages()
    assert_adds_up(report)
    pages = groups(report, "byKind")["page"]
    assert pages["captured"] == info["stats"]["done"] == info["pageCount"]
    assert pages["failed"] == info["stats"]["failed"]
    assert (done := pages["captured"] + pages["failed"]) == len(listed)
    assert done + pages["queued"] == info["stats"]["found"]
    assert info["errorPageCount"] == sum(it["isError"] for it in listed)
    rows = ok(crawl.get("/urls", params={"pageSize": 10_000}))["items"]
    assert len(rows) == report["total"]["count"]
    assert sum(it["bytes"] for it in rows) == report["total"]["bytes"]
    assert {it["pageId"] for it in rows} - {None} == {it["id"] for it in listed}
    return report
