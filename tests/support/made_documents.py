"""PDFs, scans and recordings, made to order."""

import io
import zlib
from pathlib import Path

import av
import numpy as np
import pypdfium2

SAMPLES = Path(__file__).parents[1] / "documents/samples"
SPEECH_MODEL = "openai/whisper-tiny"
RATE = 16_000
FONT = "/Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >>"


def sample(name):
    return (SAMPLES / name).read_bytes()


def line(text, x=60, y=700, size=14):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def pdf(*contents, padding=0):
    """A page for each content stream. Equal ones are stored once."""
    numbers = {it: 3 + at for at, it in enumerate(dict.fromkeys(contents))}
    first_page = 3 + len(numbers)
    kids = " ".join(f"{first_page + at} 0 R" for at in range(len(contents)))
    shared = f"/MediaBox [0 0 612 792] /Resources <<{FONT}>>"
    objects = [
        b"<</Type /Catalog /Pages 2 0 R>>",
        f"<</Type /Pages /Kids [{kids}] /Count {len(contents)} {shared}>>".encode(),
        *(stream(zlib.compress(it.encode()), b"/Filter /FlateDecode") for it in numbers),
        *(b"<</Type /Page /Parent 2 0 R /Contents %d 0 R>>" % numbers[it] for it in contents),
        stream(bytes(padding), b""),
    ]
    return _file_of(objects)


def page_with(content, *others, page="", catalog=""):
    """One page. `others` are numbered from 5, and the first two can be drawn as /A and /B."""
    resources = f"/Resources <<{FONT} /XObject <</A 5 0 R /B 6 0 R>> >>"
    objects = [
        f"<</Type /Catalog /Pages 2 0 R {catalog}>>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R {resources} {page}>>",
    ]
    return _file_of([*map(str.encode, objects), stream(content.encode(), b""), *others])


def _file_of(objects):
    data, table = bytearray(b"%PDF-1.4\n"), bytearray(b"0000000000 65535 f \n")
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    ending = b"xref\n0 %d\n%strailer <</Size %d /Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(data + ending % (len(objects) + 1, table, len(objects) + 1, len(data)))


def stream(data, more):
    return b"<</Length %d %s>>\nstream\n%s\nendstream" % (len(data), more, data)


def rendered(document, number=0):
    return pypdfium2.PdfDocument(document)[number].render(200 / 72, grayscale=True).to_pil()


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def scan(*texts):
    """A PDF whose pages are only pictures of these."""
    first, *others = (rendered(pdf(line(it))) for it in texts)
    return saved(first, "PDF", resolution=200, save_all=True, append_images=others)


def joined(*documents):
    whole = pypdfium2.PdfDocument.new()
    for document in documents:
        whole.import_pages(pypdfium2.PdfDocument(document))
    whole.save(file := io.BytesIO())
    return file.getvalue()


def speech():
    """Says: The weather is very good today, and we are going to the river."""
    resampler = av.AudioResampler("s16", "mono", RATE)
    with av.open(SAMPLES / "speech.opus") as file:
        frames = [it for frame in file.decode(audio=0) for it in resampler.resample(frame)]
    return np.concatenate([it.to_ndarray()[0] for it in frames])


def silence(seconds):
    return np.zeros(seconds * RATE, np.int16)


def recording(samples, kind="wav", codec="pcm_s16le", seconds_of_picture=0):
    """A picture's brightness is 20 times the second in which it shows."""
    with av.open(file := io.BytesIO(), "w", kind) as made:
        video = made.add_stream("mpeg4", 5, width=64, height=48) if seconds_of_picture else None
        if samples is not None:
            audio = made.add_stream(codec, RATE, layout="mono")
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            made.mux([*audio.encode(frame), *audio.encode()])
        for number in range(seconds_of_picture * 5):
            pixels = np.full((48, 64, 3), 20 * (number // 5), np.uint8)
            made.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        made.mux(video.encode() if video else [])
    return file.getvalue()
