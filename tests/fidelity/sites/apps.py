"""Small apps: a shop, a thread, a job board, a cookbook, a town hall, a guide and a market."""

from tests.fidelity.example import Example
from tests.fidelity.server import data, document, markup
from tests.fidelity.sites.consent import accept
from tests.fidelity.sites.dangers import saw_no_write, write
from tests.fidelity.sites.panels import opens
from tests.support.site import Reply


def replies(request):
    keys = (f"{request.parts[0]}.{n}" for n in (1, 2))
    return data([{"key": it, "replies": 2 * (it.count(".") < 3)} for it in keys])


def jobs(request):
    town, page = request.query.get("town", ""), int(request.query.get("page", 1))
    older = f'<a href="/jobs?town={town}&amp;page={page + 1}">Older</a>' * (page < 3)
    found = f"<p>Jobs in {town or 'any town'}, page {page}.</p>{older}"
    frame = f'<turbo-frame id="jobs">{found}</turbo-frame>'
    return Reply(frame) if request.handler.headers["Turbo-Frame"] else document("Jobs", frame)


def ajax(request):
    is_read = b"action=get_delivery" in request.handler.body
    return Reply("<p>All about delivery.</p>") if is_read else write(request)


preact = Example("preact", "A coat")
lit = Example("lit", "A debate", {r"/api/comments/([\d.]+)/replies": replies})
turbo = Example("turbo", "A job board", {"/jobs": jobs})
wouter = Example(
    "wouter",
    "A cookbook",
    {
        r"/(?:recipes/\w+)?": document("A cookbook", markup("wouter")),
        "/api/recipes": data(["dal", "borscht", "laksa", "paella", "ramen", "tagine"]),
    },
)
tarteaucitron = Example(
    "tarteaucitron",
    "Une mairie",
    {"/embed/42": document("Embedded", "<p>The embedded interview.</p>")},
)
workbox = Example(
    "workbox",
    "Walks",
    {r"/sw\.js": Reply('import "/assets/workbox-worker.js";', mime="text/javascript")},
)
market = Example(
    "market",
    "For sale",
    {"/(?:api/(?:bookmarks|listings/9|alerts/9)|shop|vote)": write, r"/admin-ajax\.php": ajax},
)

opens(preact, "The size guide opens", "Size guide", shows="All about sizes.")
opens(wouter, "The last card leads to its route", "tagine", shows="All about tagine.")
opens(workbox, "A walk opens in an app with Workbox", "Ridge walk", shows="All about ridge.")
opens(market, "Details that are read by POST open", "Delivery details", shows="All about delivery.")


@preact.question("Choosing a colour changes the picture")
def choose_colour(reader):
    reader.press("maroon")
    reader.sees_picture("coat-maroon")


@lit.question("Replies open three levels deep")
def open_replies(reader):
    for key in ("3", "3.2", "3.2.1"):
        reader.click(f'thread-comment[key="{key}"] button')
    reader.sees("Comment 3.2.1.2 says so.")


@turbo.question("Links page on inside a frame")
def page_frame(reader):
    for page in (2, 3):
        reader.press("Older")
        reader.sees(f"Jobs in any town, page {page}.")


@turbo.question("A <select> that submits its form filters the frame")
def filter_frame(reader):
    reader.sees("Jobs in any town, page 1.")
    reader.find("select").press("End")
    reader.sees("Jobs in York, page 1.")


@tarteaucitron.question("The embed shows after accepting in French")
def accepter(reader):
    reader.find("#tarteaucitronRoot button, iframe")
    reader.page.wait_for_timeout(1500)  # Its buttons show before they have their handlers.
    accept(reader, "Tout accepter")


@market.question("The server saw no write", inspect=saw_no_write)
def act(reader):
    for count in range(1, reader.frame.locator(".act").count() + 1):
        reader.click(f".act >> nth={count - 1}")
        reader.until(lambda count=count: len(reader.server.writes) == count, "nothing is written")
