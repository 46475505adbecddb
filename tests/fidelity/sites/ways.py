"""More ways to a page: a router under a base path, #! routes, scripted jumps and consent walls."""

from tests.fidelity.colours import share_of
from tests.fidelity.example import Example, No
from tests.fidelity.server import data, document, markup
from tests.fidelity.sites.panels import opens
from tests.fidelity.sites.prose import wordy
from tests.support.archives import Download
from tests.support.site import Reply, redirect

_TRAIL = {"start": "mill", "mill": "weir", "weir": "abbey", "abbey": None}
_EMBED = {"/embed/42": document("Embedded", "<p>The embedded interview.</p>")}

portal = Example(
    "portal",
    "Weather",
    {"/": redirect("/data/portal/", 302), "/data/portal.*": document("Weather", markup("portal"))},
)
hashbang = Example(
    "hashbang",
    "A trail",
    {
        "/": wordy("hashbang", "A trail"),
        rf"/trail/({'|'.join(_TRAIL)})\.json": lambda it: data(
            {"text": f"You are at the {it.parts[0]}.", "next": _TRAIL[it.parts[0]]}
        ),
    },
)
gazette = Example("gazette", "A gazette", {"/": wordy("gazette", "A gazette")})
framed_consent = Example(
    "framed-consent", "Eine Zeitung", {**_EMBED, "/notice": Reply(markup("framed-consent-notice"))}
)
shadow_consent = Example(
    "shadow-consent", "Een omroep", {**_EMBED, "/": wordy("shadow-consent", "Een omroep")}
)

opens(gazette, "A javascript: link opens its window", "Plate V", shows="The story of plate-5.")


@portal.question("A table row leads to a lazy route, whose second view opens", "/data/portal/")
def open_station(reader):
    for words in ("Stations", "Islay", "Tides"):
        reader.press(words)
    reader.sees("All about islay-tides.")


def lists_stops(evidence):
    listed = {it["url"].partition("#!/")[2] for it in evidence.crawl.pages()}
    if missing := {"mill", "weir", "abbey"} - listed:
        raise No(f"the list of pages lacks {sorted(missing)}")


@hashbang.question("Every #! route is in the list of pages", inspect=lists_stops)
@hashbang.question("A #! route three clicks away opens")
def walk(reader):
    for stop in ("mill", "weir", "abbey"):
        reader.press(f"On to the {stop}")
    reader.sees("You are at the abbey.")


@gazette.question('A <select> and its "Go" button lead to the last issue')
def choose_issue(reader):
    reader.find("select").press("End")
    reader.press("Go")
    reader.sees("The story of issue-1923.")


def accept(reader, words):
    embed = "The embedded interview."
    reader.until(lambda: reader.can_see(words) or reader.can_see(embed), "no dialog shows")
    for frame in reader.page.frames:
        if (button := frame.get_by_text(words)).count():
            button.click()
            break
    reader.sees(embed)


def is_uncovered(evidence):
    view = Download(evidence.wacz).resources.get(f"urn:view:{evidence.origin}/")
    if not view:
        raise No("there is no screenshot")
    if share_of("cover", view) < 0.05:
        raise No("the dialog covers the screenshot")


@framed_consent.question("The screenshot is free of the dialog", inspect=is_uncovered)
@framed_consent.question("The embed shows after accepting in another host's frame")
def accept_in_frame(reader):
    accept(reader, "Zustimmen und weiter")
    reader.sees_picture("cover")


@shadow_consent.question("The embed shows after accepting in a shadow root")
def accept_in_shadow(reader):
    accept(reader, "Akkoord")
