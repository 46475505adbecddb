import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from crawlyard.documents.reader import DocumentReader
from crawlyard.documents.registry import MAX_FRAMES, TOOLS
from crawlyard.settings import Settings
from tests.support.made_documents import RATE, SPEECH_MODEL, recording, sample, silence, speech
from tests.support.refusals import refusal


@pytest.fixture(scope="module")
def reader():
    """Shared, because each new reader times the model before its first recording."""
    return DocumentReader(Settings(speech_models=[SPEECH_MODEL]))


async def test_speech_comes_with_its_times_also_across_parts(read):
    document = await read(
        recording(np.concatenate([silence(3), speech(), silence(300), speech()]), "flac", "flac")
    )
    about = document["metadata"]
    assert (about["tool"], about["model"], about["language"]) == ("transcribe", SPEECH_MODEL, "en")
    first, *_, last = about["segments"]
    assert 2000 < first["startMs"] < first["endMs"] < 12_000
    assert (
        305_000 < last["startMs"] < last["endMs"] <= about["transcribedMs"] == about["durationMs"]
    )
    assert (about["sound"], document["markdown"].count("today")) == ("speech", 2)
    assert document["markdown"].startswith("[0:00:0")


async def test_a_videos_sound_and_stills(read):
    video = recording(speech(), "mp4", "aac", seconds_of_picture=10)
    document = await read(video, "transcribe", {"type": "frames", "count": 2})
    assert "today" in document["markdown"]
    for still, second in zip(document["metadata"]["frames"], (2, 7), strict=True):
        image = Image.open(io.BytesIO(base64.b64decode(still["image"].partition(",")[2])))
        assert still["timeMs"] // 1000 == second
        assert image.getpixel((5, 5))[0] == pytest.approx(20 * second, abs=6)
    many = await read(video, {"type": "frames", "count": 10_000})
    assert len(many["metadata"]["frames"]) == MAX_FRAMES


async def test_silence_a_tone_and_no_sound_are_told_apart(read):
    tone = (8000 * np.sin(np.arange(3 * RATE) * 0.2)).astype(np.int16)
    for sound, data in {
        "silence": recording(silence(3)),
        "non-speech": recording(tone, "mp3", "mp3"),
        "none": recording(None, "matroska", seconds_of_picture=3),
    }.items():
        document = await read(data)
        assert (document["markdown"], document["metadata"]["sound"]) == ("", sound)
        assert document["metadata"]["durationMs"] == pytest.approx(3000, abs=200)
    assert (await refusal(read(b"RIFF\0\0\0\0WAVEnot really")))[0] == "document_corrupt"


async def test_an_absent_model_or_language_is_never_swapped(read):
    asked = {"type": "transcribe", "model": "openai/whisper-small"}
    code, message = await refusal(read(sample("speech.opus"), asked))
    assert (code, SPEECH_MODEL in message) == ("model_unavailable", True)
    # faster-whisper lists Cantonese for every model, but this one has no token for it.
    code, message = await refusal(
        read(sample("speech.opus"), {"type": "transcribe", "language": "yue"})
    )
    assert (code, ", de," in message) == ("language_unavailable", True)


async def test_a_model_in_a_folder_that_knows_only_english(read, reader, tmp_path):
    state = await reader.probes.state(TOOLS["transcribe"])
    assert state.max_seconds == TOOLS["transcribe"].ceiling(state.speed) > 60
    (folder := tmp_path / "english").mkdir()
    for file in next(Settings().models.glob("whisper-tiny-*")).iterdir():
        (folder / file.name).symlink_to(file)
    # CTranslate2 tells the two kinds apart by an empty token.
    tokens = json.loads((folder / "vocabulary.json").read_text())
    (folder / "vocabulary.json").unlink()
    (folder / "vocabulary.json").write_text(json.dumps([it or "-" for it in tokens]))
    english = DocumentReader(Settings(speech_models=[str(folder)]))
    assert (await english.probes.state(TOOLS["transcribe"])).models == {"english": ["en"]}
    asked = {"type": "transcribe", "language": "de"}
    assert (await refusal(read(sample("speech.opus"), asked, reader=english)))[
        0
    ] == "language_unavailable"


@pytest.mark.parametrize("models", [[], ["/no/such/folder"]])
async def test_without_a_model_it_says_what_to_set(read, tmp_path, models):
    reader = DocumentReader(Settings(speech_models=models, model_dir=tmp_path))
    code, message = await refusal(read(sample("speech.opus"), reader=reader))
    assert (code, "CRAWLYARD_SPEECH_MODELS" in message) == ("tool_unavailable", True)
