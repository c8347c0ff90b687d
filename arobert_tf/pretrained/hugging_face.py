"""Read a Hugging Face checkpoint of the BERT, DistilBERT, RoBERTa or XLM-R kind."""

import re
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches NumPy the bfloat16 that some checkpoints use)
import numpy as np
import safetensors.numpy

from arobert_tf.errors import InputError, require
from arobert_tf.formats.model_folder import EncoderConfig
from arobert_tf.formats.stored import read_json
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.formats.weights import Weights
from arobert_tf.pretrained.source import (
    Fetch,
    Pretrained,
    bpe_vocabulary,
    read_token_list,
    wordpiece_vocabulary,
    xlm_roberta_vocabulary,
)
from arobert_tf.pretrained.tf1 import read_checkpoint

KINDS = ("bert", "distilbert", "roberta", "xlm-roberta")
_ACTIVATIONS = {"gelu": "gelu", "gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh"}
_DISTILBERT_KEYS = {
    "num_hidden_layers": "n_layers",
    "hidden_size": "dim",
    "num_attention_heads": "n_heads",
    "intermediate_size": "hidden_dim",
    "hidden_act": "activation",
}
# Applied in order to each of their names.
_RENAMES = {
    r"^(bert|distilbert|roberta)\.": "",
    r"^embeddings\.word_embeddings\.weight": "encoder/token_embeddings",
    r"^embeddings\.position_embeddings\.weight": "encoder/position_embeddings",
    r"^embeddings\.token_type_embeddings\.weight": "encoder/segment_embeddings",
    r"^embeddings\.LayerNorm\.": "encoder/embedding_norm/",
    r"^(?:encoder|transformer)\.layer\.(\d+)\.": r"encoder/blocks/\1/",
    r"attention\.(?:self\.)?([qkv])(?:uery|ey|alue|_lin)\.": r"\1/",
    r"attention\.(output\.dense|out_lin)\.": "attention_output/",
    r"(attention\.output\.LayerNorm|sa_layer_norm)\.": "attention_norm/",
    r"(intermediate\.dense|ffn\.lin1)\.": "expand/",
    r"(output\.dense|ffn\.lin2)\.": "contract/",
    r"(output\.LayerNorm|output_layer_norm)\.": "output_norm/",
    r"^(cls\.predictions\.transform\.dense|lm_head\.dense|vocab_transform)\.": "masked_lm/transform/",
    r"^(cls\.predictions\.transform\.LayerNorm|lm_head\.layer_norm|vocab_layer_norm)\.": "masked_lm/norm/",
    r"^(cls\.predictions|lm_head|vocab_projector)(\.decoder)?\.bias": "masked_lm/bias",
    r"norm/weight$": "norm/gamma",
    r"norm/bias$": "norm/beta",
    r"/weight$": "/kernel",
}


def read_hugging_face(
    name: str, settings: dict[str, Any], fetch: Fetch, checkpoint: Path | None = None
) -> Pretrained:
    """Open a model, given its `config.json` and a way to get its other files.

    A TF1 `checkpoint` has the same settings and files, and stands in for missing safetensors.
    """
    if checkpoint := checkpoint if checkpoint and not fetch("model.safetensors") else None:
        # Google's BERT calls the approximation `gelu`.
        is_gelu = settings.get("hidden_act", "gelu") == "gelu"
        settings = {"type_vocab_size": 2, **settings, **({"hidden_act": "gelu_new"} if is_gelu else {})}
    kind = settings.get("model_type", "bert")
    require(kind in KINDS, f"is a {kind} model; these kinds load: {', '.join(KINDS)}", name)
    if kind == "distilbert":
        settings = settings | {ours: settings[theirs] for ours, theirs in _DISTILBERT_KEYS.items()}
    activation = settings.get("hidden_act", "gelu")
    require(activation in _ACTIVATIONS, f"uses the activation {activation}, not GELU", name)
    positions = settings.get("position_embedding_type", "absolute")
    require(positions == "absolute", f"uses {positions} positions, not absolute ones", name)
    # RoBERTa numbers positions from just after its padding id.
    first_position = settings.get("pad_token_id", 1) + 1 if "roberta" in kind else 0
    config = EncoderConfig(
        vocabulary_size=settings["vocab_size"],
        layers=settings["num_hidden_layers"],
        width=settings["hidden_size"],
        heads=settings["num_attention_heads"],
        feed_forward_width=settings["intermediate_size"],
        positions=settings["max_position_embeddings"] - first_position,
        segments=settings.get("type_vocab_size", 1),
        activation=_ACTIVATIONS[activation],
        epsilon=settings.get("layer_norm_eps", 1e-12),
    )

    def weights() -> Weights:
        stored = read_checkpoint(checkpoint) if checkpoint else _safetensors(name, fetch)
        return _renamed(stored, config, first_position, name)

    return Pretrained(name, _vocabulary(name, fetch), config, weights)


def _vocabulary(name: str, fetch: Fetch) -> Vocabulary:
    if tokens := fetch("vocab.txt"):
        options = read_json(path) if (path := fetch("tokenizer_config.json")) else {}
        lowercase, strip_accents = options.get("do_lower_case"), options.get("strip_accents")
        return wordpiece_vocabulary(read_token_list(tokens), lowercase, strip_accents)
    if model := fetch("sentencepiece.bpe.model"):
        return xlm_roberta_vocabulary(model.read_bytes())
    if not (path := fetch("tokenizer.json")):
        ids, merges = fetch("vocab.json"), fetch("merges.txt")
        if not (ids and merges):
            raise InputError("has no tokenizer files", name)
        return bpe_vocabulary(read_json(ids), read_token_list(merges))
    tokenizer = read_json(path)
    pieces, normalizer = tokenizer["model"], tokenizer.get("normalizer") or {}
    if "merges" in pieces:
        return bpe_vocabulary(pieces["vocab"], pieces["merges"])
    if isinstance(pieces["vocab"], dict):
        ordered = sorted(pieces["vocab"], key=pieces["vocab"].__getitem__)
        return wordpiece_vocabulary(ordered, normalizer.get("lowercase"), normalizer.get("strip_accents"))
    maps = [step.get("precompiled_charsmap") or "" for step in normalizer.get("normalizers", [normalizer])]
    names, scores = zip(*pieces["vocab"], strict=True)
    return Vocabulary("unigram", list(names), scores=list(scores), normalizer=max(maps, key=len))


def _safetensors(name: str, fetch: Fetch) -> Weights:
    path = fetch("model.safetensors")
    if path is None:
        raise InputError(
            "has no model.safetensors; pickled weights can run code, so they are not loaded", name
        )
    try:
        # Only a local file can be mapped into memory.
        return (
            safetensors.numpy.load_file(path)
            if isinstance(path, Path)
            else safetensors.numpy.load(path.read_bytes())
        )
    except safetensors.SafetensorError as error:
        raise InputError(f"is damaged ({error})", path) from None


def _renamed(stored: Weights, config: EncoderConfig, first_position: int, name: str) -> Weights:
    weights = {"encoder/segment_embeddings": np.zeros((1, config.width), np.float32)}  # DistilBERT has none.
    for key, array in stored.items():
        for pattern, replacement in _RENAMES.items():
            key = re.sub(pattern, replacement, key)
        weights[key] = (array.T if key.endswith("/kernel") else array).astype(np.float32, copy=False)
    try:
        weights["encoder/position_embeddings"] = weights["encoder/position_embeddings"][first_position:]
        for block in (f"encoder/blocks/{number}" for number in range(config.layers)):
            for leaf in ("kernel", "bias"):
                parts = [weights.pop(f"{block}/{part}/{leaf}") for part in "qkv"]
                weights[f"{block}/query_key_value/{leaf}"] = np.concatenate(parts, axis=-1)
    except KeyError as error:
        raise InputError(f"has no weight for {error}", name) from None
    return weights
