"""Extraction with a real small model, on an Ollama whose context is small too."""

import pytest

from tests.support.client import ok
from tests.support.instance import Instance
from tests.support.ollama import MODEL, ollama
from tests.support.sdk import Scraping
from tests.support.site import Reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.outside
PATIENT = {"timeout": 300_000, "renderJs": False}
FACTS = {
    "<h1>Kettle</h1><p>This steel kettle is made by <b>Hartwell</b> in Leeds."
    "<p>It costs 24.50 euros, and holds two litres.": {"maker": "Hartwell", "price": 24.5},
    "<h1>The Salt Road</h1><p>A novel by Miriam Okafor, first printed in 1998."
    "<p>The paperback has 312 pages.": {"author": "Miriam Okafor", "pages": 312},
    "<h1>Hotel Aurora</h1><p>We are in the old town of Tallinn, 5 minutes from the harbour."
    "<p>All of our 48 rooms have a bath.": {"city": "Tallinn", "rooms": 48},
    "<h1>Careers</h1><p>We are hiring a Data Engineer for our team of 12."
    "<ul><li>Salary: 72,000 dollars<li>Holidays: 30 days</ul>": {
        "title": "Data Engineer",
        "salary": 72000,
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ollama")


@pytest.fixture(scope="module")
def scraping(folder):
    with (
        ollama(folder) as url,
        Instance(folder, llm_url=url, llm_model=MODEL) as stack,
        stack.admin() as admin,
        admin.new_org() as org,
    ):
        made = Scraping(org)
        with made.http:
            made.http.timeout = 330
            yield made


def schema_of(facts):
    kinds = {
        name: {"type": "string" if isinstance(it, str) else "number"} for name, it in facts.items()
    }
    return {"type": "object", "properties": kinds, "required": list(facts)}


def test_a_page_that_ollama_cuts_is_shortened_and_its_start_is_read(scraping, site, folder):
    html = "<h1>Kettle</h1><p>The price is 24.50 euros." + "<p>The weather was fine all day." * 100
    wanted = {"type": "json", "schema": schema_of({"price": 24.5})}
    body = {"url": site.serve({"/": Reply(html)}), "formats": [wanted], **PATIENT}
    data = ok(scraping.http.post("/v2/scrape", json=body))["data"]
    assert "truncating input prompt" in (folder / "ollama.log").read_text()
    assert data["json"] == {"price": 24.5}
    assert "read only the first" in data["warning"]
    assert "OLLAMA_CONTEXT_LENGTH" in data["warning"]


def test_values_come_with_evidence(scraping, site):
    """So small a model errs, and differently on each processor. The figures are printed."""
    right = supported = 0
    for number, (html, facts) in enumerate(FACTS.items()):
        site.serve({f"/{number}": Reply(html)})
        result = extract(scraping, url := site.url(f"/{number}"), schema_of(facts))
        markdown = scraping.sync.scrape(url, formats=["markdown"]).markdown
        print(result.get("data") or result["error"])
        for entry in result.get("basis", []):
            is_right = entry["value"] == facts[entry["field"]]
            right += is_right
            if entry["status"] == "supported":
                supported += is_right
                assert entry["citations"][0]["excerpt"] in markdown
    print(f"Of 8 values, {right} are right, and {supported} of those are supported.")
    assert supported >= 4


def extract(scraping, url, schema):
    body = {"urls": [url], "schema": schema, "basis": True, "scrapeOptions": PATIENT}
    path = f"/v2/extract/{ok(scraping.http.post('/v2/extract', json=body))['id']}"
    eventually(lambda: ok(scraping.http.get(path))["status"] != "processing", 330, 0.5)
    return ok(scraping.http.get(path))["results"][0]
