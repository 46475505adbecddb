"""Crawls a changing site again and again, deletes crawls at random, and checks what is left."""

import zlib

from tests.support.recrawls import (
    Changing,
    article,
    assert_holds,
    body_of,
    delete,
    picture,
    settled_size,
    workflow_of,
)

PAGES, VERSIONS = 8, 3
OVERHEAD = 2000
"""For a URL's heads, index lines and rows, generously. No payload here is as small."""


class History:
    def __init__(self, stack, org, site, chance):
        self.org, self._stack, self._chance = org, stack, chance
        self._served = Changing(site)
        self._workflows = [workflow_of(org, site.url(), "org") for _ in range(2)]
        self.crawls = {}
        """Each with the bodies that the site had."""
        self._versions = [0] * PAGES
        self._change()

    def step(self):
        chance = self._chance
        match chance.choice(["crawl", "crawl", "delete", "both"]) if self.crawls else "crawl":
            case "crawl":
                self.crawl()
            case "delete":
                delete(*self.doomed())
            case "both":
                self.crawl(meanwhile=lambda: delete(*self.doomed()))
        # Without a wait, so that reading races with the clearing up.
        if self.crawls:
            assert_holds(*chance.choice(list(self.crawls.items())))
        if chance.random() < 0.4:
            self.check()

    def crawl(self, meanwhile=lambda: None):
        self._change()
        gate = self._served.site.hold(path := self._chance.choice(list(self._served.replies)))
        gate.reached.clear()
        gate.opened.clear()
        crawl = self.org.run(self._chance.choice(self._workflows))
        assert gate.reached.wait(120), path
        gate.release()
        meanwhile()
        self.crawls[crawl.wait(seconds=240)] = self._served.bodies()

    def doomed(self):
        count = min(len(self.crawls), self._chance.choice([1, 1, 2]))
        chosen = self._chance.sample(list(self.crawls), count)
        for crawl in chosen:
            del self.crawls[crawl]
        return chosen

    def check(self, seconds=60):
        """Every crawl is whole, and little more is stored than one copy of what they hold."""
        stored = settled_size(self._stack, self.org, seconds)
        for crawl, bodies in self.crawls.items():
            assert_holds(crawl, bodies)
            assert set(crawl.info()["requiresCrawls"]) <= {it.id for it in self.crawls}
        distinct = {it for bodies in self.crawls.values() for it in bodies.values()}
        # A page's text is in the page list too.
        once = sum(len(zlib.compress(it)) * (2.3 if it[:1] == b"<" else 1) for it in distinct)
        assert stored <= once + OVERHEAD * sum(map(len, self.crawls.values()))

    def finish(self):
        self.check()
        while self.crawls:
            delete(*self.doomed())
            self.check()
        assert self._stack.stored_objects(self.org.id) == {}

    def _change(self):
        """Versions come back, pages go, and one picture turns up under several names."""
        for number in self._chance.sample(range(PAGES), self._chance.randint(0, 3)):
            self._versions[number] = self._chance.randint(0, VERSIONS)
        replies = {}
        for number, version in enumerate(self._versions):
            if version < VERSIONS:
                image = f'<img src="/{number}.png">'
                replies[f"/{number}"] = article(f"page{number}v{version}", extra=image)
                replies[f"/{number}.png"] = picture(number + version, 60_000)
        replies["/"] = article("front", *(it for it in replies if "." not in it))
        assert min(len(body_of(it)) for it in replies.values()) > OVERHEAD
        self._served.replies = replies
