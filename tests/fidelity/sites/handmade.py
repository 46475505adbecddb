"""Lists, panels and pictures as small sites write them, in several languages."""

from urllib.parse import parse_qs

from tests.fidelity.example import Example
from tests.fidelity.server import data
from tests.fidelity.sites.panels import opens
from tests.fidelity.sites.pictures import tile, zoom
from tests.fidelity.sites.prose import script, wordy
from tests.support.site import Reply

_CURSORS = ["", "eyJpZCI6NH0", "eyJpZCI6OH0", "eyJpZCI6MTJ9", "eyJpZCI6MTZ9", "eyJpZCI6MjB9", None]


def dishes(request):
    page = _CURSORS.index(request.query.get("cursor", ""))
    request.server.closing.wait(0.4)
    html = "".join(f"<li>Rezept {n}.</li>" for n in range(page * 4 + 1, page * 4 + 5))
    return data({"html": html, "next": _CURSORS[page + 1]})


def posts(request):
    page = parse_qs(request.handler.body.decode()).get("page")
    return Reply(f"<p>Post {page[0]}.</p>") if page else Reply("0", 400)


def zoomify_tile(request):
    level, column, row = map(int, request.parts)
    return tile("painting", 2 ** (4 - level), column, row)


def names(request):
    start, end = (int(request.query[it]) for it in ("start", "end"))
    return data([f"Sailor {n + 1}." for n in range(start, end)])


recipes = Example("recipes", "Rezepte", {"/api/rezepte": dishes})
parish_blog = Example(
    "parish-blog",
    "A parish",
    {"/": wordy("parish-blog", "A parish", "<p>Post 1.</p>"), r"/wp-admin/admin-ajax\.php": posts},
)
town_hall = Example(
    "town-hall", "El padrón", {"/": wordy("town-hall", "El padrón"), r"/js/(town-hall\.js)": script}
)
ryokan = Example("ryokan", "旅館")
painting = Example(
    "painting",
    "Un tableau",
    {
        "/": wordy("painting", "Un tableau"),
        r"/zoomify/inv-204/TileGroup\d/([0-4])-(\d+)-(\d+)\.jpg": zoomify_tile,
    },
)
roll = Example("roll", "A muster roll", {"/api/roll": names})

opens(town_hall, "A tab made of a radio button opens", "Impresos", shows="All about impresos.")
opens(town_hall, "A <dt> opens its answer", "¿Cuánto tarda?", shows="All about plazos.")


@recipes.question("A slow German link with a cursor reaches the last recipe")
def load_recipes(reader):
    for page in range(1, 6):
        reader.sees(f"Rezept {page * 4}.")
        reader.press("Weitere Rezepte anzeigen")
    reader.sees("Rezept 24.")


@parish_blog.question('"More posts" reaches the last post, by POSTs to admin-ajax.php')
def load_posts(reader):
    for page in (2, 3, 4):
        reader.press("More posts")
        reader.sees(f"Post {page}.")


@ryokan.question("Each dot of a carousel that moves by itself shows its picture")
def press_dots(reader):
    for number in range(6, 0, -1):
        reader.click(f".dots i >> nth={number - 1}")
        reader.sees_picture(f"season-{number}", "#hero", 0.9)


@ryokan.question("A <dialog> shows each large picture of the third room")
def view_room(reader):
    reader.click("img[alt=ume]")
    for number in (1, 2, 3):
        reader.sees_picture(f"ume-{number}", share=0.3)
        reader.click(".tsugi")


@painting.question("A Zoomify viewer that an icon opens is sharp at full zoom")
def zoom_painting(reader):
    reader.click("#zoom")
    zoom(reader, "painting", 0.3, 0.6)


@roll.question("A virtual list that fetches by range shows its middle and its end")
def scroll_roll(reader):
    reader.sees("Sailor 1.")
    reader.point("#roll")
    for number in (305, 600):
        reader.page.mouse.wheel(0, 9000)
        reader.sees(f"Sailor {number}.")
