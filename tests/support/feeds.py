"""Reads `markdown.jsonl` as a program that keeps a copy does."""

import json

from tests.support.client import ok


def rows_of(org, path, **query):
    reply = org.get(f"{path}/markdown.jsonl", params=query)
    assert reply.status_code == 200, reply.text
    return [json.loads(it) for it in reply.content.splitlines()]


def feed(crawl, since=None, **query):
    query |= {"since": since.id} if since else {}
    return rows_of(crawl.org, f"/all-crawls/{crawl.id}", **query)


def ops(rows):
    """Each row's `op`, by its URL's path."""
    by_path = {"/" + it["url"].split("/", 3)[3]: it["op"] for it in rows}
    assert len(by_path) == len(rows)
    return by_path


def applied(rows, copy=()):
    """What is in a copy after these rows. The capture that a page was taken from may be older."""
    copy = dict(copy)
    for row in rows:
        if row["op"] == "upsert":
            copy[row["url"]] = {it: row.get(it) for it in ("title", "hash", "markdown", "chunks")}
        elif row["op"] == "delete":
            copy.pop(row["url"], None)
    return copy


def crawl_again(crawl, **config):
    """Runs the crawl's workflow once more, with these settings from now on."""
    org, workflow_id = crawl.org, crawl.workflow_id
    if config:
        config = org.workflow(workflow_id)["config"] | config
        ok(org.patch(f"/crawlconfigs/{workflow_id}", json={"config": config}))
    return org.run(workflow_id).wait()
