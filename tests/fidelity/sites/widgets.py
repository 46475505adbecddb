"""Tables, calendars, trees, filters and sliders that fetch what a reader chooses."""

from datetime import date, timedelta

from tests.fidelity.example import Example
from tests.fidelity.server import data
from tests.fidelity.sites.panels import opens


def grants(request):
    rows = [{"name": f"Grant {n}.", "amount": n * 37 % 81 * 100} for n in range(1, 81)]
    if field := request.query.get("sort[0][field]"):
        rows.sort(key=lambda it: it[field], reverse=request.query["sort[0][dir]"] == "desc")
    page = int(request.query["page"])
    return data({"last_page": 8, "data": rows[page * 10 - 10 : page * 10]})


def concerts(request):
    start, end = (date.fromisoformat(request.query[it][:10]) for it in ("start", "end"))
    days = (start + timedelta(n) for n in range((end - start).days))
    return data(
        [
            {"title": f"{it:%b} concert", "start": str(it), "url": f"/articles/{it}"}
            for it in days
            if it.day == 15 and it.year == 2024
        ]
    )


def branches(request):
    parent = request.query["id"].replace("#", "box")
    keys = (f"{parent}-{n}" for n in (1, 2, 3))
    return data([{"id": it, "text": it, "children": it.count("-") < 3} for it in keys])


tabulator = Example("tabulator", "Grants awarded", {"/api/grants": grants})
fullcalendar = Example("fullcalendar", "A concert hall", {"/api/concerts": concerts})
jstree = Example("jstree", "A finding aid", {"/api/tree": branches})
tom_select = Example(
    "tom-select",
    "Publications",
    {"/api/papers": lambda it: data({"text": f"Papers on {it.query['subject']}."})},
)
nouislider = Example("nouislider", "An island in figures")
tippy = Example("tippy", "A valley")
headless_ui = Example("headless-ui", "A course")

opens(headless_ui, "A disclosure in a tab opens", "Modules", "Logic", shows="All about logic.")
opens(
    headless_ui,
    "A list box in a tab changes the text",
    *("Fees", "Undergraduate", "Doctorate"),
    shows="All about fees-doctorate.",
)


@tabulator.question('"Next" pages to the end of the table')
def page_table(reader):
    for page in range(1, 8):
        reader.sees(f"Grant {page * 10}.")
        reader.press("Next")
    reader.sees("Grant 80.")


@tabulator.question("A click on a heading sorts the table")
def sort_table(reader):
    reader.sees("Grant 1.")
    reader.press("Amount")
    reader.sees("Grant 46.")


def turn(reader, button, *months):
    reader.sees("May concert")
    for month in months:
        reader.click(button)
        reader.sees(f"{month} concert")


@fullcalendar.question("An event of two months later opens")
def look_ahead(reader):
    turn(reader, ".fc-next-button", "Jun", "Jul")
    reader.press("Jul concert")
    reader.sees("The story of 2024-07-15.")


@fullcalendar.question("The two months before show their events")
def look_back(reader):
    turn(reader, ".fc-prev-button", "Apr", "Mar")


@jstree.question("A record at the top of the tree opens")
def open_top(reader):
    reader.press("box-3")
    reader.sees("All about box-3.")


@jstree.question("A record three levels down opens")
def open_leaf(reader):
    reader.click("#box-2 > .jstree-ocl")
    reader.click("#box-2-3 > .jstree-ocl")
    reader.press("box-2-3-1")
    reader.sees("All about box-2-3-1.")


@tom_select.question("Choosing a subject filters the list")
def choose_subject(reader):
    reader.click(".ts-control")
    reader.click(".option[data-value=housing]")
    reader.sees("Papers on housing.")


@nouislider.question("The year slider shows an earlier census")
def slide_year(reader):
    reader.sees("All about 2021.")
    reader.page.mouse.click(*reader.point("#year", 0.4))
    reader.sees("All about 1991.")


@nouislider.question("A range input changes the picture")
def slide_sea(reader):
    reader.page.mouse.click(*reader.point("input", 0.73))
    reader.sees_picture("flood-3")


@tippy.question("A term is explained on hover")
def hover_term(reader):
    reader.point(".term >> nth=1")
    reader.sees("All about moraine.")
