"""Read a keras-hub preset of the BERT, DistilBERT, RoBERTa or XLM-R kind."""

from functools import partial
from typing import Any

import numpy as np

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

# Each backbone's activation and epsilon, which its configuration does not record.
BACKBONES = {
    "BertBackbone": ("gelu_tanh", 1e-12),
    "DistilBertBackbone": ("gelu", 1e-12),
    "RobertaBackbone": ("gelu", 1e-5),
    "XLMRobertaBackbone": ("gelu", 1e-5),
}
SHAPE_KEYS = (
    "vocabulary_size",
    "num_layers",
    "hidden_dim",
    "num_heads",
    "intermediate_dim",
    "max_sequence_length",
    "num_segments",
)
BLOCK_WEIGHTS = (
    "attention_output/bias",
    *("attention_norm/gamma", "attention_norm/beta", "output_norm/gamma", "output_norm/beta"),
    *("expand/kernel", "expand/bias", "contract/kernel", "contract/bias"),
)


def read_keras_hub(name: str, description: dict[str, Any], fetch: Fetch) -> Pretrained:
    """Open a preset, given its `config.json` and a way to get its other files."""
    kind = description["class_name"]
    require(kind in BACKBONES, f"is a {kind}; these load: {', '.join(BACKBONES)}", name)
    # Only numbers are taken from the file, because deserialising it could import any module.
    shape = {key: int(description["config"][key]) for key in SHAPE_KEYS if key in description["config"]}
    fields: list[Any] = [*(shape.get(key, 1) for key in SHAPE_KEYS), *BACKBONES[kind]]
    config = EncoderConfig(*fields)
    return Pretrained(name, _vocabulary(name, fetch), config, partial(_weights, name, fetch, kind, shape))


def _vocabulary(name: str, fetch: Fetch) -> Vocabulary:
    if (tokens := fetch("assets/tokenizer/vocabulary.txt")) and (tokenizer := fetch("tokenizer.json")):
        options = read_json(tokenizer)["config"]
        return wordpiece_vocabulary(read_token_list(tokens), options["lowercase"], options["strip_accents"])
    if model := fetch("assets/tokenizer/vocabulary.spm"):
        return xlm_roberta_vocabulary(model.read_bytes())
    if (ids := fetch("assets/tokenizer/vocabulary.json")) and (
        merges := fetch("assets/tokenizer/merges.txt")
    ):
        return bpe_vocabulary(read_json(ids), read_token_list(merges))
    raise InputError("has no tokenizer; save one beside the backbone with save_to_preset", name)


def _weights(name: str, fetch: Fetch, kind: str, shape: dict[str, int]) -> Weights:
    import keras_hub

    path = fetch("model.weights.h5")
    require(path, "has no model.weights.h5", name)
    backbone = getattr(keras_hub.models, kind)(**shape, dtype="float32")
    backbone.load_weights(path)
    width = shape["hidden_dim"]
    embeddings = backbone if kind == "BertBackbone" else backbone.embeddings
    weights = {
        "token_embeddings": embeddings.token_embedding.get_weights()[0],
        "position_embeddings": embeddings.position_embedding.get_weights()[0],
        "segment_embeddings": (
            backbone.segment_embedding.get_weights()[0] if kind == "BertBackbone" else np.zeros((1, width))
        ),
    }
    weights["embedding_norm/gamma"], weights["embedding_norm/beta"] = (
        backbone.embeddings_layer_norm.get_weights()
    )
    for number, layer in enumerate(backbone.transformer_layers):
        # keras-hub has no public names for these, but their order is that of its saved files.
        query, query_bias, key, key_bias, value, value_bias, output, *rest = layer.get_weights()
        block = {
            "query_key_value/kernel": np.hstack([part.reshape(width, -1) for part in (query, key, value)]),
            "query_key_value/bias": np.concatenate([query_bias, key_bias, value_bias], axis=None),
            "attention_output/kernel": output.reshape(-1, width),
            **dict(zip(BLOCK_WEIGHTS, rest, strict=True)),
        }
        weights |= {f"blocks/{number}/{part}": array for part, array in block.items()}
    return {f"encoder/{part}": array for part, array in weights.items()}
