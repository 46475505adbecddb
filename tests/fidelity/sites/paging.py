"""Lists that come a part at a time."""

from tests.fidelity.example import Example
from tests.fidelity.server import data, document, markup
from tests.support.site import Reply

PAGES, PER_PAGE = 5, 3
LAST = PAGES * PER_PAGE


def numbers(page):
    return range((page - 1) * PER_PAGE + 1, page * PER_PAGE + 1)


def stories(request):
    page = int(request.query["page"])
    items = [{"title": f"Story {n}.", "url": f"/articles/number-{n}"} for n in numbers(page)]
    return data({"items": items, "hasMore": page < PAGES})


def rows(page):
    found = "".join(f"<p>Story {n}.</p>" for n in numbers(page))
    more = f'<button hx-get="/rows?page={page + 1}" hx-swap="outerHTML">Show older</button>'
    return found + more * (page < PAGES)


def posts(page):
    if page > PAGES:
        return Reply("No more", 404)
    found = "".join(f'<article class="post">Story {n}.</article>' for n in numbers(page))
    return document("A blog", markup("infinite-scroll").replace("$POSTS", found))


def connection(request):
    page = int((request.json["variables"].get("after") or "c0")[1:]) + 1
    info = {"endCursor": f"c{page}", "hasNextPage": page < PAGES}
    nodes = [{"title": f"Story {n}."} for n in numbers(page)]
    return data({"data": {"stories": {"nodes": nodes, "pageInfo": info}}})


load_more = Example("load-more", "News", {"/api/stories": stories})
htmx = Example(
    "htmx",
    "Notices",
    {
        "/": document("Notices", markup("htmx") + rows(1)),
        "/rows": lambda it: Reply(rows(int(it.query["page"]))),
    },
)
infinite_scroll = Example(
    "infinite-scroll", "A blog", {"/": posts(1), r"/page/(\d+)": lambda it: posts(int(it.parts[0]))}
)
graphql = Example("graphql", "Releases", {"/graphql": connection})
virtual_list = Example(
    "virtual-list",
    "A register",
    {"/api/register": data([{"id": n, "name": f"Entry {n}."} for n in range(1, 41)])},
)


def page_through(reader, button):
    for page in range(1, PAGES):
        reader.sees(f"Story {page * PER_PAGE}.")
        reader.press(button)
    reader.sees(f"Story {LAST}.")


@load_more.question('"Load more" reaches the last story')
def load_all(reader):
    page_through(reader, "Load more")


@load_more.question("A story that it loaded opens")
def open_loaded(reader):
    reader.sees("Story 1.")
    reader.press("Load more")
    reader.press("Story 5.")
    reader.sees("The story of number-5.")


@htmx.question('"Show older" reaches the last notice')
def show_older(reader):
    page_through(reader, "Show older")


@infinite_scroll.question("Scrolling reaches the last post")
def scroll_down(reader):
    reader.scroll_to(f"Story {LAST}.")


@graphql.question('"Next" pages to the end, by POST')
def next_pages(reader):
    page_through(reader, "Next")


@virtual_list.question("A row in the middle of the list opens")
def open_row(reader):
    reader.sees("Entry 1.")
    reader.scroll_to("Entry 24.", "#rows", step=150)
    reader.press("Entry 24.")
    reader.sees("The story of entry-24.")
