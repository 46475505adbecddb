"""A scripted SearXNG. Each test scripts a word of its own, so all can share one."""

import json
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

from tests.support.site import Reply, Site


def results(*hits, **more):
    listed = [{"url": it} if isinstance(it, str) else it for it in hits]
    return Reply(json.dumps({"results": listed, **more}), mime="application/json")


class Topic:
    """`answer` takes a request's parameters. Unless replaced, it serves `pages` in turn."""

    def __init__(self):
        self.word = uuid4().hex
        self.pages = []
        self.asked = []

    def answer(self, asked):
        number = int(asked["pageno"])
        return self.pages[number - 1] if number <= len(self.pages) else results()


class Searxng(Site):
    def __init__(self):
        super().__init__()
        self.base_url = self.url("/searx/", host="127.0.0.1")
        self.fallback = self._search
        self._topics = {}

    def new_topic(self):
        topic = Topic()
        self._topics[topic.word] = topic
        return topic

    def _search(self, handler):
        parts = urlsplit(handler.path)
        asked = dict(parse_qsl(parts.query))
        topic = self._topics.get(asked.get("q", "").partition(" ")[0])
        if parts.path != "/searx/search" or asked.get("format") != "json" or topic is None:
            return Reply(status=404)
        topic.asked.append(asked)
        return topic.answer(asked)
