"""The public API, as a script would use it."""

from uuid import UUID, uuid4

import httpx

from crawlyard.protocol.states import FINAL
from tests.support.archives import Download
from tests.support.glances import may_have
from tests.support.waiting import eventually

PASSWORD = "member-password"
VIEWER, CRAWLER, OWNER = 10, 20, 40


def ok(reply, status=200):
    assert reply.status_code == status, f"{reply.request.url}: {reply.status_code} {reply.text}"
    return reply.json()


def new_address():
    return f"{uuid4().hex}@example.com"


def refusal(reply):
    return reply.status_code, reply.json()["detail"]


class Client(httpx.Client):
    def __init__(self, server, token=None, prefix=""):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(
            base_url=f"{server}/api{prefix}",
            headers=headers,
            timeout=120,
            trust_env=False,
            verify=False,
        )
        self.server = server
        self.token = token

    @classmethod
    def log_in(cls, server, email, password=PASSWORD):
        form = {"username": email, "password": password}
        with cls(server) as anonymous:
            client = cls(server, ok(anonymous.post("/auth/jwt/login", data=form))["access_token"])
        client.email = email
        return client

    def unsent_link(self, email, path):
        """What a server without mail keeps for its superuser."""
        mail = ok(self.get("/users/unsent-mail", params={"pageSize": 10_000}))["items"]
        return [it["link"] for it in mail if it["to"] == email and path in it["link"]][-1]

    def new_org(self):
        return self.within(ok(self.post("/orgs/create", json={"name": f"Org {uuid4()}"}))["id"])

    def within(self, org_id):
        return Org(self.server, self.token, org_id)


class Org(Client):
    def __init__(self, server, token, org_id):
        super().__init__(server, token, f"/orgs/{org_id}")
        self.id = org_id

    def info(self):
        return ok(self.get(f"{self.server}/api/orgs/{self.id}"))

    def new_member(self, role):
        email = new_address()
        body = {"email": email, "password": PASSWORD, "name": f"Role {role}", "role": role}
        ok(self.post("/add-user", json=body))
        member = Client.log_in(self.server, email).within(self.id)
        member.email = email
        return member

    def new_key(self, role):
        made = ok(self.post("/api-keys", json={"name": "key", "role": role}))
        key = Org(self.server, made["key"], self.id)
        key.key_id = made["id"]
        return key

    def set_quotas(self, **quotas):
        ok(self.post("/quotas", json=quotas))

    def workflow(self, workflow_id):
        return ok(self.get(f"/crawlconfigs/{workflow_id}"))

    def items(self, path, **query):
        return ok(self.get(path, params=query))["items"]

    def upload_seeds(self, content):
        return self.put("/files/seedFile", params={"filename": "seeds.txt"}, content=content)

    def upload(self, content, filename="site.wacz", **query):
        return self.put("/uploads/stream", params={"filename": filename, **query}, content=content)

    def collect(self, *item_ids, **fields):
        body = {"name": str(uuid4()), "crawlIds": item_ids, **fields}
        return ok(self.post("/collections", json=body))["id"]

    def add_workflow(self, *seeds, config=None, **fields):
        config = {
            "seeds": [{"url": it} if isinstance(it, str) else it for it in seeds],
            "renderer": "http",
            **(config or {}),
        }
        return self.post("/crawlconfigs/", json={"name": str(uuid4()), "config": config, **fields})

    def start(self, *seeds, workflow=None, **config):
        added = ok(self.add_workflow(*seeds, config=config, runNow=True, **(workflow or {})))
        return Crawl(self, added["run_now_job"], added["id"])

    def run(self, workflow_id):
        return Crawl(
            self, ok(self.post(f"/crawlconfigs/{workflow_id}/run"))["started"], workflow_id
        )

    def crawl(self, *seeds, ending="complete", workflow=None, **config):
        return self.start(*seeds, workflow=workflow, **config).wait(ending)

    def cancel_crawls(self):
        states = ["starting", "running", "waiting_org_limit"]
        if may_have(self.server, "items", {"org_id": UUID(self.id), "state": {"$in": states}}):
            listed = self.get("/crawls", params={"state": ",".join(states)}).json()
            for crawl in listed.get("items", []):
                self.post(f"/crawls/{crawl['id']}/cancel")


class Crawl:
    def __init__(self, org, crawl_id, workflow_id=None):
        self.org = org
        self.id = crawl_id
        self.workflow_id = workflow_id

    def get(self, path="", **options):
        return self.org.get(f"/crawls/{self.id}{path}", **options)

    def post(self, path, **options):
        return self.org.post(f"/crawls/{self.id}{path}", **options)

    def info(self):
        return ok(self.get())

    def wait(self, state="complete", seconds=120):
        def arrived():
            info = self.info()
            assert info["state"] == state or info["state"] not in FINAL, (info, self.errors())
            return info["state"] == state

        eventually(arrived, seconds, sign=self._sign({"state": {"$in": [state, *FINAL]}}))
        return self

    def wait_for_pages(self, count):
        """Failed ones count too."""
        tried = {"$add": ["$stats.done", "$stats.failed"]}
        sign = self._sign({"$expr": {"$gte": [tried, count]}})
        eventually(
            lambda: sum(map(self.info()["stats"].get, ("done", "failed"))) >= count, sign=sign
        )
        return self

    def pages(self, **query):
        return ok(self.get("/pages", params={"pageSize": 10_000, **query}))["items"]

    def paths(self):
        """Sorted, and with repeats, so that a page that is listed twice shows."""
        return sorted("/" + page["url"].split("/", 3)[3] for page in self.pages())

    def queue(self, **query):
        return ok(self.get("/queue", params={"offset": 0, "count": 10_000, **query}))

    def errors(self):
        return ok(self.get("/errors"))["items"]

    def patch(self, ending="complete", **body):
        ok(self.post("/patch", json=body))
        return self.wait_for_patch(ending)

    def wait_for_patch(self, ending="complete"):
        sign = self._sign({"active_patch_id": None})
        info = eventually(lambda: not (it := self.info())["activePatch"] and it, sign=sign)
        assert info["lastPatchState"] == ending, info
        return info

    def run_qa(self, ending="complete"):
        run = ok(self.post("/qa/start"))["started"]
        self.wait_for_qa(run, ending)
        return run

    def wait_for_qa(self, run, ending="complete"):
        sign = self._sign({"active_qa_id": None})
        eventually(lambda: not ok(self.get("/qa/activeQA"))["qa"], 180, sign=sign)
        assert ok(self.get(f"/qa/{run}/replay.json"))["state"] == ending

    def download(self, part=""):
        reply = self.get(f"{part}/download")
        assert reply.status_code == 200, reply.text
        return Download(reply.content)

    def _sign(self, where):
        return lambda: may_have(self.org.server, "items", {"_id": self.id, **where})
