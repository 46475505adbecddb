"""Apps with routers, and other ways to a page that are not links in the served markup."""

from tests.fidelity.example import Example, No
from tests.fidelity.server import data, document, markup
from tests.support.site import Reply

_DOCS = {
    "README": "# Handbook\n\nWelcome to the handbook.",
    "_sidebar": "- [Home](/)\n- [Install](install.md)\n- [Usage](usage.md)",
    "install": "# Install\n\nUnpack it.",
    "usage": "# Usage\n\nSee also the [rare options](options.md).",
    "options": "# Options\n\nAll about options.",
}
_CHAPTERS = {"": "Welcome.", "rivers": "All about rivers.", "lakes": "All about lakes."}


def doc(request):
    text = _DOCS.get(request.parts[0])
    return Reply(text, mime="text/markdown") if text else Reply("Not found", 404)


def rendered(request):
    """What React would render on the server. A first visit needs no request for data."""
    text = _CHAPTERS[request.parts[0]]
    links = '<nav><a href="/rivers">Rivers</a><a href="/lakes">Lakes</a></nav>'
    page = markup("hydration").replace("$RENDERED", f"{links}<p>{text}</p>")
    return document("An atlas", page.replace("$TEXT", text))


vue_router = Example("vue-router", "A club")
react_router = Example(
    "react-router",
    "A planner",
    {"/(?:plans|plans/team|tour)": document("A planner", markup("react-router"))},
)
docsify = Example("docsify", "A handbook", {"/": Reply(markup("docsify")), r"/(\w+)\.md": doc})
hydration = Example(
    "hydration",
    "An atlas",
    {
        "/(|rivers|lakes)": rendered,
        r"/_data/b41d/(rivers|lakes)\.json": lambda it: data({"text": _CHAPTERS[it.parts[0]]}),
    },
)
jumps = Example("jumps", "Minutes")


def lists_routes(evidence):
    listed = {it["url"].partition("#")[2] for it in evidence.crawl.pages()}
    if missing := {"/events", "/members", "/members/ada", "/members/bo"} - listed:
        raise No(f"the list of pages lacks {sorted(missing)}")


@vue_router.question("Every hash route is in the list of pages", inspect=lists_routes)
@vue_router.question("A hash route two clicks away opens")
def open_member(reader):
    reader.press("Members")
    reader.press("Bo")
    reader.sees("All about bo.")


@react_router.question("A nested route with a lazy chunk opens")
def open_plan(reader):
    reader.press("Plans")
    reader.press("For teams")
    reader.sees("All about team.")


@react_router.question("A route that only a button leads to opens by its address", "/tour")
def open_tour(reader):
    reader.sees("All about tour.")


@docsify.question("A page that only another page links to opens")
def open_options(reader):
    reader.press("Usage")
    reader.press("rare options")
    reader.sees("All about options.")


@hydration.question("Links work after hydration, when they fetch data and not pages")
def navigate(reader):
    reader.find("#app.hydrated")
    for chapter in ("Rivers", "Lakes"):
        reader.press(chapter)
        reader.sees(f"All about {chapter.lower()}.")


@jumps.question("Choosing in a <select> goes to that page")
def choose(reader):
    reader.find("select").press("End")
    reader.sees("The story of 2019.")


@jumps.question("window.open shows its page")
def pop_up(reader):
    reader.press("Seating plan")
    reader.sees("The story of seating.")
