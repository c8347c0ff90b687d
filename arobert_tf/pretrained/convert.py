"""Write an encoder for Hugging Face transformers or for keras-hub."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import safetensors.numpy

from arobert_tf.errors import require, require_choice
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.paths import PathLike, as_path, copy_files
from arobert_tf.formats.weights import Weights
from arobert_tf.pretrained.keras_hub_presets import BACKBONES, BLOCK_WEIGHTS, SHAPE_KEYS
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.progress import log

# Every model of either library has a config.json, so that cannot show that a folder is ours to replace.
_MARKER = "converted_by_arobert.txt"
_BERT_NAMES = {
    "token_embeddings": "word_embeddings.weight",
    "position_embeddings": "position_embeddings.weight",
    "segment_embeddings": "token_type_embeddings.weight",
    "embedding_norm": "LayerNorm",
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
    "masked_lm": "cls.predictions",
    "transform": "transform.dense",
    "norm": "transform.LayerNorm",
    "blocks": "bert.encoder.layer",
    **{"kernel": "weight", "gamma": "weight", "beta": "bias"},
}


def convert(model: PathLike, *, to: str, out: PathLike, overwrite: bool = False) -> Path:
    """Write a model's encoder as `huggingface` safetensors or as a `keras-hub` preset.

    A task's head stays behind. A WordPiece tokenizer comes along.
    """
    writers = {"huggingface": _write_hugging_face, "keras-hub": _write_keras_hub}
    require_choice("format", to, writers)
    check_free(out, overwrite, _MARKER)
    source = find_encoder(model)
    # Both libraries write to local folders only.
    with TemporaryDirectory() as scratch, atomic_output(out, overwrite, _MARKER) as folder:
        writers[to](source, source.read_weights(), Path(scratch))
        copy_files(Path(scratch), folder)
        (folder / _MARKER).write_bytes(b"`arobert convert --overwrite` may replace this folder.\n")
    if source.vocabulary.kind != "wordpiece":
        log.warning("No tokenizer was written. Use that of the model from which this one was trained.")
    return as_path(out)


def _write_hugging_face(source: Pretrained, weights: Weights, folder: Path) -> None:
    arrays, config, vocabulary = {}, source.config, source.vocabulary
    for name, array in weights.items():
        if name.startswith(("encoder/", "masked_lm/")):
            name = name.replace("encoder/blocks", "blocks").replace("encoder/", "bert.embeddings/")
            key = ".".join(_BERT_NAMES.get(part, part) for part in name.split("/"))
            parts = ("query", "key", "value") if "query_key_value" in key else ("",)
            for part, piece in zip(parts, np.split(array, len(parts), axis=-1), strict=True):
                turned = np.ascontiguousarray(piece.T if name.endswith("kernel") else piece)
                arrays[key.replace("query_key_value", f"attention.self.{part}")] = turned
    safetensors.numpy.save_file(arrays, str(folder / "model.safetensors"), {"format": "pt"})
    files = {
        "config.json": {
            "model_type": "bert",
            "architectures": ["BertForMaskedLM" if "masked_lm/bias" in weights else "BertModel"],
            "vocab_size": config.vocabulary_size,
            "num_hidden_layers": config.layers,
            "hidden_size": config.width,
            "num_attention_heads": config.heads,
            "intermediate_size": config.feed_forward_width,
            "max_position_embeddings": config.positions,
            "type_vocab_size": config.segments,
            "hidden_act": "gelu" if config.activation == "gelu" else "gelu_new",
            "layer_norm_eps": config.epsilon,
            "pad_token_id": vocabulary.special_id("pad"),
        }
    }
    if vocabulary.kind == "wordpiece":
        (folder / "vocab.txt").write_bytes("".join(f"{token}\n" for token in vocabulary.tokens).encode())
        options = {"do_lower_case": vocabulary.lowercase, "strip_accents": vocabulary.strip_accents}
        files["tokenizer_config.json"] = {**options, "model_max_length": config.positions}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content, indent=1), encoding="utf-8")


def _write_keras_hub(source: Pretrained, weights: Weights, folder: Path) -> None:
    import keras_hub

    config, vocabulary = source.config, source.vocabulary
    # Each backbone has its activation and epsilon built in, so those decide which one gives equal outputs.
    kind = next(
        (kind for kind, built in BACKBONES.items() if built == (config.activation, config.epsilon)), ""
    )
    require(kind, f"has {config.activation} with epsilon {config.epsilon}, as no backbone has", source.name)
    shape = dict(zip(SHAPE_KEYS, vars(config).values(), strict=False))
    own = {name.removeprefix("encoder/"): array for name, array in weights.items()}
    tables = [own[f"{name}_embeddings"] for name in ("token", "position", "segment")]
    if kind != "BertBackbone":
        del shape["num_segments"]
        tables = [tables[0], tables[1] + tables[2][0]]
        log.info("A %s has no segments, so it reads all text as our first segment.", kind)
    backbone = getattr(keras_hub.models, kind)(**shape, dtype="float32")
    embeddings = backbone if kind == "BertBackbone" else backbone.embeddings
    for name, table in zip(("token", "position", "segment"), tables, strict=False):
        getattr(embeddings, f"{name}_embedding").set_weights([table])
    backbone.embeddings_layer_norm.set_weights([own["embedding_norm/gamma"], own["embedding_norm/beta"]])
    for number, layer in enumerate(backbone.transformer_layers):
        kernels, biases = (
            np.split(own[f"blocks/{number}/query_key_value/{leaf}"], 3, -1) for leaf in ("kernel", "bias")
        )
        arrays = [array for pair in zip(kernels, biases, strict=True) for array in pair]
        arrays += [own[f"blocks/{number}/{name}"] for name in ("attention_output/kernel", *BLOCK_WEIGHTS)]
        layer.set_weights(
            [array.reshape(weight.shape) for array, weight in zip(arrays, layer.weights, strict=True)]
        )
    backbone.save_to_preset(str(folder))
    if vocabulary.kind == "wordpiece" and kind != "RobertaBackbone":
        tokenizer = getattr(keras_hub.models, kind.replace("Backbone", "Tokenizer"))
        options = {"lowercase": vocabulary.lowercase, "strip_accents": vocabulary.strip_accents}
        tokenizer(vocabulary=vocabulary.tokens, **options).save_to_preset(str(folder))
