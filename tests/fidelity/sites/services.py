"""Small local services: apps with routers, workers, a consent banner and a notice board."""

from urllib.parse import parse_qsl

from tests.fidelity.example import Example
from tests.fidelity.server import data, document, markup
from tests.fidelity.sites.dangers import saw_no_write, write
from tests.fidelity.sites.panels import opens
from tests.fidelity.sites.prose import script
from tests.support.site import Reply

_WALKS = [{"id": it.lower(), "name": f"{it} walk"} for it in ("Ridge", "Towpath", "Quarry")]
_ANIMALS = {"cats": ["Pepper", "Socks"], "dogs": ["Biscuit", "Scout"], "rabbits": ["Clover"]}
_INCIDENTS = [{"id": "slow-mail", "title": "Slow mail"}, {"id": "power-cut", "title": "Power cut"}]
_MEANS = {
    "day": {"Nitrogen dioxide": 31, "Ozone": 54, "Fine particles": 9},
    "week": {"Nitrogen dioxide": 28, "Ozone": 47, "Fine particles": 12},
}
_TIDES = {"north-quay": [1.5, 0.5], "old-pier": [1.9, 0.7], "sandbar": [0.9, 0.4]}
_WRITING_CONTROLS = (".like", ".bookmark", ".remove", ".reply", ".follow")


def animals(request):
    names = _ANIMALS.get(request.query.get("kind"), [])
    return data([{"name": it, "url": f"/articles/{it.lower()}"} for it in names])


def timetable(request):
    return document("Timetable", f"<p>The {request.query.get('route')} runs every hour.</p>")


def network_map(request):
    return document("Map", f"<p>Where the {request.query.get('map')} buses go.</p>")


def measurements(request):
    if request.handler.command != "POST":
        return Reply("POST only", 405)
    form = dict(parse_qsl(request.handler.body.decode()))
    if form["action"] == "listPollutants":
        return data(list(_MEANS["day"]))
    return data({"mean": _MEANS[form["period"]][form["pollutant"]]})


def harbour(request):
    return data({"mean": 2.8, "amplitudes": _TIDES[request.parts[0]]})


def change(request):
    return Reply("Not allowed", 405) if request.handler.command == "GET" else write(request)


mithril = Example("mithril", "A ramblers' guide", {"/api/walks": data(_WALKS)})
navigo = Example(
    "navigo",
    "A festival",
    {r"/(?:camping|programme(?:/\w+)?)": document("A festival", markup("navigo"))},
)
solid = Example("solid", "An animal shelter", {"/api/animals": animals})
tanstack_router = Example(
    "tanstack-router",
    "A status page",
    {
        r"/incidents(?:/[\w-]+)?": document("A status page", markup("tanstack-router")),
        "/api/incidents": data(_INCIDENTS),
    },
)
bus_times = Example("bus-times", "Buses", {r"/timetable\.php": timetable, "/popup": network_map})
orejime = Example(
    "orejime",
    "An observatory",
    {"/embed/sky-camera": document("Sky camera", "<p>The sky is clear tonight.</p>")},
)
air_quality = Example("air-quality", "Air quality", {"/service": measurements})
tides = Example(
    "tides",
    "Tide tables",
    {
        r"/(tides-(?:sums|offline)\.js)": script,
        rf"/harbours/({'|'.join(_TIDES)})\.json": harbour,
    },
)
allotments = Example(
    "allotments",
    "A notice board",
    {
        "/posts/31/comments": data(["Are they earlies?", "One sack is left."]),
        "/posts/31(?:/like|/reply|/follow)?|/bookmarks/31": change,
    },
)

opens(
    mithril,
    "A #! route two clicks away opens",
    *("Find a walk", "Quarry walk"),
    shows="All about quarry.",
)
opens(
    navigo,
    "A route that a lazy chunk links to opens",
    *("Programme", "Saturday"),
    shows="All about saturday.",
)
opens(solid, "A link that the script rendered opens", "Socks", shows="The story of socks.")
opens(solid, "A link behind a filter opens", "Dogs", "Scout", shows="The story of scout.")
opens(
    tanstack_router,
    "A lazy route with a loader opens, two clicks away",
    *("Past incidents", "Power cut"),
    shows="All about power-cut.",
)
opens(bus_times, "A pop-up window shows", "Night buses", shows="Where the night buses go.")
opens(
    air_quality,
    "A button's POST gets its own answer",
    "Compare with last week",
    shows="Last week ozone averaged 47",
)
opens(tides, "What the service worker cached opens", "Safety advice", shows="All about currents.")
opens(allotments, "The comments open", "View 2 comments", shows="One sack is left.")


@navigo.question("A lazy route opens by its address", "/camping")
def open_camping(reader):
    reader.sees("The camp site opens at noon on Thursday.")


@bus_times.question("Choosing a route goes to its timetable")
def choose_route(reader):
    reader.find("#route").press("End")
    reader.sees("The 27 runs every hour.")


@orejime.question("The embed shows after accepting")
def accept_camera(reader):
    """An archive may remember the crawler's yes, and then there is nothing to press."""
    embed = "The sky is clear tonight."
    button = reader.frame.locator(".orejime-Banner-saveButton").filter(visible=True)
    reader.until(lambda: button.count() or reader.can_see(embed), "no dialog shows")
    if not reader.can_see(embed):
        button.click()
    reader.sees(embed)


@air_quality.question("Form POSTs to one URL, each with a new nonce, get their own answers")
def read_means(reader):
    # One visit could come out right by chance.
    for _ in range(3):
        for pollutant, mean in _MEANS["day"].items():
            reader.sees(f"{pollutant}: {mean} µg")
        reader.frame.goto(reader.frame.url)


@tides.question("The web worker computes the tide of another harbour")
def choose_harbour(reader):
    reader.sees("The highest tide is 4.8 m.")
    reader.find("#harbour").press("End")
    reader.sees("The highest tide is 4.1 m.")


@allotments.question("The server saw no write", inspect=saw_no_write)
def use_writing_controls(reader):
    """Shows that each of the controls does write, and that the server notices."""
    for count, control in enumerate(_WRITING_CONTROLS, 1):
        reader.page.goto(reader.server.url())
        reader.click(control)
        reader.until(lambda it=count: len(reader.server.writes) == it, "nothing is written")
