"""In the browser too, a recrawl refers to what is unchanged, and QA cannot tell the difference."""

from tests.support.client import ok
from tests.support.recrawls import (
    Changing,
    article,
    delete,
    replayed,
    revisits,
    settled_size,
    workflow_of,
)
from tests.support.site import Reply

HEAD = '<link rel="stylesheet" href="/s.css"><script src="/s.js"></script><img src="/gone.png">'


def test_responses_screenshots_and_texts_become_revisits(org, site, stack):
    script = "fetch('/data').then((it) => it.text()).then((it) => document.body.prepend(it))"
    replies = {
        "/": article("front", "/news", "/old", extra=HEAD),
        "/news": article("monday", extra=HEAD),
        # The player would misread this one, so it gets a plain copy as well.
        "/old": Reply(f"<title>old</title>café{HEAD}".encode("utf-16"), mime="text/html"),
        "/s.css": Reply("body { background: #fc0 }", mime="text/css"),
        "/s.js": Reply(script, mime="text/javascript"),
        "/data": Reply("From a script", mime="text/plain"),
    }
    served = Changing(site, replies)
    workflow = workflow_of(org, site.url(), renderer="browser", workers=1)
    first = org.run(workflow).wait()
    assert site.hits("/gone.png") == 1
    made_first = replayed(first.download())
    replies["/news"] = article("tuesday", extra=HEAD)
    second = org.run(workflow).wait()
    assert {path for path, status in served.statuses.items() if status == 200} == {"/news"}
    delete(first)
    settled_size(stack, org)

    download = second.download()
    made = {f"urn:{it}:{site.url()}" for it in ("view", "thumbnail", "text", "markup")}
    assert made | {site.url(it) for it in replies if it != "/news"} <= revisits(download).keys()
    assert not any("/news" in it for it in revisits(download))
    assert all(replayed(download)[it] == made_first[it] for it in made)

    front = next(it for it in second.pages() if it["url"] == site.url())
    assert "From a script" in second.get(f"/pages/{front['id']}/markdown").text
    view = second.get(f"/pages/{front['id']}/screenshot")
    assert view.content == made_first[f"urn:view:{site.url()}"]
    scored = ok(second.get(f"/qa/{second.run_qa()}/pages"))["items"]
    assert len(scored) == 3
    for page in scored:
        assert min(page["qa"]["screenshotMatch"], page["qa"]["textMatch"]) >= 0.99, page
