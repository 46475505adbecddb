"""Lists, tables, panels and dialogs that fetch more as a reader asks for it."""

from tests.fidelity.example import Example
from tests.fidelity.server import data, document, markup
from tests.fidelity.sites.panels import opens
from tests.support.site import Reply

_NEWEST_RELEASE, _RELEASES_AT_ONCE = 20, 5
_SPECIES = ("Oak", "Beech", "Lime", "Yew", "Plane")
_TREES = [(f"TPO-{n:03}", _SPECIES[n % 5], 5 + n * 7 % 46) for n in range(1, 46)]
_FINISHERS, _FINISHERS_AT_ONCE = 400, 100
_BRANCHES = """<ul class="menu">
<li><a href="/articles/central" up-layer="root">Central</a></li>
<li><a href="/articles/riverside" up-layer="root">Riverside</a></li>
</ul>"""


def releases_before(cursor):
    numbers = range(cursor - 1, 0, -1)[:_RELEASES_AT_ONCE]
    html = "".join(f'<li><a href="/articles/release-{n}">Release no. {n}</a></li>' for n in numbers)
    return {"html": html, "next": numbers[-1] if numbers and numbers[-1] > 1 else None}


def newest_releases(request):
    first = releases_before(_NEWEST_RELEASE + 1)
    page = markup("press-office").replace("$RELEASES", first["html"])
    return document("A press office", page.replace("$CURSOR", str(first["next"])))


def older_releases(request):
    return data(releases_before(int(request.query.get("before", 0))))


def trees(request):
    query = request.query
    found = [it for it in _TREES if query.get("search[value]", "").lower() in str(it).lower()]
    column = int(query.get("order[0][column]", 0))
    found.sort(key=lambda it: it[column], reverse=query.get("order[0][dir]") == "desc")
    rows = found[int(query.get("start", 0)) :][: int(query.get("length", 10))]
    counts = {"recordsTotal": len(_TREES), "recordsFiltered": len(found)}
    return data({"draw": int(query.get("draw", 0)), **counts, "data": rows})


def finishers(request):
    last = int(request.query.get("page", 1)) * _FINISHERS_AT_ONCE
    places = range(last - _FINISHERS_AT_ONCE + 1, min(last, _FINISHERS) + 1)
    results = [{"place": it, "bib": 1000 + it * 37 % 401} for it in places]
    return data({"results": results, "has_more": last < _FINISHERS})


def branches(request):
    if request.handler.headers.get("X-Up-Target") == ".menu":
        return Reply(_BRANCHES, headers={"Vary": "X-Up-Target"})
    return document("Branches", _BRANCHES, Vary="X-Up-Target")


press_office = Example(
    "press-office", "A press office", {"/": newest_releases, "/api/releases": older_releases}
)
datatables = Example("datatables", "Protected trees", {"/api/trees": trees})
clusterize = Example("clusterize", "Race results", {"/api/finishers": finishers})
uikit = Example("uikit", "A swimming pool")
micromodal = Example("micromodal", "A tea merchant")
unpoly = Example("unpoly", "A library", {"/branches": branches})

opens(uikit, "The last tab opens", "Prices", shows="All about prices.")
opens(uikit, "An accordion section opens", "Young children", shows="All about children.")
opens(unpoly, "A link opens in a modal", "Study rooms", shows="The story of study-rooms.")
opens(
    unpoly,
    "A link in a fetched menu opens",
    *("Branches", "Riverside"),
    shows="The story of riverside.",
)


@press_office.question("The button reaches the oldest release, which opens")
def read_oldest(reader):
    for number in (11, 6, 1):
        reader.press("Show older releases")
        reader.find(f'text="Release no. {number}"')
    reader.press("Release no. 1")
    reader.sees("The story of release-1.")


@datatables.question('"Next" turns to the second and third pages')
def turn_pages(reader):
    reader.sees("TPO-001")
    for order in ("TPO-015", "TPO-025"):
        reader.click(".dt-paging-button.next")
        reader.sees(order)


@datatables.question("A column's heading sorts the whole table")
def sort_by_height(reader):
    reader.sees("TPO-001")
    reader.press("Height (m)")
    shortest = min(_TREES, key=lambda it: it[2])
    reader.find(f'#trees tbody tr:first-child:has-text("{shortest[0]}")')


@clusterize.question("Scrolling the list reaches its last batch")
def scroll_results(reader):
    reader.sees("Place 1:")
    reader.scroll_to(f"Place {_FINISHERS}:", within="#scrollArea")


@micromodal.question("The third product's quick view shows its text and picture")
def quick_view(reader):
    reader.click(".quick-view >> nth=2")
    reader.sees("All about oolong.")
    reader.sees_picture("oolong")
