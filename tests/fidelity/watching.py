"""What a reader does with a film. Scripts only look at it, and choose a faster speed."""

from tests.fidelity.example import No
from tests.fidelity.media import SECONDS

_STATE = """(video) => {
    const { played } = video;
    let seconds = 0;
    for (let n = 0; n < played.length; n++) seconds += played.end(n) - played.start(n);
    const cues = [...video.textTracks].filter((it) => it.mode === "showing")
        .flatMap((it) => [...(it.activeCues ?? [])].map((cue) => cue.text));
    return {
        at: video.currentTime, ended: video.ended, ready: video.readyState, seconds, cues,
        width: video.videoWidth, sound: video.webkitAudioDecodedByteCount, source: video.currentSrc,
        error: video.error?.message,
    };
}"""


class Film:
    def __init__(self, reader, selector="video"):
        self._reader = reader
        self._selector = selector
        self._video = reader.frame.locator(selector).first

    def start(self):
        """With the browser's own controls."""
        self._reader.find(self._selector).press("Space")
        return self

    def skip_to(self, second):
        """Each press of the key moves the browser's own controls on by a hundredth of the film."""
        self.until(lambda it: it["ready"] > 0, "the film does not load")
        self._video.focus()
        for _ in range(round(100 * second / SECONDS)):
            self._reader.page.keyboard.press("ArrowRight")
        self.until(lambda it: it["at"] > second - 1, "the film cannot be skipped")
        return self

    def plays_to_end(self, seconds=SECONDS):
        self.until(lambda it: it["seconds"] > 0, "the film does not start")
        self._video.evaluate("it => { it.playbackRate = 3 }")
        state = self.until(lambda it: it["ended"], "the film stops")
        # Players jump over segments that they cannot get.
        if state["seconds"] < seconds - 1.5:
            raise No(f"only {state['seconds']:.1f} s of {seconds} s played")
        if not (state["width"] and state["sound"]):
            raise No("the film lacks its picture or its sound")

    def until(self, wanted, otherwise):
        state = {"at": 0}

        def look():
            state.update(self._video.evaluate(_STATE, timeout=5000))
            return wanted(state) and state

        def why():
            return f"{otherwise}, at {state['at']:.1f} s {state.get('error') or ''}"

        return self._reader.until(look, why, lambda: state["at"])
