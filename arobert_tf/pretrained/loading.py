"""Layers with pre-trained weights, for a user's own model."""

from typing import Any

from arobert_tf.formats.paths import PathLike
from arobert_tf.layers import Encoder, Tokenizer
from arobert_tf.layers.basic import about_to_load
from arobert_tf.layers.named_weights import set_weights
from arobert_tf.pretrained.locate import find_encoder


def load_encoder(encoder: PathLike, **options: Any) -> tuple[Tokenizer, Encoder]:
    """The tokenizer and encoder layers of anything that `--encoder` takes. `options` go to `Encoder`."""
    source = find_encoder(encoder)
    with about_to_load():
        layer = Encoder(source.config, **options)
    set_weights(layer, source.read_weights(), source.name, "encoder/")
    return Tokenizer(source.vocabulary, source.config.positions), layer
