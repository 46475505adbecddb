"""Films and pictures: two players, a lightbox, a carousel and a chart in tiles."""

import re

from tests.fidelity.example import Example
from tests.fidelity.packages import modules
from tests.fidelity.server import data, picture
from tests.fidelity.watching import Film
from tests.support.site import Reply

_SUBTITLES = {"en": "Lift the tyre off the rim.", "fr": "Retirez le pneu de la jante."}
_CHART_WIDTH, _CHART_HEIGHT, _TILE = 4096, 3072, 512


def controls_style(request):
    """Without its web font, which is on the internet."""
    style = (modules() / "shaka-player/dist/controls.css").read_text()
    return Reply(re.sub(r"@font-face\{[^}]*\}", "", style), mime="text/css")


def subtitles(request):
    cue = f"00:00.000 --> 00:12.000\n{_SUBTITLES[request.parts[0]]}"
    return Reply(f"WEBVTT\n\n{cue}\n", mime="text/vtt")


def for_any_origin(reply):
    reply.headers["Access-Control-Allow-Origin"] = "*"
    return reply


def chart_info(request):
    info = {
        "@context": "http://iiif.io/api/image/3/context.json",
        "id": "$CDN/iiif/chart",
        "type": "ImageService3",
        "protocol": "http://iiif.io/api/image",
        "profile": "level1",
        "width": _CHART_WIDTH,
        "height": _CHART_HEIGHT,
        "tiles": [{"width": _TILE, "scaleFactors": [1, 2, 4, 8]}],
    }
    return for_any_origin(data(info))


def chart_tile(request):
    """Its colour tells its scale."""
    region, width, height = request.parts
    covered = _CHART_WIDTH if region == "full" else int(region.split(",")[2])
    return for_any_origin(picture(f"chart-{round(covered / int(width))}", width, height))


shaka = Example("shaka", "A lecture", {r"/styles/controls\.css": controls_style})
video_js_dash = Example("video-js-dash", "Mending a tyre", {r"/subtitles/(en|fr)\.vtt": subtitles})
baguettebox = Example("baguettebox", "A pottery")
flickity = Example("flickity", "A boat for hire")
iiif = Example(
    "iiif",
    "A sea chart",
    {
        r"/iiif/chart/info\.json": chart_info,
        r"/iiif/chart/(full|\d+,\d+,\d+,\d+)/(\d{1,3}),(\d{1,3})/0/default\.jpg": chart_tile,
    },
)


def start_lecture(reader):
    film = Film(reader)
    film.until(lambda it: it["ready"] > 0, "the film does not load")
    reader.point("video")
    reader.click(".shaka-play-button")
    return film


@shaka.question("The encrypted film plays to its end, with its separate sound")
def watch_lecture(reader):
    start_lecture(reader).plays_to_end()


@shaka.question("Captions chosen in the menu show late in the film")
def caption_lecture(reader):
    film = start_lecture(reader)
    reader.click(".shaka-overflow-menu-button")
    reader.click(".shaka-caption-button")
    reader.click(".shaka-text-languages button:has-text('English')")
    film.until(lambda it: "Said at second 10" in it["cues"], "the last caption does not show")


@video_js_dash.question("The DASH film plays to its end, with sound")
def watch_repair(reader):
    reader.click(".vjs-big-play-button")
    Film(reader).plays_to_end()


@video_js_dash.question("Subtitles in the second language show")
def subtitle_repair(reader):
    reader.click(".vjs-big-play-button")
    reader.find(".vjs-playing")

    def shows_menu():  # The controls hide as the film starts, and a busy machine is late for them.
        reader.point(".video-js")
        reader.point("button.vjs-subs-caps-button")
        return reader.can_see("Français")

    reader.until(shows_menu, "the menu of subtitles does not open")
    reader.press("Français")
    reader.sees(_SUBTITLES["fr"])


@baguettebox.question("A thumbnail opens its large picture")
def enlarge(reader):
    reader.click("img[alt=Vase]")
    reader.sees_picture("vase", share=0.4)


@baguettebox.question("The arrow leads on through the large pictures")
def leaf_through(reader):
    reader.click("img[alt=Jug]")
    for name in ("bowl", "vase", "teapot", "platter"):
        reader.click("#next-button")
        reader.sees_picture(name, share=0.4)


@flickity.question("Each lazy slide shows, up to the last")
def slide(reader):
    for name in ("saloon", "galley", "cabin", "shower", "stern"):
        reader.click(".flickity-prev-next-button.next")
        reader.sees_picture(name, ".carousel", share=0.8)


@iiif.question("Zooming in on the middle shows the sharpest tiles")
def zoom(reader):
    reader.sees_picture("chart-4", "#viewer", share=0.5)
    for _ in range(2):
        reader.page.mouse.click(*reader.point("#viewer"))
        reader.page.wait_for_timeout(700)  # Two quick clicks would be a double click.
    reader.sees_picture("chart-1", "#viewer", share=0.8)
