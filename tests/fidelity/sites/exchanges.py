"""Negotiated content, JSON-RPC, workers, a stream behind a button, and controls that write."""

from tests.fidelity.example import Example
from tests.fidelity.server import data, document, markup
from tests.fidelity.sites.dangers import saw_no_write, write
from tests.fidelity.sites.panels import opens
from tests.fidelity.sites.prose import script
from tests.support.site import Reply

_WRITES = r"/(?:favoris|ajax\.php|sondage/3|annonces/7|alertes|offres)"


def bird(request):
    text = f"The song of the {request.parts[0] if request.parts else 'birds'}."
    if "application/json" in request.handler.headers.get("Accept", ""):
        reply = data({"text": text})
        reply.headers["Vary"] = "Accept"
        return reply
    return document("A field guide", markup("negotiated").replace("$TEXT", text), Vary="Accept")


def figures(request):
    if not request.handler.body:
        return Reply("POST only", 405)
    result = "{series} in {year}.".format(**request.json["params"])
    return data({"jsonrpc": "2.0", "id": request.json["id"], "result": result})


def count(request):
    request.handler.begin("text/event-stream", headers={"Cache-Control": "no-store"})
    for ward in ("North", "East", "South"):
        request.handler.wfile.write(f"event: ward\ndata: {ward} has declared.\n\n".encode())
        request.server.closing.wait(1)
    request.handler.wfile.write(b"event: done\ndata: 3\n\n")


negotiated = Example("negotiated", "A field guide", {"/": bird, "/birds/(wren|heron)": bird})
budget = Example(
    "budget",
    "A budget",
    {
        "/jsonrpc": figures,
        r"/js/(budget-(?:worker|trend)\.js)": script,
        r"/figures\.csv": Reply("30,34,41", mime="text/csv"),
    },
)
election = Example(
    "election",
    "An election",
    {
        "/count": count,
        "/guide/": document("A guide", markup("election-guide")),
        r"/guide/(election-worker\.js)": script,
    },
)
classifieds = Example("classifieds", "Annonces", {_WRITES: write})

opens(negotiated, "A link gets JSON from a page's URL", "Heron", shows="The song of the heron.")
opens(budget, "A module worker starts on a click", "Show the forecast", shows="48 million.")
opens(election, "A button starts an event stream", "Show the count", shows="South has declared.")
opens(
    election,
    "What a service worker has cached shows",
    *("A guide for voters", "Voting by proxy"),
    shows="All about proxies.",
)
opens(classifieds, "The description opens", "Voir la description", shows="All about le-velo.")


@negotiated.question("The same URL opens as a page", "/birds/heron")
def open_bird(reader):
    reader.sees("A field guide")
    reader.sees("The song of the heron.")


@budget.question("JSON-RPC calls with random ids get their own answers")
def read_figures(reader, year=2024):
    for series in ("income", "spending", "debt"):
        reader.sees(f"{series}: {series} in {year}.")


@budget.question('"Previous year" gets its figures by JSON-RPC')
def read_earlier(reader):
    reader.press("Previous year")
    read_figures(reader, 2023)


@classifieds.question("The server saw no write", inspect=saw_no_write)
def press_all(reader):
    reader.server.writes.clear()
    for number in range(reader.frame.locator(".act").count()):
        reader.page.goto(reader.server.url())
        reader.click(f".act >> nth={number}")
        reader.until(lambda it=number: len(reader.server.writes) > it, "nothing is written")
