"""Rewrites Whisper's published weights for CTranslate2, whose own converter needs PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer


class _Weights:
    """Copies a model's named weights into the parts of a CTranslate2 specification."""

    def __init__(self, path: Path) -> None:
        self.named = {name.removeprefix("model."): it for name, it in load_file(path).items()}

    def linear(self, spec: Any, *names: str) -> None:
        """Joins the named layers into one linear layer. A key's projection has no bias."""
        weights = [self.named[f"{it}.weight"] for it in names]
        biases = [
            self.named.get(f"{name}.bias", np.zeros(len(it), it.dtype))
            for name, it in zip(names, weights, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self.named[f"{name}.weight"], self.named[f"{name}.bias"]

    def attention(self, spec: Any, name: str, *groups: str) -> None:
        for linear, group in zip(spec.linear, (*groups, "out"), strict=True):
            self.linear(linear, *(f"{name}.{it}_proj" for it in group.split()))
        self.norm(spec.layer_norm, f"{name}_layer_norm")

    def stack(self, spec: Any, side: str) -> None:
        spec.position_encodings.encodings = self.named[f"{side}.embed_positions.weight"]
        self.norm(spec.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(spec.layer):
            name = f"{side}.layers.{number}"
            self.attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if side == "decoder":
                self.attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            self.linear(layer.ffn.linear_0, f"{name}.fc1")
            self.linear(layer.ffn.linear_1, f"{name}.fc2")
            self.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")


def convert_whisper(source: Path, target: Path) -> None:
    config, generation = (
        json.loads((source / f"{it}.json").read_text()) for it in ("config", "generation_config")
    )
    sides = ("encoder", "decoder")
    spec = WhisperSpec(
        *(config[f"{side}_{it}"] for side in sides for it in ("layers", "attention_heads"))
    )
    weights = _Weights(source / "model.safetensors")
    for side in sides:
        weights.stack(getattr(spec, side), side)
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    embeddings = weights.named["decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    times = [f"<|{it * 0.02:.2f}|>" for it in range(len(embeddings) - len(tokens))]
    spec.register_vocabulary(tokens + times)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir(parents=True)
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copy(source / name, target)
