"""Writes down the speech in a recording, with Whisper."""

from collections.abc import Iterator
from contextlib import suppress
from time import monotonic
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from faster_whisper import WhisperModel
from faster_whisper.vad import get_speech_timestamps
from numpy.typing import NDArray

from crawlyard.documents.child_protocol import Output, ToolRequest, corrupt, not_among, tool_broken
from crawlyard.documents.engines.media import duration_ms, open_recording
from crawlyard.documents.engines.speech_models import languages_of, load_model, model_names

RATE = 16_000
PART_SECONDS, CUT_SECONDS = 300, 10
"""A recording is read in parts, each cut at the quietest moment near its end."""
SILENCE = 0.003
"""A peak of about -50 dB."""
TOKENS_IN_30_SECONDS = 120
Samples = NDArray[np.float32]


def run(request: ToolRequest, output: Output) -> None:
    name = request.model or model_names(request)[0]
    model, language = load_model(request, name), request.language
    # faster-whisper would use English in its place, and only log that.
    if language and language not in languages_of(model):
        raise not_among("language", language, languages_of(model))
    with open_recording(request) as container:
        output.facts(model=name, durationMs=duration_ms(container), transcribedMs=0, segments=[])
        if not container.streams.audio:
            return output.facts(sound="none")
        done, is_audible, has_words = 0, False, False
        for part in _parts(container):
            start, done = done, done + len(part) * 1000 // RATE
            if float(np.abs(part).max()) > SILENCE:
                is_audible = True
                # Given no speech, the model makes some up.
                if get_speech_timestamps(part):
                    segments, about = model.transcribe(
                        part, language, beam_size=1, best_of=1, vad_filter=True
                    )
                    language = about.language
                    output.facts(language=language)
                    for it in (it for it in segments if it.text.strip()):
                        has_words = True
                        output.facts(sound="speech")
                        times = [min(start + round(at * 1000), done) for at in (it.start, it.end)]
                        segment = {"startMs": times[0], "endMs": times[1], "text": it.text.strip()}
                        output.send("segment", segment)
            output.facts(transcribedMs=done)
        if not done:
            raise corrupt()
        if not has_words:
            output.facts(sound="non-speech" if is_audible else "silence")
        return output.facts(durationMs=max(duration_ms(container) or 0, done))


def probe(request: ToolRequest) -> dict[str, Any]:
    """Loads each model, and reports their languages and the speed of the slowest."""
    get_speech_timestamps(np.zeros(RATE, np.float32))
    models, speeds = {}, []
    for name in model_names(request):
        model = load_model(request, name)
        models[name] = languages_of(model)
        speeds.append(_speed(model))
    return {"models": models, "speed": round(min(speeds), 2)}


def _speed(model: WhisperModel) -> float:
    """Times the work of 30 seconds of speech. Without its end token, the model must go on."""
    token = model.hf_tokenizer.token_to_id
    started = monotonic()
    features = model.feature_extractor(np.zeros(30 * RATE, np.float32))[..., :3000]
    [result] = model.model.generate(
        model.encode(features),
        [[token("<|startoftranscript|>"), token("<|notimestamps|>")]],
        beam_size=1,
        max_length=2 * TOKENS_IN_30_SECONDS,  # It makes at most half of this.
        suppress_tokens=[token("<|endoftext|>")],
    )
    if not result.sequences_ids[0]:
        raise tool_broken("the model gives no text")
    return 30 / (monotonic() - started)


def _parts(container: InputContainer) -> Iterator[Samples]:
    held: list[Samples] = []
    count = 0
    for samples in _decoded(container):
        held.append(samples)
        if (count := count + len(samples)) >= PART_SECONDS * RATE:
            whole = np.concatenate(held)
            tenths = np.abs(whole[-CUT_SECONDS * RATE :]).reshape(-1, RATE // 10).mean(axis=1)
            cut = len(whole) - CUT_SECONDS * RATE + int(tenths.argmin()) * RATE // 10
            yield whole[:cut]
            held, count = [whole[cut:]], len(whole) - cut
    if count:
        yield np.concatenate(held)


def _decoded(container: InputContainer) -> Iterator[Samples]:
    resampler, shape = av.AudioResampler("s16", "mono", RATE), None
    for packet in container.demux(container.streams.audio[0]):
        with suppress(av.InvalidDataError):  # One bad packet costs only its own sound.
            for frame in packet.decode():
                # Joined files change their rate on the way, which a resampler does not take.
                if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    resampler = av.AudioResampler("s16", "mono", RATE)
                for it in resampler.resample(frame):
                    yield it.to_ndarray()[0].astype(np.float32) / np.float32(32768)
