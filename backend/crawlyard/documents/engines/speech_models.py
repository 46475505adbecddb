"""Finds the operator's speech models: in a folder, or on the model hub the first time."""

import fcntl
import hashlib
import os
import resource
import shutil
from fnmatch import fnmatch
from pathlib import Path

from faster_whisper import WhisperModel
from huggingface_hub import hf_hub_download, model_info

from crawlyard.documents.child_protocol import ToolRequest, not_among, tool_broken

MAX_THREADS = 4
_FILES = ["*config.json", "tokenizer.json", "vocabulary.*", "model.bin", "model.safetensors"]


def model_names(request: ToolRequest) -> list[str]:
    """The names under which callers see the models.

    A folder goes by its last name, not its path.
    """
    if not request.models:
        raise tool_broken("no model is named")
    return [Path(it).name if it.startswith("/") else it for it in request.models]


def load_model(request: ToolRequest, name: str) -> WhisperModel:
    if name not in (names := model_names(request)):
        raise not_among("model", name, names)
    try:
        folder = _ready(request.models[names.index(name)], Path(request.model_dir))
        _allow_memory_for(folder / "model.bin")
        threads = min(len(os.sched_getaffinity(0)), MAX_THREADS)
        return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)
    except Exception as error:
        raise tool_broken(f"the model {name} cannot be loaded ({type(error).__name__})") from None


def languages_of(model: WhisperModel) -> list[str]:
    """The languages that the model has a token for.

    faster-whisper also lists those of newer models.
    """
    return [it for it in model.supported_languages if model.hf_tokenizer.token_to_id(f"<|{it}|>")]


def _ready(source: str, models: Path) -> Path:
    """Downloads and converts a model if need be, and gives its folder for faster-whisper."""
    if source.startswith("/") and _is_ready(Path(source)):
        return Path(source)
    folder = models / f"{Path(source).name}-{hashlib.sha256(source.encode()).hexdigest()[:8]}"
    if not folder.exists():
        models.mkdir(parents=True, exist_ok=True)
        with (models / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                _prepare(source, folder)
    return folder


def _is_ready(folder: Path) -> bool:
    # Without a tokenizer, faster-whisper would fetch another model's.
    return (folder / "model.bin").exists() and (folder / "tokenizer.json").exists()


def _prepare(source: str, folder: Path) -> None:
    from crawlyard.documents.engines.whisper_conversion import convert_whisper

    work = folder.with_name("unfinished")
    shutil.rmtree(work, ignore_errors=True)
    given = Path(source) if source.startswith("/") else work / "download"
    if not source.startswith("/"):
        _download(source, given, work / "cache")
    if _is_ready(given):
        given.rename(folder)
    else:
        _allow_memory_for(given / "model.safetensors")
        convert_whisper(given, work / "converted")
        (work / "converted").rename(folder)
    shutil.rmtree(work)


def _download(name: str, folder: Path, cache: Path) -> None:
    """Downloads a model file by file: `snapshot_download` needs a listing that not every mirror
    serves.
    """
    for file in model_info(name).siblings or ():
        if any(fnmatch(file.rfilename, it) for it in _FILES):
            hf_hub_download(name, file.rfilename, local_dir=folder, cache_dir=cache)


def _allow_memory_for(weights: Path) -> None:
    """Raises the memory cap, which is for what a recording may take, by what the model needs."""
    cap, most = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (cap + 3 * weights.stat().st_size, most))
