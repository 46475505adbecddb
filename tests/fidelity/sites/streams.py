"""Films. The players buffer only a few seconds, to stand for a film too long to load at once."""

from tests.fidelity.example import Example
from tests.fidelity.server import data
from tests.fidelity.watching import Film

hls_js = Example("hls-js", "An encrypted film")
hls_native = Example("hls-native", "A film for the browser's own player")
dash_js = Example("dash-js", "A DASH film")
video_js = Example(
    "video-js",
    "A film behind a poster",
    {"/api/films/7": data({"src": "$CDN/films/muxed/master.m3u8"})},
)
mp4 = Example("mp4", "Short clips")


@hls_js.question("The encrypted film plays to its end, with its separate sound")
@hls_native.question("HLS in <video src> plays to its end")
@dash_js.question("The film plays to its end, with sound")
def play(reader):
    Film(reader).start().plays_to_end()


@hls_js.question("Captions show near the end, after a skip")
def read_captions(reader):
    reader.press("Captions")
    film = Film(reader).skip_to(7).start()
    film.until(lambda it: "Said at second 10" in it["cues"], "the last caption does not show")


@dash_js.question("It plays on after a skip")
def skip(reader):
    Film(reader).skip_to(8).start().plays_to_end(4)


@video_js.question("A click on the poster loads the player, and the film plays to its end")
def play_from_poster(reader):
    reader.click(".poster")
    reader.find("video")
    Film(reader).plays_to_end()


@mp4.question("A plain mp4 plays to its end")
def play_plain(reader):
    Film(reader, "#plain").start().plays_to_end()


@mp4.question("The second clip of a Plyr playlist plays to its end")
def play_second(reader):
    reader.press("Desert")
    film = Film(reader, ".plyr video")
    film.until(lambda it: "desert" in it["source"], "the clip does not change")
    film.plays_to_end()
