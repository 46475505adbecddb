"""A logged-in page's secrets are stored nowhere, and its requests still replay."""

import base64
import gzip
import json
import subprocess
from itertools import count
from urllib.parse import quote

from tests.support.client import ok
from tests.support.instance import COMMAND
from tests.support.modern_site import html
from tests.support.site import Reply

SECRETS = {
    "cookie": "open-the-gate",
    "password": "hunter two/é",
    "random": "9f86d081884c7d659a2feaa0c55ad015",
    "header": "said-at-the-door",
}
# The page has each secret backwards, so that no response holds one.
SCRIPT = """
const secret = (it) => [...it].reverse().join("");
const [password, random, header] = BACKWARDS.map(secret);
const cookie = document.cookie.match(/gate=([^;]+)/)?.[1] ?? "";
const json = { "Content-Type": "application/json" };
const query = "query Animals($q: String, $page: Int) { animals(q: $q, page: $page) { name river } }";
const kinds = {
  form: (it) => [new URLSearchParams({ a: cookie, ...it, password, zz: random })],
  graphql: (it) => [JSON.stringify({ query, variables: { ...it, me: { password, a: cookie } } }), json],
  multipart(it) {
    const body = new FormData();
    Object.entries({ password, a: cookie, ...it }).forEach((pair) => body.append(...pair));
    return [body];
  },
  xml: (it) => [
    `<r><password>${encodeURI(password)}</password><z>${random}</z><id>${Object.values(it)}</id></r>`,
    { "Content-Type": "text/xml" },
  ],
};
const fields = [
  { q: "otters" }, { q: "otters", page: 2 }, { q: "otters", page: 3 }, { q: "beavers" },
  { doc: "5f8d0d55b54764421b7156c1" }, { doc: "5f8d0d55b54764421b7166c1" },
];
async function post(path, body, headers) {
  const options = { method: "POST", body, referrer: `/?ticket=${random}&csrf=${header}` };
  const reply = await fetch(path, { ...options, headers: { ...headers, "X-Door": header } });
  return reply.text();
}
(async () => {
  const said = [];
  for (const [kind, make] of Object.entries(kinds))
    for (const it of fields) said.push(post(`/${kind}`, ...make(it)));
  for (const it of fields.slice(0, 2)) said.push(post("/few.json", ...kinds.form(it)));
  said.push(post("/text", `PIN: ${password}\\n${btoa(cookie)}`));
  const field = Object.assign(document.createElement("input"), { type: "hidden", value: password });
  document.body.append(field, (await Promise.all(said)).join(" "));
})();
"""
CALLS = 4 * 6 + 3


def spellings(secret):
    raw = secret.encode()
    yield from (raw, quote(raw).encode(), quote(raw, "").encode())
    yield quote(raw, "").replace("%20", "+").encode()
    for start in range(3):
        yield base64.b64encode(raw[start : start + 9])


def test_secrets_are_stored_nowhere_and_each_post_replays_its_own_response(
    org, site, stack, tmp_path
):
    numbers = count()

    def numbered(_):
        return Reply(str(next(numbers)), mime="application/json")

    backwards = json.dumps([SECRETS[it][::-1] for it in ("password", "random", "header")])
    site.serve(
        dict.fromkeys(("/form", "/graphql", "/multipart", "/xml", "/few.json", "/text"), numbered)
    )
    url = site.serve(
        {"/": html(f"<p></p><script>{SCRIPT.replace('BACKWARDS', backwards)}</script>")}
    )
    cookies = "a.test\tFALSE\t/\tFALSE\t0\tgate\t" + SECRETS["cookie"]
    profile = ok(org.post("/profiles/cookies", params={"name": "Member"}, content=cookies))["id"]
    crawl = org.crawl(url, renderer="browser", workflow={"profileid": profile})
    sent = b"".join(it.body + it.headers.as_bytes() for it in site.requests)
    assert all(any(it in sent for it in spellings(secret)) for secret in SECRETS.values())

    run = crawl.run_qa()
    captured, replayed = crawl.download(), crawl.download(f"/qa/{run}")
    said, said_again = (it.resources[f"urn:text:{url}"].split() for it in (captured, replayed))
    assert (sorted(map(int, said)), said_again) == (list(range(CALLS)), said)
    (page,) = ok(crawl.get(f"/qa/{run}/pages"))["items"]
    assert (page["qa"]["textMatch"], page["qa"]["resourceCounts"]["replayBad"]) == (1, 0)

    stored = [stack.output.encode()]
    for file in (*captured.files, *replayed.files):
        for name in file.zip.namelist():
            content = file.zip.read(name)
            stored.append(gzip.decompress(content) if name.endswith(".gz") else content)
    with stack.database() as database:
        stored += [repr(list(database[it].find())).encode() for it in ("ledger", "pages", "runs")]
    everything = b"\n".join(stored)
    assert b"q=otters&page=2" in everything
    assert [it for secret in SECRETS.values() for it in spellings(secret) if it in everything] == []

    captured.validate(tmp_path)
    subprocess.run([*COMMAND, "verify", tmp_path / "checked.wacz"], check=True)
