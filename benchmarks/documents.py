"""the text of a 261-page manual, beside pdftotext; and the speed of OCR and transcription"""

import asyncio
import shutil
import subprocess
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.measuring import report, spread, timed
from crawlyard.clock import Deadline
from crawlyard.content.file_formats import sniff
from crawlyard.documents.choice import choose
from crawlyard.documents.reader import DocumentReader
from crawlyard.documents.registry import TOOLS
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.settings import Settings
from tests.support.conda import installed
from tests.support.debian_docs import long_manual
from tests.support.made_documents import RATE, SPEECH_MODEL, recording, speech

ROUNDS, OCR_PAGES = 9, 10


def run(folder: Path) -> None:
    with asyncio.Runner() as loop:
        reader = DocumentReader(Settings(speech_models=[SPEECH_MODEL]))

        def read(path: Path, **parser: object) -> float:
            options, kind = ScrapeOptions(parsers=[parser]), sniff(path.read_bytes())
            choices = choose(kind, options.parsers, is_thorough=True)
            return timed(lambda: loop.run(reader.read(path, kind, choices, options, Deadline(600))))

        manual = long_manual()
        argv = [shutil.which("pdftotext") or installed("poppler") / "pdftotext", manual, "-"]
        rounds = [
            (
                timed(lambda: subprocess.run(argv, check=True, capture_output=True)),
                read(manual, type="pdf", mode="fast"),
            )
            for _ in range(ROUNDS)
        ]
        peer, own = zip(*rounds, strict=True)
        report("pdftotext", spread(peer))
        ratio = median(own) / median(peer)
        report("pdf-text, with its process's start", f"{spread(own)}, {ratio:.2f} times as long")
        seconds = read(manual, type="pdf", mode="ocr", maxPages=OCR_PAGES)
        report("pdf-ocr", f"{seconds / OCR_PAGES:.1f} s a page")

        probed = loop.run(reader.probes.state(TOOLS["transcribe"])).speed
        (talk := folder / "talk").write_bytes(recording(samples := np.tile(speech(), 24)))
        speed = len(samples) / RATE / read(talk, type="transcribe")
        report(SPEECH_MODEL, f"{speed:.0f} times real time; its probe says {probed:.0f}")
