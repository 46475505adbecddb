"""Lists every tool, with its limits. Each has a module of the same name in `runners`."""

from dataclasses import dataclass

from crawlyard.content.file_formats import Family

MAX_TEXT_BYTES = 10 * 2**20
MAX_PAGES = 10_000
MAX_FRAMES = 32
LONGEST_RECORDING_SECONDS = 2 * 3600
LONGEST_CEILING_SECONDS = 6 * 3600
_REINSTALL = "install Crawlyard again"
_TESSERACT = "install tesseract, as with `apt-get install tesseract-ocr`"
_MEDIA = "install Crawlyard with its `media` extra"


@dataclass(frozen=True)
class Tool:
    """A way to read some kinds of file. `remedy` tells the operator how to install it."""

    name: str
    reads: tuple[Family, ...]
    seconds: float | None
    """None where it follows from the machine's speed."""
    remedy: str
    is_slow: bool = False
    memory_bytes: int = 2**30

    @property
    def runner(self) -> str:
        return f"crawlyard.documents.runners.{self.name.replace('-', '_')}"

    def ceiling(self, speed: float | None) -> float | None:
        """The seconds that the tool may take on a file: twice what the longest recording needs at
        this `speed`.

        `speed` is in seconds of speech a second.
        """
        if self.seconds or not speed:
            return self.seconds
        return min(round(60 + 2 * LONGEST_RECORDING_SECONDS / speed), LONGEST_CEILING_SECONDS)


TOOLS = {
    it.name: it
    for it in (
        Tool("pdf-text", ("pdf",), 120, _REINSTALL),
        Tool("pdf-ocr", ("pdf",), 1800, _TESSERACT, is_slow=True),
        Tool("ocr", ("image",), 600, _TESSERACT, is_slow=True),
        Tool("office-text", ("office",), 60, _REINSTALL),
        Tool(
            "transcribe",
            ("audio", "video"),
            None,
            f"{_MEDIA}, and name a model in CRAWLYARD_SPEECH_MODELS, such as openai/whisper-small",
            is_slow=True,
            memory_bytes=2 * 2**30,
        ),
        Tool("frames", ("video",), 120, _MEDIA),
    )
}
