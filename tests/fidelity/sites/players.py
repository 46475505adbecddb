"""Players with menus, several to a page, and in frames."""

from tests.fidelity.example import Example
from tests.fidelity.server import data, document, markup
from tests.fidelity.sites.prose import wordy
from tests.fidelity.watching import Film
from tests.support.site import Reply

_RECORDING = (
    '<video controls preload="none" width="640" height="360">'
    '<source src="$CDN/films/muxed/master.m3u8" type="application/vnd.apple.mpegurl"></video>'
)

plyr_hls = Example(
    "plyr-hls",
    "A launch",
    {"/api/streams/launch": data({"manifest": "$CDN/films/muxed/master.m3u8"})},
)
conference = Example(
    "conference",
    "A conference",
    {
        "/player/88": Reply(markup("conference-player")),
        "/player/88/config": data({"dash": "/films/dash/film.mpd"}),
    },
)
council_films = Example(
    "council-films",
    "A meeting",
    {"/": wordy("council-films", "A meeting"), "/recordings/march": document("March", _RECORDING)},
)


def enter(reader, selector):
    reader.frame = reader.find(selector).element_handle().content_frame()


@plyr_hls.question("Plyr over hls.js plays to the end")
def play(reader):
    reader.click(".plyr__control--overlaid")
    Film(reader).plays_to_end()


@plyr_hls.question("It plays to the end in the menu's lowest quality")
def choose_quality(reader):
    reader.click("[data-plyr=settings]")
    reader.click("[role=menuitem]:has-text('Quality')")
    reader.click("[data-plyr=quality][value='360']")
    play(reader)


@conference.question("The second Video.js player, which preloads nothing, plays its HLS film")
def play_panel(reader):
    reader.click("#panel .vjs-big-play-button")
    Film(reader, "#panel video").plays_to_end()


@conference.question("A poster opens another host's frame, whose DASH film plays")
def play_keynote(reader):
    reader.click("#keynote")
    enter(reader, "#keynote iframe")
    film = Film(reader)
    film.until(lambda it: it["ready"] > 0, "the film does not load")
    film.start().plays_to_end()


@council_films.question("HLS in a lazy frame inside <details> plays to the end")
def play_recording(reader):
    reader.press("Recording of the meeting")
    enter(reader, "iframe")
    reader.click("video", position={"x": 24, "y": 312})
    Film(reader).plays_to_end()
