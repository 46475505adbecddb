"""Viewers and players: slides, pop-ups, a PDF, a street map, a lecture and an album."""

import io
import random
import wave
from functools import cache

from PIL import Image

from tests.fidelity.colours import colour_of
from tests.fidelity.example import Example
from tests.fidelity.server import data, picture, ranged
from tests.fidelity.sites.panels import opens
from tests.fidelity.sites.pictures import slide
from tests.fidelity.watching import Film

SHEETS = 6


@cache
def report():
    """A band of noise makes each sheet large enough to need a range of its own."""
    sheets = [Image.new("RGB", (600, 500), colour_of(f"sheet-{n + 1}")) for n in range(SHEETS)]
    for number, sheet in enumerate(sheets):
        sheet.paste(Image.frombytes("RGB", (600, 200), random.Random(number).randbytes(360_000)))
    made = io.BytesIO()
    sheets[0].save(made, "PDF", save_all=True, append_images=sheets[1:], quality=98)
    return made.getvalue()


def track(request):
    made = io.BytesIO()
    with wave.open(made, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(random.Random(request.parts[0]).randbytes(16_000))
    return ranged(request.handler, made.getvalue(), "audio/wav")


slick = Example("slick", "A guest house")
embla = Example("embla", "A restaurant")
magnific = Example("magnific", "Architects")
pdf_js = Example(
    "pdf-js",
    "An annual report",
    {r"/report\.pdf": lambda it: ranged(it.handler, report(), "application/pdf")},
)
openlayers = Example(
    "openlayers",
    "A city, then and now",
    {r"/tiles/(\w+)/(\d+)/\d+/\d+\.jpg": lambda it: picture("-".join(it.parts), 256, 256)},
)
media_chrome = Example(
    "media-chrome", "A lecture", {"/api/lectures/3": data({"src": "$CDN/films/meadow.mp4"})}
)
howler = Example(
    "howler",
    "Field recordings",
    {
        "/api/album": data([{"title": it, "slug": it.lower()} for it in ("Dawn", "Rain", "Owls")]),
        r"/audio/(\w+)\.wav": track,
    },
)

opens(magnific, "A card opens its pop-up", "Mei", shows="All about mei.")
opens(howler, "The third track plays to its end", "Owls", shows="You heard Owls.")


@slick.question("slick shows each of its lazy slides")
def see_rooms(reader):
    slide(reader, "#rooms", ".slick-next", "room")


@embla.question("Embla shows each of its lazy slides")
def see_dishes(reader):
    slide(reader, ".embla", ".embla__next", "dish")


@magnific.question("medium-zoom shows the large picture")
def enlarge_plan(reader):
    reader.click("#plan")
    reader.sees_picture("plan", share=0.3)


@pdf_js.question('"Next" shows each page of a PDF that is read by ranges')
def read_report(reader):
    for number in range(1, SHEETS + 1):
        reader.sees(f"Page {number} of {SHEETS}")
        reader.sees_picture(f"sheet-{number}", "canvas", 0.5)
        reader.press("Next")


@openlayers.question("The map has its tiles two steps further in")
def zoom_streets(reader):
    for level in (13, 14):
        reader.sees_picture(f"streets-{level}", "#viewer", 0.95)
        reader.click(".ol-zoom-in")
    reader.sees_picture("streets-15", "#viewer", 0.95)


@openlayers.question("A check box shows the other layer")
def show_survey(reader):
    reader.click("#old")
    reader.sees_picture("survey-13", "#viewer", 0.95)


@media_chrome.question("The facade loads the player, whose button plays the film to its end")
def watch_lecture(reader):
    reader.click("#stage button")
    reader.click("media-play-button")
    Film(reader).plays_to_end()
