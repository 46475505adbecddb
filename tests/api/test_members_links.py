"""A signed link needs no login, but ends with the access of whoever asked for it."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.client import VIEWER, Client, ok, refusal
from tests.support.foreign_archives import wacz
from tests.support.made_documents import line, pdf, rendered, saved


def links_of(caller, item, collection, anonymous):
    shown = ok(caller.get(f"/collections/{collection}/replay.json"))
    listings = [ok(caller.get(f"/uploads/{item}/replay.json")), shown]
    links = [shown["thumbnail"]["path"]]
    for archive in (f"all-crawls/{item}", f"collections/{collection}"):
        links += parse_qs(urlsplit(ok(caller.get(f"/{archive}/player"))["url"]).query)["source"]
        listings.append(ok(anonymous.get(caller.server + links[-1])))
    return [caller.server + it for it in (*links, *(it["resources"][0]["path"] for it in listings))]


@pytest.mark.parametrize("holder", ["member", "key"])
def test_links_end_with_their_holders_access(org, anonymous, holder):
    item = ok(org.upload(wacz("otter")))["id"]
    collection = org.collect(item)
    ok(
        org.put(
            f"/collections/{collection}/thumbnail", content=saved(rendered(pdf(line("A"))), "PNG")
        )
    )
    member, key = (
        org.new_member(VIEWER),
        ok(org.post("/api-keys", json={"name": "k", "role": VIEWER})),
    )
    callers = {"member": member, "key": Client(org.server, key["key"]).within(org.id)}
    links = {name: links_of(it, item, collection, anonymous) for name, it in callers.items()}

    if holder == "member":
        ok(org.post("/remove", json={"email": member.email}))
    else:
        ok(org.delete(f"/api-keys/{key['id']}"))
    for link in links.pop(holder):
        assert refusal(anonymous.get(link)) == (403, "access_ended")
        nobodys = re.sub("member=[^&]+&", "", link)
        assert refusal(anonymous.get(nobodys)) == (403, "invalid_signature")
    [others] = links.values()
    assert {anonymous.get(it).status_code for it in others} == {200}
