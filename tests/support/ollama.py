"""A real Ollama from conda-forge, with a small model from Hugging Face and a small context."""

import fcntl
import os
import subprocess
from contextlib import contextmanager, suppress

import httpx
from huggingface_hub import hf_hub_download

from crawlyard.localstack.ports import free_port
from tests.support.conda import CACHE, installed
from tests.support.waiting import eventually

SOURCE = "HuggingFaceTB/SmolLM2-360M-Instruct"
MODEL = SOURCE.partition("/")[2].lower()
CONTEXT_TOKENS = 768
_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
_MODELFILE = '''FROM {weights}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER num_predict 220
'''


@contextmanager
def ollama(folder):
    """Gives the URL of its OpenAI-compatible API. Its log is `ollama.log` in the folder."""
    program = installed("ollama 0.24.* cpu*") / "ollama"
    address, models = f"127.0.0.1:{free_port()}", CACHE / "ollama-models"
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(models),
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
    }
    with (folder / "ollama.log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=variables, stdout=log, stderr=log)

    def run(*arguments):
        return subprocess.run([program, *arguments], env=variables, capture_output=True, text=True)

    def answers():
        assert server.poll() is None, (folder / "ollama.log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}", trust_env=False).is_success

    try:
        eventually(answers)
        with models.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if run("show", MODEL).returncode:
                for name in _FILES:
                    hf_hub_download(SOURCE, name, local_dir=folder / "weights")
                (folder / "Modelfile").write_text(_MODELFILE.format(weights=folder / "weights"))
                made = run("create", MODEL, "--quantize", "q8_0", "--file", folder / "Modelfile")
                assert made.returncode == 0, made.stderr
        yield f"http://{address}/v1"
    finally:
        server.terminate()
        server.wait(60)
